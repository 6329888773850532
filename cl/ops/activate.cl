## y = f(x).
<%include file="/common/activation.cl"/>

FUNCTION real result(element e, constants c)
{
    return activation_value(e.x, c);
}
