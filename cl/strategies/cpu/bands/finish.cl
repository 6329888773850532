## The launch after gather.cl: merges the statistics of a band's chunks, and reads a chunk again for its results.
<%include file="band.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    for (index unit = SHARE_BEGIN(unit_count(all)); unit < SHARE_END(unit_count(all)); unit++) {
% if out.per_row:
        if (unit % all.chunks) continue;  // Its results need no chunk to be read.
% endif
        const band b = open_band(all, unit, c, shared);
        for (int i = 0; i < b.tiles; i++) {
            GLOBAL const statistic* stored = (GLOBAL const statistic*)all.scratch + (b.first_tile + i) * all.chunks;
            for (int chunk = 0; chunk < all.chunks; chunk++) pairwise_push(shared->levels[i], chunk, stored[chunk], shared->constants[i]);
            shared->totals[i] = pairwise_total(shared->levels[i], all.chunks, shared->constants[i]);
        }
        write_band(b, shared);
    }
}
