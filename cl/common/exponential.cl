## Exponentials, all of which pass NaN on and give exactly 0 for -inf:
##   exp_full(d)          any d; keeps subnormal results, for sums in which many of them add up
##   exp_decay(a)         e^-|a|; keeps them too, and is faster on a CPU
##   exp_scaled(a, scale) e^(a scale) for a <= 0; keeps them too
##   exp_weight(a, scale) e^(a scale) for a <= 0; may flush them, and is faster for it
##   exp_rough(a, scale)  the same, and on a GPU faster still, for an error of |a scale| / 2 ulps
##   exp_raised(a, scale) the same times RAISED_BY, which keeps them on a device that flushes all
##   exp_root(a, scale)   ROOT_UNIT e^(a scale / 2) for a <= 0, whose square may lie far below the range
#define LOG2_E 1.44269504f
#define ROOT_BITS ${32 if scalar == "float" else 64}
#define ROOT_UNIT ${"0x1p32f" if scalar == "float" else "0x1p64"}

% if vector:
<%include file="vector_exponential.cl"/>
% elif coarse_exp:
// Rounding d * log2(e) costs |d| / 2 float32 ulps, which a 16-bit result cannot show, and some bounds allow.
FUNCTION real exp_weight(real a, real scale) { return EXP2_FLUSHING(a * (scale * LOG2_E)); }

FUNCTION real exp_scaled(real a, real scale)
{
    const real root = exp_weight(a, scale / 2);
    return root * root;
}

FUNCTION real exp_full(real d) { return exp_scaled(d, 1); }
% else:
FUNCTION real exp_weight(real a, real scale) { return exp(a * scale); }
FUNCTION real exp_scaled(real a, real scale) { return exp(a * scale); }
FUNCTION real exp_full(real d) { return exp(d); }
% endif
% if not vector:
FUNCTION real exp_decay(real a) { return exp_full(-fabs(a)); }

FUNCTION real exp_root(real a, real scale)
{
    const real fourth_root = exp_weight(a, scale / 4);
    return fourth_root * ROOT_UNIT * fourth_root;
}
% endif

% if scalar == "float" and not vector:
FUNCTION real exp_rough(real a, real scale) { return EXP2_FLUSHING(a * (scale * LOG2_E)); }
% else:
#define exp_rough exp_weight
% endif

% if target.flushes:
#define RAISED_BY 0x1p40f

FUNCTION real exp_raised(real a, real scale)
{
    const real root = exp_weight(a, scale / 2);
    return root * RAISED_BY * root;
}
% else:
#define RAISED_BY 1
#define exp_raised exp_scaled
% endif

FUNCTION real lowered(real raised) { return raised * (1.0f / RAISED_BY); }
