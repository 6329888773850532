## A soft cap, cap * tanh(x / cap), and its slope. Every sweep must find the same bits for a logit, so no product is
## left for a compiler to fuse or not.
<%
    is_single = scalar == "float"
    is_quick = operation.low_cap and is_single and not vector and named["x"].dtype.is_16_bit_float
%>\
#define FUSED(a, b, c) ${"fma((real)(a), (real)(b), (real)(c))" if target.fma else "((a) * (b) + (c))"}

typedef struct {
    real value, slope;
} capped_logit;

// For u = x / cap, up to 0.625.
FUNCTION real capped_near_0(real x, real u, scalar cap)
{
% if is_single:
    // A minimax fit of (tanh(u) / u - 1) / u^2.
    const real square = u * u;
    real sum = -0.00570498779f;
% for coefficient in 0.020639088, -0.0537397154, 0.133314416, -0.333332807:
    sum = FUSED(sum, square, ${coefficient}f);
% endfor
    return FUSED(x * square, sum, x);
% else:
    return cap * tanh(u);
% endif
}

// `scaled` is `x` or a multiple of it. An infinity stays as it is, and so has no slope.
FUNCTION capped_logit capped(real x, real scaled, scalar cap)
{
    const real inverse = quotient(1, cap), u = scaled * inverse;
    const real decay = ${"exp_rough(-fabs(scaled), 2 * inverse)" if is_single else "exp_weight(-fabs(u), 2)"};
    const real share = smaller(1, larger(0, decay * quick_divide(1, 1 + decay)));  // That makes a NaN 0, at no cost on a GPU.

    // Logits far past the cap round to a few values. Found by their distance from it, they tie alike on every device.
    real value = copysign(FUSED(-2 * cap, share, cap), x);
% if not is_quick:
    const real near = capped_near_0(scaled, u, cap);
    value = fabs(u) < 0.625f ? near : value;
% endif
    const capped_logit found = {fabs(x) < INFINITY ? value : x, 4 * (share - share * share)};
    return found;
}

FUNCTION element with_cap(element e, constants c)
{
    const capped_logit found = capped(e.x, ${"over_temperature(e.x, c)" if operation.tempers_first else "e.x"}, c.${operation.cap});
    e.x = found.value;
% if operation.has_slopes:
    e.slope = found.slope;
% endif
    return e;
}
