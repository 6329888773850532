## y = f(x) up.
<%include file="/common/activation.cl"/>

FUNCTION real result(element e, constants c)
{
    return product(activation_value(e.x, c), e.up);
}
