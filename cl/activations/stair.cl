## Flat where floor(x) is even, and rising by 1 where it is odd.
FUNCTION real steps_below(real x) { return floor(floor(x) * 0.5f); }

FUNCTION real stair_value(real x)
{
    const real steps = steps_below(x);
    return floor(x) == 2 * steps ? steps : x - (steps + 1);  // In this order, a tiny x < 0 survives.
}

FUNCTION real stair_slope_from_y(real y) { return y == floor(y) ? REAL(0.0) : REAL(1.0); }
FUNCTION real stair_slope(real x) { return floor(x) == 2 * steps_below(x) ? REAL(0.0) : stair_slope_from_y(x); }
