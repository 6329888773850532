## Merges a sequence of statistics pairwise, as a binary counter carries, so that rounding errors grow
## with the logarithm of a row's length.
#define CASCADE_LEVELS 40

// Level k holds 2^k statistics, merged, while bit k of the number pushed is set.
FUNCTION void cascade_push(statistic* levels, index pushed, statistic s, constants c)
{
    int level = 0;
    for (; (pushed >> level) & 1; level++) s = merge(levels[level], s, c);
    levels[level] = s;
}

// Everything pushed, which must be at least one statistic.
FUNCTION statistic cascade_total(const statistic* levels, index pushed, constants c)
{
    int level = 0;
    while (!((pushed >> level) & 1)) level++;
    statistic s = levels[level];
    while (pushed >> ++level)
        if ((pushed >> level) & 1) s = merge(levels[level], s, c);
    return s;
}
