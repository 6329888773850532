## Where bands are too few, or too long, each is cut into `chunks`. This first launch leaves their statistics in scratch
## memory.
<%include file="band.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    for (index unit = SHARE_BEGIN(unit_count(all)); unit < SHARE_END(unit_count(all)); unit++) {
        const band b = open_band(all, unit, c, shared);
        fold_band(b, shared);
        for (int i = 0; i < b.tiles; i++)
            ((GLOBAL statistic*)all.scratch)[(b.first_tile + i) * all.chunks + b.chunk] = shared->totals[i];
    }
}
