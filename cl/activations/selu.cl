## SCALE x from 0 up, and REACH (e^x - 1) below.
<%include file="parts/near_one.cl"/>

#define SCALE REAL(1.0507009873554805)
#define REACH REAL(1.7580993408473766)

FUNCTION real activation(real x) { return SCALE * larger(0, x) + REACH * exp_minus_1(smaller(0, x)); }
FUNCTION real slope_from_x(real x) { return (x >= 0 ? SCALE : REACH) * exp_decay(smaller(0, x)); }
FUNCTION real slope_from_y(real y) { return y >= 0 ? SCALE : y + REACH; }
