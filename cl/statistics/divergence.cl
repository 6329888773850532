## Two rows' weights, and how they differ. With w and v the weights of P and Q, each against its own maximum, and the
## log-ratio u = log(v / w), it sums those of these that its operation declares:
##   WEIGHTS    w
##   Q_WEIGHTS  v
##   DRIFT      w u
##   FAR_DRIFT  w u, scaled down for when DRIFT overflows, and NaN if P has mass where Q has none
##   GROWTH     w (e^u - 1), which keeps its digits where P and Q nearly agree
##   EXCESS     w (e^u - 1 - u), which does so too, and is never negative
<%! from math import factorial %>\
<%namespace file="/activations/parts/polynomial.cl" import="polynomial"/>\
<%
    sums = operation.statistic.sums
    is_rough = rounds_to_16_bits and "growth" in sums
%>\
#define HAS_MAX 1
% if "excess" in sums:
#define RUN_LENGTH 8  // A divergence is float32, whatever the logits are.
% endif
<%include file="statistic.cl"/>

enum { OF_P, OF_Q };
#define NEAR ${"0.0625f" if is_rough else 1}
#define FAR 0x1p32f

// (e^u - 1 - u) / u^2, for u from -NEAR to NEAR. In float32 it is a minimax fit.
FUNCTION real curvature_of(real u)
{
% if is_rough:
${polynomial("u", [0.500122070, 0.166693687])}\
% elif scalar == "float":
${polynomial("u", [0.5, 0.166666955, 0.0416665152, 0.00833093002, 0.00138913351, 0.000203254836, 2.49608165e-05])}\
% else:
    real sum = 0;
% for k in range(18, 1, -1):
    sum = sum * u + 1.0 / ${factorial(k)};
% endfor
% endif
    return sum;
}

FUNCTION real excess_of(real u) { return curvature_of(u) * (u * u); }
FUNCTION real growth_of(real u) { return (curvature_of(u) * u + 1) * u; }

// The log-ratio, less its factor `gap_scale`.
FUNCTION real ratio_gap(real p, real q, peak maximum, constants c)
{
    const real of_p = gap(p, maximum.of[OF_P], c), by_depths = gap(q, maximum.of[OF_Q], c) - of_p;
% if named["p_logits"].dtype.is_16_bit_float and named["q_logits"].dtype.is_16_bit_float:
    return by_depths;  // Differences of such short numbers are seldom rounded.
% else:
    // Either order of the subtractions gives it. The one whose first differences are smaller rounds less.
    const real offset = gap(maximum.of[OF_Q], maximum.of[OF_P], c);
    return fabs(offset) < -of_p ? gap(q, p, c) - offset : by_depths;
% endif
}

FUNCTION peak max_candidate(element e)
{
    const peak both = {{e.p_logits, e.q_logits}};
    return both;
}

FUNCTION real term_of(element e, peak maximum, constants c)
{
    return weight(e.p_logits, maximum.of[OF_P], c);
}

FUNCTION statistic fold(statistic s, element e, real w, constants c)
{
    const real v = weight(e.q_logits, s.maximum.of[OF_Q], c);
    s.sums[WEIGHTS] += w;
    s.sums[Q_WEIGHTS] += v;
% if "growth" in sums:
    const real u = ratio_gap(e.p_logits, e.q_logits, s.maximum, c) * gap_scale(c), near = w * growth_of(u);
    s.sums[GROWTH] += fabs(u) < NEAR ? near : v - w;
% else:
% if operation.extreme_temperature or "temperature" in named:
    const real any_ratio = ratio_gap(e.p_logits, e.q_logits, s.maximum, c), ratio = w > 0 ? any_ratio : (real)(-LOWEST);
    const real unmatched = (e.q_logits == -INFINITY) & (e.p_logits > -INFINITY) ? (real)(NAN) : (real)(0);
% else:
    // No gap overflows here. So a weight of 0 adds 0, and the ratio is -inf only where P has mass and Q has none.
    const real ratio = smaller(-LOWEST, ratio_gap(e.p_logits, e.q_logits, s.maximum, c)), unmatched = 0 * ratio;
% endif
    const real scaled = w * gap_scale(c), drift = scaled * ratio;
    s.sums[DRIFT] += drift;
    s.sums[FAR_DRIFT] = s.sums[FAR_DRIFT] + scaled * (ratio * (1 / FAR)) + unmatched;
% endif
% if "excess" in sums:
    const real u = ratio * gap_scale(c), near = drift * u * curvature_of(u);
    s.sums[EXCESS] += fabs(u) < NEAR ? near : (v - w) - drift;
% endif
    return s;
}

FUNCTION statistic add(statistic a, statistic b)
{
    UNROLL for (int i = 0; i < SUM_COUNT; i++) a.sums[i] += b.sums[i];
    return a;
}

// Each w shrinks by `for_p` and each v by `for_q`, so each u grows by `shift`.
FUNCTION statistic rebase(statistic s, peak maximum, constants c)
{
    const real for_p = weight(s.maximum.of[OF_P], maximum.of[OF_P], c), for_q = weight(s.maximum.of[OF_Q], maximum.of[OF_Q], c);
    const real shift_gap = ratio_gap(s.maximum.of[OF_P], s.maximum.of[OF_Q], maximum, c), shift = shift_gap * gap_scale(c);
    const real weights = s.sums[WEIGHTS] * for_p, q_weights = s.sums[Q_WEIGHTS] * for_q;
    const flag is_near = (fabs(shift) < NEAR) & (weights > 0);
% if "growth" in sums:
    s.sums[GROWTH] = is_near ? s.sums[GROWTH] * for_q + growth_of(shift) * weights : q_weights - weights;
% else:
    const real shrunk = s.sums[DRIFT] * for_p, drift = weights > 0 ? shrunk + shift * weights : (real)(0);
    const real far_drift = weights > 0 ? s.sums[FAR_DRIFT] * for_p + shift_gap * (1 / FAR) * (gap_scale(c) * weights) : (real)(0);
    s.sums[DRIFT] = drift;
    s.sums[FAR_DRIFT] = isnan(s.sums[FAR_DRIFT]) ? s.sums[FAR_DRIFT] : far_drift;
% endif
% if "excess" in sums:
    const real excess = excess_of(shift), near = s.sums[EXCESS] * for_q + (shift + excess) * shrunk + excess * weights;
    s.sums[EXCESS] = is_near ? near : (q_weights - weights) - drift;
% endif
    s.sums[WEIGHTS] = weights;
    s.sums[Q_WEIGHTS] = q_weights;
    s.maximum = maximum;
    return s;
}

// What turns the weights of P or of Q into probabilities. A NaN or a +inf in either makes it NaN, and where P has
// nothing left it is 0.
FUNCTION real normalizer(statistic row, const int weights)
{
    const real spoilt = 0 * (row.sums[WEIGHTS] + row.sums[Q_WEIGHTS]);
    return spoilt + (row.sums[WEIGHTS] == 0 ? (real)(0) : quick_divide(1, row.sums[weights]));
}

// log(sum(v) / sum(w)). `growth` is that quotient less 1.
FUNCTION real log_of_sums(statistic row, real growth, flag is_near)
{
    return is_near ? log1p(growth) : log(row.sums[Q_WEIGHTS] * normalizer(row, WEIGHTS));
}
% if "drift" in sums:

// The mean of u under P.
FUNCTION real mean_ratio(statistic row)
{
    const real to_p = normalizer(row, WEIGHTS);
    const flag is_usual = (fabs(row.sums[DRIFT]) < INFINITY) & !isnan(row.sums[FAR_DRIFT]);
    return is_usual ? row.sums[DRIFT] * to_p : row.sums[FAR_DRIFT] * to_p * FAR;
}
% endif
