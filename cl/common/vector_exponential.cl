## The exponentials of exponential.cl on a CPU's vectors. PoCL's own exp takes several times as long.
## A core's multipliers set their speed, so they work in base 2, where `scale` needs no product of its own.
% if scalar == "float":
#define LEAST_NORMAL_LOG -88.0f
#define LEAST_LOG -104.6f
#define LEAST_ROOT_LOG -110.2f
#define OVERFLOWING_LOG 89.0f
#define HEADROOM 24
#define LOG2_E_HIGH LOG2_E
#define LOG2_E_LOW 1.92596299e-8f

// Adding this rounds to a whole number, and leaves that number plus the exponent's bias in the low bits.
#define ROUNDER (0x1.8p23f + 127)
#define AS_POWER_OF_2(rounded) as_float${vector}(as_uint${vector}(rounded) << 23)
% else:
#define LEAST_NORMAL_LOG -709.0
#define LEAST_LOG -746.0
#define LEAST_ROOT_LOG -753.4
#define OVERFLOWING_LOG 710.0
#define HEADROOM 60
#define LOG2_E_HIGH 1.4426950408889634
#define LOG2_E_LOW 2.0355273740931033e-17
#define ROUNDER (0x1.8p52 + 1023)
#define AS_POWER_OF_2(rounded) as_double${vector}(as_ulong${vector}(rounded) << 52)
% endif

// Minimax fits of 2^f on |f| <= 1/2, good to 0.9 eps in float and 0.13 eps in double.
FUNCTION real exp2_near_0(real f)
{
% if scalar == "float":
    return ((((0.0013264709f * f + 0.009671514f) * f + 0.05550734f) * f + 0.24022242f) * f + 0.693147f) * f + 1;
% else:
    real p = ((4.4347691132199043e-10 * f + 7.073783443418744e-09) * f + 1.0178199587774837e-07) * f + 1.3215435281044028e-06;
    p = (((p * f + 1.5252733493084639e-05) * f + 0.00015403530457114978) * f + 0.0013333558146774672) * f + 0.009618129107594117;
    return (((p * f + 0.055504108664820084) * f + 0.2402265069591013) * f + 0.6931471805599453) * f + 1;
% endif
}

// e^(a scale) 2^shift, where that is a normal number. It is 0 just below those.
FUNCTION real shifted_exp(real a, real scale, real shift)
{
    const real to_bits = scale * LOG2_E_HIGH;
    const real rounded = a * to_bits + (ROUNDER + shift), whole = rounded - (ROUNDER + shift);
    real fraction = a * to_bits - whole;
% if not rounds_to_16_bits:
    // A device that fuses these products and sums leaves almost no error in the exponent.
    fraction += a * ((scale * LOG2_E_HIGH - to_bits) + scale * LOG2_E_LOW);
% endif
    return exp2_near_0(fraction) * AS_POWER_OF_2(rounded);
}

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
