## Some drivers list a device and then fail every build, and Mesa's Clover all but the plainest. Building this tells
## them apart. So it has what every kernel has, and takes a fraction of the time.
<%include file="/dialect/${target.dialect}.cl"/>

typedef struct {
    i64 offset;
} arguments;

FUNCTION float halved(float value)
{
    return value / 2;
}

KERNEL(1) probe(GLOBAL float* out, const arguments given)
{
    out[given.offset] = halved(*out);
}
