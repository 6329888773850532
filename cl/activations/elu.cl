## x above 0, and alpha (e^x - 1) below. A rounded y may lie past -alpha, which must not turn its slope round.
FUNCTION real elu_value(real x, real alpha) { return larger(0, x) + alpha * exp_minus_1(smaller(0, x)); }
FUNCTION real elu_slope(real x, real alpha) { return x > 0 ? REAL(1.0) : alpha * exp_decay(x); }
FUNCTION real elu_slope_from_y(real y, real alpha) { return y > 0 ? REAL(1.0) : larger(0, y + alpha); }
