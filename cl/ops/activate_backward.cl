## dx = dy f', from x or from y.
<%include file="/common/activation.cl"/>

FUNCTION real result(element e, constants c)
{
    return product(e.dy, ${"activation_slope(e.x, c)" if "x" in named else "activation_slope_from_y(e.y, c)"});
}
