## The first launch for long rows, and their one full read. It leaves each block's summary in scratch memory.
<%include file="parts/logits.cl"/>
<%include file="parts/summaries.cl"/>

typedef struct {
    summary of_lane[LANES];
} local_memory;

FUNCTION void summarize_from(arrays all, constants c, index row, int first, LOCAL local_memory* shared)
{
    const arrays a = at_row(all, row);
    summarize_blocks((summaries)all.scratch + row * block_count(all), first, a, with_row_temperature(c, a), shared->of_lane);
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const uint chunks = (block_count(all) + TEAMS - 1) / TEAMS;
    EACH_UNIT(unit, all.rows * chunks) {
        summarize_from(all, c, (uint)unit / chunks, (uint)unit % chunks * TEAMS, shared);
    }
}
