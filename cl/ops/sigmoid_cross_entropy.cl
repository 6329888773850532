## An element's loss, its gradient, or both. With t the target, a = weight (1 - t) and b = weight pos_weight t:
##   loss = a softplus(x) + b softplus(-x)
##   dx   = a s(x) - b s(-x)
## Both come from e^-|x|, so the tiny loss and gradient of a confident prediction are no differences of large terms.
<%include file="/activations/parts/all.cl"/>
<%
    weight = " * e.weight" * ("weight" in named)
    has_gradient = operation.has("gradient_scale")
%>\

FUNCTION real on_negative(element e) { return (1 - e.truth)${weight}; }
FUNCTION real on_positive(element e) { return e.truth${" * e.pos_weight" * ("pos_weight" in named)}${weight}; }

FUNCTION real losses_of(element e, constants c)
{
    const real a = on_negative(e), b = on_positive(e), on_wrong_side = e.x > 0 ? a : b;
    const real distance = on_wrong_side == 0 ? (real)(0) : fabs(e.x);  // An infinity on the right side costs nothing.
    return (a + b) * log_of_1_plus(exp_decay(e.x)) + on_wrong_side * distance;
}

#define total_term losses_of

FUNCTION real result(element e, constants c)
{
% if has_gradient:
    const real a = on_negative(e), b = on_positive(e), decay = exp_decay(e.x);
    const real scale = c.gradient_scale${" * e.dloss" * ("dloss" in named)};
    const real dx = quick_divide(e.x > 0 ? a - b * decay : a * decay - b, 1 + decay) * scale;
    return scale == 0 ? (real)(0) : dx;  // Even for a logit of NaN.
% else:
    return losses_of(e, c);
% endif
}
