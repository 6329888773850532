## The types of the arithmetic. Operations compute on `real`, which is one number on a GPU and a vector
## on a CPU, so they choose with `?:` and never with `if`.
typedef i64 index;
typedef ${scalar} scalar;
typedef ${scalar}${vector} real;

#define LOWEST ((real)(-${"DBL_MAX" if scalar == "double" else "FLT_MAX"}))

// Ignores a NaN in `candidate`.
FUNCTION real larger(real best, real candidate)
{
% if vector:
    return candidate > best ? candidate : best;  // One instruction on a CPU, where fmax takes three.
% else:
    return fmax(best, candidate);
% endif
}

FUNCTION index fewer(index a, index b)
{
    return a < b ? a : b;
}
