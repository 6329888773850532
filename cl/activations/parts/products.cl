## Products in which zero times infinity is 0.

// It passes a NaN on.
FUNCTION real product(real a, real b)
{
    const real plain = a * b;
% if target.ptx >= 80 and scalar == "float":
    return plain == plain ? plain : ptx_smaller_or_nan(fabs(a), fabs(b));
% else:
    return (plain == plain) | (a != a) | (b != b) ? plain : (real)(0);
% endif
}

// For a finite parameter. It is the same for every element, and so is tested only once.
FUNCTION real times_parameter(real x, real parameter)
{
    return parameter == 0 ? (real)(0) : parameter * x;
}
