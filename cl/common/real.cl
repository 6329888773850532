## The types of the arithmetic. Operations compute on `real`, which is one number on a GPU and a vector
## on a CPU, so they choose with `?:` and never with `if`.
typedef i64 index;
typedef ${scalar} scalar;
typedef ${scalar}${vector} real;
typedef ${"long" if vector and scalar == "double" else "int"}${vector} flag;  // What comparing `real`s gives.

// A decimal literal, with all the precision of a `real` and no more.
#define REAL(literal) ((real)(${"literal" if scalar == "double" else "literal##f"}))

#define LOWEST ((real)(-${"DBL_MAX" if scalar == "double" else "FLT_MAX"}))

#define STATIC_ASSERT(name, condition) typedef char name[(condition) ? 1 : -1]

// Ignores a NaN in `candidate`.
FUNCTION real larger(real best, real candidate)
{
% if vector:
    return candidate > best ? candidate : best;  // One instruction on a CPU, where fmax takes three.
% else:
    return fmax(best, candidate);
% endif
}

% if vector:
// A name for `all`, which is what strategies call their arrays.
FUNCTION bool all_of(flag flags)
{
    return all(flags);
}

% endif
FUNCTION real smaller(real best, real candidate)
{
    return ${"candidate < best ? candidate : best" if vector else "fmin(best, candidate)"};
}

FUNCTION real clamped(real value, real low, real high)
{
    return smaller(larger(value, low), high);
}

// For a sum that is to divide. If it has overflowed, it must not turn its quotients into zeros.
FUNCTION real finite_or_nan(real sum)
{
    return fabs(sum) < INFINITY ? sum : (real)(NAN);
}

FUNCTION index fewer(index a, index b)
{
    return a < b ? a : b;
}

FUNCTION index more(index a, index b)
{
    return a > b ? a : b;
}
