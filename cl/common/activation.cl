## One activation with its parameters. Its file defines NAME_value, NAME_slope and, if the output tells the slope,
## NAME_slope_from_y. None of those need pass NaN on, since these do.
<%include file="/activations/parts/all.cl"/>
% for template in activation.templates:
<%include file="/activations/${template}.cl"/>
% endfor
% for role in ["value", "slope"] + ["slope_from_y"] * bool(activation.slope_from_y):

FUNCTION real activation_${role}(real at, constants c)
{
    const real result = ${activation.name}_${role}(at${"".join(f", c.parameter{i}" for i in range(activation.parameter_count))});
    return at == at ? result : at;
}
% endfor
