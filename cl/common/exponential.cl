## Exponentials, all of which pass NaN on and give exactly 0 for -inf:
##   exp_full(d)          any d; keeps subnormal results, for sums in which many of them add up
##   exp_scaled(a, scale) the same for d = a scale
##   exp_decay(a)         e^-|a|; the same, and faster on a CPU
##   exp_weight(a, scale) e^(a scale) for a <= 0; may flush subnormal results, and is faster for it
##   exp_rough(a, scale)  the same, and on a GPU faster still, for an error of |a scale| / 2 ulps
##   exp_raised(a, scale) the same times RAISED_BY, which keeps them on a device that flushes all
<%! from math import factorial %>\
#define LOG2_E 1.44269504f

% if scalar == "float" and vector:
// Adding this rounds to a whole number, and leaves that number plus 127 in the low bits.
#define ROUNDER (0x1.8p23f + 127)

// e^d 2^shift, where that is a normal number. It is 0 where (d log2(e) + shift) rounds to -127.
FUNCTION real shifted_exp(real d, real shift)
{
    const real rounded = d * LOG2_E + (ROUNDER + shift);
    const real n = rounded - (ROUNDER + shift);
    const real power = as_float${vector}(as_uint${vector}(rounded) << 23);

% if rounds_to_16_bits:
    const real r = d - n * 0.693147181f;
% else:
    // The first part of ln 2 is short enough for its product with n to be exact.
    const real r = (d - n * 0.693145751953125f) - n * 1.42860682e-6f;
% endif

    // A minimax fit of e^r - 1 on |r| <= ln(2) / 2, good to 0.9 eps. In pairs, for a short chain.
    const real square = r * r;
    const real p = (0.00831252057f * r + 0.0418901592f) * square + (0.166671142f * r + 0.499992311f);
    return (p * square + r) * power + power;
}

FUNCTION real exp_weight(real a, real scale)
{
    return shifted_exp(larger(a * scale, -88.0f), 0);
}

FUNCTION real exp_full(real d)
{
    d = larger(d, -104.6f);
    d = d > 89.0f ? (real)(89) : d;
    return shifted_exp(d, d < 0 ? (real)(24) : (real)(-24)) * (d < 0 ? (real)(0x1p-24f) : (real)(0x1p24f));
}

FUNCTION real exp_scaled(real a, real scale) { return exp_full(a * scale); }

FUNCTION real exp_decay(real a)
{
    return shifted_exp(larger(-fabs(a), -104.6f), 24) * 0x1p-24f;
}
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
% if vector:
// As shifted_exp above, with Taylor's series to within 0.02 eps. PoCL's own exp takes several times as long.
FUNCTION real exp_weight(real a, real scale)
{
    const real d = larger(a * scale, -709.0), rounder = 0x1.8p52 + 1023;
    const real rounded = d * 1.4426950408889634 + rounder, n = rounded - rounder;
    const real power = as_double${vector}(as_ulong${vector}(rounded) << 52);
    const real r = (d - n * 0x1.62e42feep-1) - n * 0x1.a39ef35793c76p-33, square = r * r;
    real p;
% for k in range(12, 0, -2):
    p = ${"p * square + " if k < 12 else ""}(r * (1.0 / ${factorial(k + 1)}) + 1.0 / ${factorial(k)});
% endfor
    return (p * square + r) * power + power;
}

% else:
FUNCTION real exp_weight(real a, real scale) { return exp(a * scale); }
% endif
FUNCTION real exp_scaled(real a, real scale) { return exp(a * scale); }
FUNCTION real exp_full(real d) { return exp(d); }
% endif
% if not (scalar == "float" and vector):
FUNCTION real exp_decay(real a) { return exp_full(-fabs(a)); }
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
