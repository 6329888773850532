## The exponentials of exponential.cl on a CPU's vectors. PoCL's own exp takes several times as long.
<%! from math import factorial %>\
% if scalar == "float":
#define LEAST_NORMAL_LOG -88.0f
#define LEAST_LOG -104.6f
#define LEAST_ROOT_LOG -110.2f
#define OVERFLOWING_LOG 89.0f
#define HEADROOM 24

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
% else:
#define LEAST_NORMAL_LOG -709.0
#define LEAST_LOG -746.0
#define LEAST_ROOT_LOG -753.4
#define OVERFLOWING_LOG 710.0
#define HEADROOM 60

// As for float, with Taylor's series to within 0.02 eps.
#define ROUNDER (0x1.8p52 + 1023)

FUNCTION real shifted_exp(real d, real shift)
{
    const real rounded = d * 1.4426950408889634 + (ROUNDER + shift), n = rounded - (ROUNDER + shift);
    const real power = as_double${vector}(as_ulong${vector}(rounded) << 52);
    const real r = (d - n * 0x1.62e42feep-1) - n * 0x1.a39ef35793c76p-33, square = r * r;
    real p;
% for k in range(12, 0, -2):
    p = ${"p * square + " if k < 12 else ""}(r * (1.0 / ${factorial(k + 1)}) + 1.0 / ${factorial(k)});
% endfor
    return (p * square + r) * power + power;
}
% endif

// Results near either end of the range are found at this factor from it.
#define ROOM ((scalar)((i64)1 << HEADROOM))

FUNCTION real exp_weight(real a, real scale) { return shifted_exp(larger(a * scale, LEAST_NORMAL_LOG), 0); }
FUNCTION real exp_scaled(real a, real scale) { return shifted_exp(larger(a * scale, LEAST_LOG), HEADROOM) * (1 / ROOM); }
FUNCTION real exp_root(real a, real scale) { return shifted_exp(larger(a * (scale / 2), LEAST_ROOT_LOG), ROOT_BITS); }
FUNCTION real exp_decay(real a) { return exp_scaled(-fabs(a), 1); }

FUNCTION real exp_full(real d)
{
    d = clamped(d, LEAST_LOG, OVERFLOWING_LOG);
    return shifted_exp(d, d < 0 ? (real)(HEADROOM) : (real)(-HEADROOM)) * (d < 0 ? (real)(1 / ROOM) : (real)(ROOM));
}
