## A soft cap, cap * tanh(x / cap), and its slope. Every sweep must find the same bits for a logit, so no product is
## left for a compiler to fuse or not.
<% is_single, is_quick = scalar == "float", computation.has_quick_cap and not vector %>\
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

// The share 1 / (1 + e^(2 |u|)), twice which tanh(|u|) falls short of 1.
FUNCTION real share_of_cap(real scaled, scalar cap)
{
    const real inverse = quotient(1, cap);
    const real decay = ${"exp_rough(-fabs(scaled), 2 * inverse)" if is_single else "exp_weight(-fabs(scaled * inverse), 2)"};
    return decay * quick_divide(1, 1 + decay);
}

// Logits far past the cap round to a few values. Found by their distance from it, they tie alike on every device.
FUNCTION capped_logit capped_by_share(real share, real sign, scalar cap)
{
    real quarter = share - share * share;
% if geometry.holds_shares:
    // That makes a NaN 0 at no cost. Where tiles outlast a barrier, it makes Intel's CPU runtime mix them up.
    quarter = smaller(1, larger(0, quarter));
% endif
    const capped_logit found = {copysign(FUSED(-2 * cap, share, cap), sign), 4 * quarter};
    return found;
}

// `scaled` is `x` or a multiple of it. An infinity stays as it is, and has no slope.
FUNCTION capped_logit capped(real x, real scaled, scalar cap)
{
    capped_logit found = capped_by_share(share_of_cap(scaled, cap), x, cap);
% if not is_quick:
    const real u = scaled * quotient(1, cap), near = capped_near_0(scaled, u, cap);
    found.value = fabs(u) < 0.625f ? near : found.value;
% endif
    found.value = fabs(x) < INFINITY ? found.value : x;
    found.slope = fabs(x) < INFINITY ? found.slope : (real)(0);
    return found;
}

#define SCALED_FOR_CAP(x, c) ${"over_temperature(x, c)" if operation.tempers_first else "(x)"}

% if geometry.holds_shares:
// What the strategy holds, and gives `with_cap` in place of a logit. An infinity or a NaN stands for itself: the
// arithmetic of `capped_by_share` passes it on, with a slope of 0.
FUNCTION real signed_share(real x, constants c)
{
    const real share = copysign(share_of_cap(SCALED_FOR_CAP(x, c), c.${operation.cap}), x);
    return fabs(x) < INFINITY ? share : x;
}

% endif
FUNCTION element with_cap(element e, constants c)
{
% if geometry.holds_shares:
    const capped_logit found = capped_by_share(fabs(e.x), e.x, c.${operation.cap});
% else:
    const capped_logit found = capped(e.x, SCALED_FOR_CAP(e.x, c), c.${operation.cap});
% endif
    e.x = found.value;
% if operation.has_slopes:
    e.slope = found.slope;
% endif
    return e;
}
