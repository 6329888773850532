## Some drivers list a device and then fail every build. Building this tells them apart.
<%include file="/dialect/${target.dialect}.cl"/>

KERNEL(1) probe(GLOBAL float* out)
{
    *out = 1.0f;
}
