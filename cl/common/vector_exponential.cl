## The exponentials of exponential.cl on a CPU's vectors. PoCL's own exp takes several times as long.
## At each LEAST_ bound, the power of two that is built is exactly 0. So -inf costs no underflow, which is slow.
% if scalar == "float":
#define LEAST_NORMAL_LOG -88.0f
#define LEAST_LOG -104.6f
#define LEAST_ROOT_LOG -110.2f
#define OVERFLOWING_LOG 89.0f
#define HEADROOM 24

// Adding this rounds to a whole number, and leaves that number plus 127 in the low bits.
#define ROUNDER (0x1.8p23f + 127)

// e^(a scale) 2^shift, where that is a normal number. It is 0 where its exponent rounds to -127.
// A core's multipliers set the speed, and in base 2 `scale` needs no product of its own.
FUNCTION real shifted_exp(real a, real scale, real shift)
{
    const real to_bits = scale * LOG2_E, rounded = a * to_bits + (ROUNDER + shift);
    const real n = rounded - (ROUNDER + shift), power = as_float${vector}(as_uint${vector}(rounded) << 23);
    real f = a * to_bits - n;
% if not rounds_to_16_bits:

    // Where products and sums are fused, this recovers what `to_bits` has rounded off. The bounds hold without that.
    const real rounded_off = (scale * LOG2_E - to_bits) + scale * 1.92596299e-8f;
    f += a * rounded_off;
% endif

    // A minimax fit of 2^f on |f| <= 1/2, good to 0.9 eps.
    return (((((0.0013264709f * f + 0.009671514f) * f + 0.05550734f) * f + 0.24022242f) * f + 0.693147f) * f + 1) * power;
}
% else:
#define LEAST_NORMAL_LOG -709.0
#define LEAST_LOG -750.7
#define LEAST_ROOT_LOG -753.4
#define OVERFLOWING_LOG 710.0
#define HEADROOM 60
#define ROUNDER (0x1.8p52 + 1023)

// As for float, but exponents reach too far to count on fusing. The first part of ln 2 is short enough for its product
// with n to be exact.
FUNCTION real shifted_exp(real a, real scale, real shift)
{
    const real d = a * scale, rounded = d * 1.4426950408889634 + (ROUNDER + shift);
    const real n = rounded - (ROUNDER + shift), power = as_double${vector}(as_ulong${vector}(rounded) << 52);
    const real r = (d - n * 0x1.62e42feep-1) - n * 0x1.a39ef35793c76p-33, square = r * r;

    // A minimax fit of e^r on |r| <= ln 2 / 2, good to 0.05 eps. Its terms go in pairs, which need not wait for each other.
    real p = 2.5000069375875894e-08 * r + 2.76302495685794e-07;
    p = p * square + (2.7557586355612664e-06 * r + 2.480149309535597e-05);
    p = p * square + (0.00019841269506589194 * r + 0.0013888888943633774);
    p = p * square + (0.008333333333494463 * r + 0.04166666666653014);
    p = p * square + (0.16666666666666413 * r + 0.5000000000000011);
    return (p * square + r) * power + power;
}
% endif

// Results near either end of the range are found at this factor from it.
#define ROOM ((scalar)((i64)1 << HEADROOM))

FUNCTION real exp_weight(real a, real scale) { return shifted_exp(larger(a, LEAST_NORMAL_LOG / scale), scale, 0); }
FUNCTION real exp_scaled(real a, real scale) { return shifted_exp(larger(a, LEAST_LOG / scale), scale, HEADROOM) * (1 / ROOM); }
FUNCTION real exp_root(real a, real scale) { return shifted_exp(larger(a, 2 * LEAST_ROOT_LOG / scale), scale / 2, ROOT_BITS); }
FUNCTION real exp_decay(real a) { return exp_scaled(-fabs(a), 1); }

FUNCTION real exp_full(real d)
{
    d = clamped(d, LEAST_LOG, OVERFLOWING_LOG);
    return shifted_exp(d, 1, d < 0 ? (real)(HEADROOM) : (real)(-HEADROOM)) * (d < 0 ? (real)(1 / ROOM) : (real)(ROOM));
}
