## A work-item takes consecutive chunks, and each segment in them as a short row tile.
<%include file="/strategies/cpu/parts/row_tiles.cl"/>
<%include file="/strategies/parts/chunks.cl"/>
<%include file="/strategies/cpu/parts/blocks.cl"/>

FUNCTION void walk_chunk(arrays all, index row, index number, constants c, LOCAL local_memory* shared)
{
    c = with_row_inputs(c, open_row_tile(all, row));
    const chunk k = open_chunk(all, number);
    const index last = fewer(k.right.segment, SEGMENTS(all) - 1);
    index end = k.start, to = offset_at(all, k.left.segment);
    for (index segment = k.left.segment; segment <= last; segment++) {
        const index begin = end, from = to;
        to = offset_at(all, segment + 1);
        end = more(fewer(to, segment == k.right.segment ? k.stop : k.whole_end), begin);
        if (begin == end) continue;

        const row_tile s = open_row_tile(between(all, begin, end), row);
        statistic total = fold_row_tile(s, open_row_tile(between(all, end, k.stop), row), c, shared);
        // Only at a cut may a segment go on. Elsewhere, it has met one that overlaps it.
        const bool overlaps = (begin != from && segment != k.left.segment) || (end != to && segment != k.right.segment);
        if (overlaps || from < 0 || to > all.length) total = nan_statistic();
        if (begin < k.whole_begin) *slot(all, row, number, LEADING) = total;
        else if (end > k.whole_end) *slot(all, row, number, TRAILING) = total;
        else write_row_tile(s, total, c, shared);
    }
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index units = row_tile_count(all) * all.chunks;
    for (index unit = SHARE_BEGIN(units); unit < SHARE_END(units); unit++)
        walk_chunk(all, unit / all.chunks, unit % all.chunks, c, shared);
}
