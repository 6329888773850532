## dx = dy f'(x) up, and dup = dy f(x).
<%include file="/common/activation.cl"/>

FUNCTION real result(element e, constants c)
{
    return product(e.dy, product(activation_slope(e.x, c), e.up));
}

FUNCTION real dup_of(element e, constants c)
{
    return product(e.dy, activation_value(e.x, c));
}
