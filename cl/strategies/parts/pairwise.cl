## Merges a sequence of statistics pairwise, as a binary counter carries, so that rounding errors grow
## with the logarithm of a row's length.
<%page args="space=''"/>\
#define PAIRWISE_LEVELS 32

// Level k holds 2^k statistics, merged, while bit k of the number pushed is set.
FUNCTION void pairwise_push(${space} statistic* levels, index pushed, statistic s, constants c)
{
    int level = 0;
    for (; (pushed >> level) & 1; level++) s = merge(levels[level], s, c);
    levels[level] = s;
}

// Everything pushed, which must be at least one statistic.
FUNCTION statistic pairwise_total(${space} const statistic* levels, index pushed, constants c)
{
    int level = 0;
    while (!((pushed >> level) & 1)) level++;
    statistic s = levels[level];
    while (pushed >> ++level)
        if ((pushed >> level) & 1) s = merge(levels[level], s, c);
    return s;
}
% if not space:

// Every `stride`th statistic from `begin` to `end`, of which there may be none.
FUNCTION statistic merge_stored(GLOBAL const statistic* stored, index begin, index end, index stride, constants c)
{
    statistic levels[PAIRWISE_LEVELS];
    index pushed = 0;
    for (index i = begin; i < end; i += stride) pairwise_push(levels, pushed++, stored[i], c);
    return pushed ? pairwise_total(levels, pushed, c) : empty_statistic(lowest_peak());
}
% endif
