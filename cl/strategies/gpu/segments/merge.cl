## Merges the fragments of cut segments in runs, each into its first. Launched with a `stride` of 1 and then of
## `run`, it leaves a segment's statistic with its first fragment, and no work-item has more than a run to do.
<%include file="/strategies/gpu/parts/lanes.cl"/>
<%include file="/strategies/parts/chunks.cl"/>

typedef char local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    if (ROW >= 2 * all.chunks * all.rows) return;
    const fragment p = open_fragment(all, ROW / all.rows);
    const index row = ROW % all.rows, reach = all.run * all.stride;
    if (p.begin >= p.end || p.position % reach || p.position + all.stride >= p.count) return;
    if (!is_intact(all, p)) return;

    c = with_row_inputs(c, at_row(all, row));
    const index to = fewer(p.position + reach, p.count);
    *slot_of(all, row, p, p.position) = merge_fragments(all, row, p, p.position, to, all.stride, c);
}
