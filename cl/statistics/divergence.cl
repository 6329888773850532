## Two rows' weights, and how they differ. With w and v the weights of P and Q, each against its own maximum, and the
## log-ratio u = log(v / w), it sums:
##   WEIGHTS    w
##   Q_WEIGHTS  v
##   DRIFT      w u
##   EXCESS     w (e^u - 1 - u), which is never negative, and keeps its digits where P and Q nearly agree
##   FAR_DRIFT  w u, scaled down for when DRIFT overflows, and NaN if P has mass where Q has none
<%! from math import factorial %>\
<%namespace file="/activations/parts/polynomial.cl" import="polynomial"/>\
#define HAS_MAX 1
#define RUN_LENGTH 8  // A divergence is float32, whatever the logits are.
<%include file="statistic.cl"/>

enum { OF_P, OF_Q };
#define FAR 0x1p32f

// e^u - 1 - u, for u from -1 to 1.
FUNCTION real excess_of(real u)
{
% if scalar == "float":
    // A minimax fit.
${polynomial("u", [0.5, 0.166666955, 0.0416665152, 0.00833093002, 0.00138913351, 0.000203254836, 2.49608165e-05])}\
% else:
    real sum = 0;
% for k in range(18, 1, -1):
    sum = sum * u + 1.0 / ${factorial(k)};
% endfor
% endif
    return sum * (u * u);
}

// Either order of the subtractions gives it. The one whose first differences are smaller rounds less.
FUNCTION real log_ratio(real p, real q, peak maximum, constants c)
{
    const real offset = gap(maximum.of[OF_Q], maximum.of[OF_P], c), of_p = gap(p, maximum.of[OF_P], c);
    const real by_offset = gap(q, p, c) - offset, by_depths = gap(q, maximum.of[OF_Q], c) - of_p;
    return (fabs(offset) < -of_p ? by_offset : by_depths) * gap_scale(c);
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
    const real ratio = log_ratio(e.p_logits, e.q_logits, s.maximum, c), u = w > 0 ? ratio : (real)(1);
    const real near = w * excess_of(u), far = (v - w) - w * u;
    s.sums[WEIGHTS] += w;
    s.sums[Q_WEIGHTS] += v;
    s.sums[DRIFT] += w * u;
    s.sums[EXCESS] += fabs(u) < 1 ? near : far;
    s.sums[FAR_DRIFT] += (e.q_logits == -INFINITY) & (e.p_logits > -INFINITY) ? (real)(NAN) : w * u * (1 / FAR);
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
    const real shift = log_ratio(s.maximum.of[OF_P], s.maximum.of[OF_Q], maximum, c), excess = excess_of(shift);
    const real weights = s.sums[WEIGHTS] * for_p, q_weights = s.sums[Q_WEIGHTS] * for_q;
    const real shrunk = s.sums[DRIFT] * for_p, drift = weights > 0 ? shrunk + shift * weights : (real)(0);
    const real near = s.sums[EXCESS] * for_q + (shift + excess) * shrunk + excess * weights, far = (q_weights - weights) - drift;
    const real far_drift = weights > 0 ? s.sums[FAR_DRIFT] * for_p + shift * (1 / FAR) * weights : (real)(0);

    s.sums[FAR_DRIFT] = isnan(s.sums[FAR_DRIFT]) ? s.sums[FAR_DRIFT] : far_drift;
    s.sums[WEIGHTS] = weights;
    s.sums[Q_WEIGHTS] = q_weights;
    s.sums[DRIFT] = drift;
    s.sums[EXCESS] = (fabs(shift) < 1) & (weights > 0) ? near : far;
    s.maximum = maximum;
    return s;
}
