## For CPUs, when there are too few row tiles to go round. Each is cut into `chunks`, and this first launch leaves
## their statistics in scratch memory.
<%include file="/strategies/cpu/parts/row_tiles.cl"/>
<%include file="/strategies/parts/pairwise.cl"/>
<%include file="/strategies/cpu/parts/blocks.cl" args="writes_results=False"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index units = row_tile_count(all) * all.chunks;
    for (index unit = SHARE_BEGIN(units); unit < SHARE_END(units); unit++) {
        const row_tile s = open_chunk_of_row_tile(all, unit);
        c = with_row_inputs(c, s);
        ((GLOBAL statistic*)all.scratch)[unit] = fold_row_tile(s, s, c, shared);
    }
}
