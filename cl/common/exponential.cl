## Two exponentials, both of which pass NaN on and give exactly 0 for -inf:
##   exp_full(d)     any d; keeps subnormal results, for sums in which many of them add up
##   exp_weight(d)   d <= 0; may flush subnormal results, and is faster for it
#define LOG2_E 1.44269504f

% if scalar == "float" and vector:
// Adding this rounds to a whole number, and leaves that number plus 127 in the low bits.
#define ROUNDER (0x1.8p23f + 127)

// e^(d - n ln 2), for n the whole number nearest to d / ln 2.
FUNCTION real exp_of_remainder(real d, real n)
{
    // The first part of ln 2 is short enough for its product with n to be exact.
    real r = d - n * 0.693145751953125f;
    r -= n * 1.42860682e-6f;

    // A minimax fit on |r| <= ln(2) / 2, good to 3e-9 before rounding.
    real p = 0.00138145988f * r + 0.00836871658f;
    p = p * r + 0.041668389f;
    p = p * r + 0.166665211f;
    p = p * r + 0.49999994f;
    p = p * r + 1.0f;
    return p * r + 1.0f;
}

// 2^n from n + ROUNDER, for -126 <= n <= 127. For n = -127 it is 0.
FUNCTION real power_of_two(real rounded)
{
    return as_float${vector}(as_uint${vector}(rounded) << 23);
}

FUNCTION real exp_weight(real d)
{
    d = larger(d, -88.0f);
    real rounded = d * LOG2_E + ROUNDER;
    return exp_of_remainder(d, rounded - ROUNDER) * power_of_two(rounded);
}

FUNCTION real exp_full(real d)
{
    // Results too small even for a subnormal are zeroed here: an underflow costs a CPU a hundred cycles.
    real kept = d < -104.0f ? (real)(0) : (real)(1);
    d = d < -104.0f ? (real)(0) : d > 89.0f ? (real)(89) : d;
    real n = (d * LOG2_E + ROUNDER) - ROUNDER;

    // 2^n may be no normal number, but each half of it is.
    real first = n * 0.5f + ROUNDER;
    real second = n - (first - ROUNDER) + ROUNDER;
    return kept * exp_of_remainder(d, n) * power_of_two(first) * power_of_two(second);
}
% elif out.dtype.is_16_bit_float:
// Rounding d * log2(e) costs |d| / 2 float32 ulps, which a 16-bit result cannot show.
FUNCTION real exp_weight(real d) { return EXP2_FLUSHING(d * LOG2_E); }
FUNCTION real exp_full(real d) { return exp2(d * LOG2_E); }
% else:
FUNCTION real exp_weight(real d) { return exp(d); }
FUNCTION real exp_full(real d) { return exp(d); }
% endif
