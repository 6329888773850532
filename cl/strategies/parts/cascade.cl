## Combines a sequence of statistics pairwise, as a binary counter carries, so that rounding errors grow
## with the logarithm of a row's length. `combine` is "add" or "merge".
<%page args="combine"/>\
#define CASCADE_LEVELS 40

// Level k holds 2^k statistics, combined, while bit k of the number pushed is set.
FUNCTION void cascade_push(statistic* levels, index pushed, statistic s, constants c)
{
    int level = 0;
    for (; (pushed >> level) & 1; level++) s = ${combine}(levels[level], s, c);
    levels[level] = s;
}

// Everything pushed, combined with one last statistic.
FUNCTION statistic cascade_finish(const statistic* levels, index pushed, statistic s, constants c)
{
    for (int level = 0; pushed >> level; level++)
        if ((pushed >> level) & 1) s = ${combine}(levels[level], s, c);
    return s;
}
