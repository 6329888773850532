## One temperature for all rows arrives as its inverse, inverse_temperature * 2^temperature_exponent. The exponent
## is 0 unless the temperature is so extreme that its inverse might not fit a `scalar`. A row's own is inverted
## here, as inverse_temperature * boost.
<%
    per_row, extreme = "temperature" in named, operation.extreme_temperature
    tempered = not operation.tempers_first  # Or else `adjusted` has applied it.
%>\
// Strategies call this once they have read a row's inputs. A bad temperature makes the row NaN.
FUNCTION constants with_temperature(constants c)
{
% if per_row:
    const real t = c.temperature > 0 ? finite_or_nan(c.temperature) : (real)(NAN);
    c.boost = t < 0x1p-64f ? (real)(0x1p64f) : t > 0x1p64f ? (real)(0x1p-64f) : (real)(1);
    c.inverse_temperature = divide(1, 1, t * c.boost);
% endif
    return c;
}

FUNCTION real over_temperature(real value, constants c)
{
% if per_row:
    value *= c.boost;
% elif extreme:
    value = ldexp(value, c.temperature_exponent);
% endif
    return value * c.inverse_temperature;
}

// A gradient is divided by an ordinary temperature once for its row. One that may be extreme waits for each element.
FUNCTION real row_over_temperature(real factor, constants c) { return ${"factor" if per_row or extreme else "over_temperature(factor, c)"}; }
FUNCTION real element_over_temperature(real dx, constants c) { return ${"over_temperature(dx, c)" if per_row or extreme else "dx"}; }

% if "bias" in named:
// Fused wherever the device could fuse it, so that every sweep finds the same bits.
FUNCTION real biased(real x, real bias, constants c)
{
% if extreme or not target.fma:
    return over_temperature(x, c) + bias;
% else:
    return fma(x${" * c.boost" * per_row}, (real)(c.inverse_temperature), bias);
% endif
}

% endif
FUNCTION real as_logit(real x, constants c)
{
    return ${"over_temperature(x, c)" if tempered else "x"};
}

// Halving first is exact and keeps the difference finite.
FUNCTION real half_difference(real x, real maximum)
{
    return x * 0.5f - maximum * 0.5f;
}

// (x - maximum) / temperature is gap * gap_scale.
FUNCTION real gap(real x, real maximum, constants c)
{
% if extreme and tempered:
    // A tiny temperature shows the bit that halving takes from a subnormal, and overflows anyway.
    return c.temperature_exponent > 0 ? ldexp(x - maximum, c.temperature_exponent - 1)
                                      : ldexp(half_difference(x, maximum), c.temperature_exponent);
% else:
    return half_difference(x, maximum)${" * c.boost" * (per_row and tempered)};
% endif
}

FUNCTION real gap_scale(constants c)
{
    return ${"2 * c.inverse_temperature" if tempered else 2};
}

// An exponent's gap may overflow unless the temperature is huge, since the weight is then 0. So a CPU spares the halving.
% if vector and not (per_row or extreme):
FUNCTION real exponent_gap(real x, real maximum, constants c) { return x - maximum; }
FUNCTION real exponent_scale(constants c) { return gap_scale(c) / 2; }
% else:
#define exponent_gap gap
#define exponent_scale gap_scale
% endif

FUNCTION real below_max(real x, real maximum, constants c)
{
    return gap(x, maximum, c) * gap_scale(c);
}
