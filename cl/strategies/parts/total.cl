## The sum of an elementwise operation's `total_term` over all elements, times its `total_scale`. Every sum is kept
## twice: as it is, and shrunk so far that it cannot overflow.
#define SHRINKING 0x1p-64f

enum { PLAIN, SHRUNK, WAYS };

typedef struct {
    real rounded[WAYS], lost[WAYS];
} total;

STATIC_ASSERT(total_fits_its_plan, sizeof(total) <= ${planned.TOTAL_REALS} * sizeof(real));

FUNCTION total total_of(real term)
{
    const total t = {{term, term * SHRINKING}, {0, 0}};
    return t;
}

// For a few terms, since it keeps no account of what it rounds away.
FUNCTION total with_term(total t, real term)
{
    t.rounded[PLAIN] += term;
    t.rounded[SHRUNK] += term * SHRINKING;
    return t;
}

// Knuth's two-sum, which finds the rounding error exactly.
FUNCTION total add_totals(total a, total b)
{
    UNROLL for (int i = 0; i < WAYS; i++) {
        const real sum = a.rounded[i] + b.rounded[i], taken = sum - a.rounded[i];
        a.lost[i] += b.lost[i] + ((a.rounded[i] - (sum - taken)) + (b.rounded[i] - taken));
        a.rounded[i] = sum;
    }
    return a;
}

// An infinite sum has a NaN for its error.
FUNCTION real scaled_total(total t, constants c)
{
    const real plain = t.rounded[PLAIN] + t.lost[PLAIN];
    const real shrunk = t.rounded[SHRUNK] + (t.lost[SHRUNK] == t.lost[SHRUNK] ? t.lost[SHRUNK] : (real)(0));
    return fabs(plain) < INFINITY ? plain * c.total_scale : shrunk * c.total_scale * (1 / SHRINKING);
}
