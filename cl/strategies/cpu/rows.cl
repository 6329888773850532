## For CPUs, without barriers. A work-item takes consecutive row tiles.
<%include file="/strategies/cpu/parts/row_tiles.cl"/>
<%include file="/strategies/parts/pairwise.cl"/>
<%include file="/strategies/cpu/parts/blocks.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index end = SHARE_END(row_tile_count(all));
    for (index number = SHARE_BEGIN(row_tile_count(all)); number < end; number++) {
        const row_tile s = open_row_tile(all, number);
        c = with_row_inputs(c, s);
        const statistic whole = fold_row_tile(s, open_row_tile(all, fewer(number + 1, end - 1)), c, shared);
        write_summaries(s, whole, c);
        write_row_tile(s, whole, c, shared);
    }
}
