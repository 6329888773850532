## A coefficient far from 1 hands most of its size to its logit. Then a row's maximum is near its greatest term, and
## neither that nor the sum leaves the range. _ops/logsumexp.py has the same numbers.
<% exponent, handed = (42, 54) if scalar == "float" else (340, 470) %>\
#define USUAL_COEFFICIENT REAL(0x1p${exponent})
#define HANDED_OVER ${handed}

FUNCTION flag is_usual(real b)
{
    return (fabs(b) <= USUAL_COEFFICIENT) & ((fabs(b) >= 1 / USUAL_COEFFICIENT) | (b == 0));
}

FUNCTION element balanced(element e, constants c)
{
    const real step = quotient(HANDED_OVER, below_max(1, 0, c));
    const real x = e.x + (fabs(e.b) > USUAL_COEFFICIENT ? step : fabs(e.b) < 1 / USUAL_COEFFICIENT ? -step : (real)(0));

    // The sum is rounded, so the coefficient makes up for the step that was taken. A huge logit takes none.
    const real taken = below_max(x, e.x, c);
    const flag moves = fabs(taken) < 1.5f * HANDED_OVER;
    e.b = moves ? e.b * ${"exp_full(-taken)" if vector or scalar == "double" else "exp_rough(taken, -1)"} : e.b;
    e.x = moves ? x : e.x;
    return e;
}
