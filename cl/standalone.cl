## An activation and its slope for a user's own kernel, with its parameters as constants. _kernels/standalone.py keeps
## the definitions that the last two need, and gives them names that clash with nothing.
#define FUNCTION static inline
<%include file="/common/real.cl"/>
<%include file="/common/division.cl"/>
<%include file="/common/exponential.cl"/>
<%include file="/activations/parts/all.cl"/>
% for template in activation.templates:
<%include file="/activations/${template}.cl"/>
% endfor
% for role in "value", "slope":

${scalar} exported_${role}(${scalar} x)
{
    return x == x ? ${activation.name}_${role}(${", ".join(["x", *map(literal, values)])}) : x;
}
% endfor
