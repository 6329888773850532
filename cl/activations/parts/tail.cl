## Far down its tail an activation is factor e^d, which is still a normal number where e^d no longer is.
FUNCTION real with_tail(real value, real factor, real d)
{
% if target.flushes and scalar == "float":
    return d < -64 ? lowered(factor * exp_raised(d, 1)) : value;
% else:
    return value;
% endif
}
