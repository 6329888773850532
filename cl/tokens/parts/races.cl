## A draw is a race. Each entrant takes an exponential time, divided by its weight, and the quickest wins. Its time
## depends only on the race and its own number, so any device finds the same winner in any order.

// Output `number` of the generator SplitMix64, from the state `seed`.
FUNCTION u64 noise(u64 seed, u64 number)
{
    u64 z = seed + (number + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

// A light token wins only with a tiny time, so this keeps 63 bits near 0. It is neither 0 nor 1.
FUNCTION scalar uniform(u64 bits)
{
    const scalar u = (scalar)(i64)(bits >> 1 | 1) * 0x1p-63f;
    return u < 1 - 0x1p-24f ? u : 1 - 0x1p-24f;
}

FUNCTION entrant raced(entrant leader, rank who, scalar weight, u64 race)
{
    const scalar u = uniform(noise(race, column_in(who)));
    if (weight <= leader.score * u) return leader;  // The time is at least u, so most entrants need no logarithm.
    return winner_of(leader, entrant_of(who, weight / -log1p(-u)));
}

#define NO_ENTRANT entrant_of(LAST_RANK, 0)
