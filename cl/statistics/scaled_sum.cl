## A sum of signed terms, scaled by a power of two so that it neither overflows nor meets a subnormal number.
## The maximum is the largest magnitude, and chooses the scale as `scale_for` in _host/numpy/rows.py does.
% if target.cpu and not target.flushes:
#define USUAL_MAX ((real)(0x1p48f))
#define USUAL_MAX_MAY_SERVE true
#define usual_max_has_served(s) all_of(fabs((s).sums[ROUNDED]) < 0x1p88f)
% endif
<%include file="sum.cl" args="scaled=True"/>

FUNCTION real scale_for(real maximum)
{
    return maximum < 0x1p48f ? (real)(0x1p40f) : maximum < 0x1p88f ? (real)(1) : (real)(0x1p-40f);
}

FUNCTION real unscale_for(real maximum)
{
    return maximum < 0x1p48f ? (real)(0x1p-40f) : maximum < 0x1p88f ? (real)(1) : (real)(0x1p40f);
}

% if target.flushes:
<% bits, least = ("ulong", "DBL_MIN") if scalar == "double" else ("uint", "FLT_MIN") %>\
// Arithmetic would take a subnormal for 0. Setting a bit of its exponent adds the least normal number.
FUNCTION real scaled(real value, real scale)
{
    const real least = ${least}, size = fabs(value);
    const real raised = as_${scalar}${vector}(as_${bits}${vector}(size) | as_${bits}${vector}(least));
    return size < least ? copysign(raised * scale - least * scale, value) : value * scale;
}

#define SCALED(value, scale) scaled(value, scale), 1
% else:
#define SCALED(value, scale) value, scale  // A scale is left for `plus` or `divide`, where it is free.
% endif

FUNCTION real max_candidate(element e)
{
    return fabs(e.${element_inputs[0].name});
}

FUNCTION real term_of(element e, real maximum, constants c)
{
    return e.${element_inputs[0].name};
}

FUNCTION statistic fold(statistic s, element e, real term, constants c)
{
    return plus(s, SCALED(term, scale_for(s.maximum)));
}

FUNCTION statistic rebase(statistic s, real maximum, constants c)
{
    const real factor = unscale_for(s.maximum) * scale_for(maximum);
    UNROLL for (int i = 0; i < SUM_COUNT; i++) s.sums[i] *= factor;
    s.maximum = maximum;
    return s;
}
