## dx = dy f', from x or from y. A NaN comes only from a NaN: zero times infinity is 0.
<%include file="/activations/${operation.activation}.cl"/>
<% source = element_inputs[1].name %>\

FUNCTION real result(element e, constants c)
{
    const real product = e.dy * slope_from_${source}(e.${source});
    const real number = product == product ? product : (real)(0);
    return (e.dy == e.dy) & (e.${source} == e.${source}) ? number : (real)(NAN);
}
