## A GPU has an instruction for a float's reciprocal, and takes a dozen and a branch for a quotient.

// Within three units in the last place, for a divisor that is 0, NaN, or of a size from 2^-120 to 2^120.
FUNCTION real quick_divide(real dividend, real divisor)
{
% if target.ptx and scalar == "float":
    return dividend * ptx_reciprocal(divisor);
% else:
    return dividend / divisor;
% endif
}

// Within two units in the last place, for any operands.
FUNCTION real quotient(real dividend, real divisor)
{
% if target.ptx and scalar == "float":
    return ptx_quotient(dividend, divisor);
% else:
    return dividend / divisor;
% endif
}

// IEEE's quotient, but for rare near-ties. The dividend comes with a power of two to multiply it by.
// What depends on that and the divisor alone is done once for a whole row.
FUNCTION real divide(real dividend, real power, real divisor)
{
% if scalar == "float" and not target.cpu and target.fma:
    const real scale = fabs(divisor) < 0x1p-60f ? 0x1p60f : fabs(divisor) > 0x1p60f ? 0x1p-60f : 1;
    dividend *= power * scale;
    divisor *= scale;
    const real inverse = quick_divide(1, divisor), rough = dividend * inverse;
% if rounds_to_16_bits:
    return rough;
% else:
    const real exact = fma(fma(-rough, divisor, dividend), inverse, rough);
    return fabs(exact) > 0 ? exact : rough;  // Correcting would spoil an infinity, or the sign of a zero.
% endif
% else:
    return dividend * power / divisor;
% endif
}
