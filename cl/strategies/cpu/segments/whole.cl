## A work-item takes consecutive chunks, and each segment in them as a short strip.
<%include file="/strategies/cpu/parts/strips.cl"/>
<%include file="/strategies/parts/chunks.cl"/>
<%include file="/strategies/cpu/parts/blocks.cl"/>

FUNCTION void walk_chunk(arrays all, index row, index number, constants c, LOCAL local_memory* shared)
{
    const chunk k = open_chunk(all, number);
    const index last = fewer(k.right.segment, all.segments - 1);
    index end = k.start;
    for (index segment = k.left.segment; segment <= last; segment++) {
        const index begin = end;
        end = fewer(more(offset_at(all, segment + 1), begin), k.stop);
        if (begin == end) continue;

        const strip s = open_strip(between(all, begin, end), row);
        const statistic total = fold_strip(s, open_strip(between(all, end, k.stop), row), c, shared);
        if (begin < k.whole_begin) *slot(all, row, number, LEADING) = total;
        else if (end > k.whole_end) *slot(all, row, number, TRAILING) = total;
        else write_strip(s, total, c, shared);
    }
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index units = strip_count(all) * all.chunks;
    for (index unit = SHARE_BEGIN(units); unit < SHARE_END(units); unit++)
        walk_chunk(all, unit / all.chunks, unit % all.chunks, c, shared);
}
