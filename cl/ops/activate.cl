## y = f(x). An activation's file defines `activation`, `slope_from_x` and, unless the output does not tell
## the slope, `slope_from_y`. None of them need pass NaN on.
<%include file="/activations/${operation.activation}.cl"/>

FUNCTION real result(element e, constants c)
{
    const real y = activation(e.x);
    return e.x == e.x ? y : e.x;
}
