## 1 / temperature arrives as inverse_temperature * 2^temperature_exponent. The exponent is 0 unless the
## temperature is extreme, so that its inverse might not fit a `scalar`.
FUNCTION real over_temperature(real value, constants c)
{
% if extreme_temperature:
    value = ldexp(value, c.temperature_exponent);
% endif
    return value * c.inverse_temperature;
}

% if "bias" in named:
// Fused wherever the device could fuse it, so that every sweep finds the same bits. The statistic then needs no temperature.
FUNCTION real biased(real x, real bias, constants c)
{
    return ${"over_temperature(x, c) + bias" if extreme_temperature or not target.fma else "fma(x, (real)(c.inverse_temperature), bias)"};
}

% endif
<% tempered = "bias" not in named and not operation.of_loss %>\
FUNCTION real as_logit(real x, constants c)
{
    return ${"over_temperature(x, c)" if tempered else "x"};
}

// (x - peak) / temperature is gap * gap_scale. Halving first is exact and keeps the difference finite.
FUNCTION real gap(real x, real peak, constants c)
{
    const real halved = x * 0.5f - peak * 0.5f;
% if extreme_temperature and tempered:
    // A tiny temperature shows the bit that halving takes from a subnormal, and overflows anyway.
    return c.temperature_exponent > 0 ? ldexp(x - peak, c.temperature_exponent - 1)
                                      : ldexp(halved, c.temperature_exponent);
% else:
    return halved;
% endif
}

FUNCTION scalar gap_scale(constants c)
{
    return ${"2 * c.inverse_temperature" if tempered else 2};
}

FUNCTION real below_peak(real x, real peak, constants c)
{
    return gap(x, peak, c) * gap_scale(c);
}
