## A work-item takes consecutive chunks. Their short segments wait in a bundle, and each of the others is a row tile.
<%include file="/strategies/cpu/parts/row_tiles.cl"/>
<%include file="/strategies/parts/chunks.cl"/>
<%include file="/strategies/cpu/parts/blocks.cl"/>
<%include file="bundle.cl"/>

FUNCTION void walk_chunk(arrays all, index row, index number, bundle* waiting, constants c, LOCAL local_memory* shared)
{
    const row_tile rows = open_row_tile(all, row);
    const chunk k = open_chunk(all, number);
    const index last = fewer(k.right.segment, SEGMENTS(all) - 1);
    const int share = (int)fewer((k.stop - k.start) / STRETCHES + 1, STRETCH_STEPS);
    index end = k.start, to = offset_at(all, k.left.segment);
    for (index segment = k.left.segment; segment <= last; segment++) {
        const index begin = end, from = to;
        to = offset_at(all, segment + 1);
        end = more(fewer(to, segment == k.right.segment ? k.stop : k.whole_end), begin);
        if ((begin == from) & (end == to) & ((u64)(end - begin - 1) < SHORT_SEGMENT) & (segment != k.right.segment)) {
            if (!has_room(waiting, begin, end, share) && !open_stretch(waiting)) run_bundle(waiting, rows, c);
            join(waiting, segment, begin, end);
            continue;
        }

        const row_tile s = open_row_tile(at_segment(between(all, begin, end), segment), row);
        const constants own = with_row_inputs(c, s);
        if (begin == end) {
            if (segment < k.right.segment && is_listed(all, segment)) write_summaries(s, empty_or_nan(all, from, to), own);
            continue;
        }
        statistic total = fold_row_tile(s, open_row_tile(between(all, end, k.stop), row), own, shared);
        // Only at a cut may a segment go on. Elsewhere, it has met one that overlaps it.
        const bool overlaps = (begin != from && segment != k.left.segment) || (end != to && segment != k.right.segment);
        if (overlaps || from < 0 || to > all.length) total = nan_statistic();
        if (begin < k.whole_begin) {
            *slot(all, row, number, LEADING) = total;
        } else if (end > k.whole_end) {
            *slot(all, row, number, TRAILING) = total;
        } else {
            if (is_listed(all, segment)) write_summaries(s, total, own);
            write_row_tile(s, total, own, shared);
        }
    }
    run_bundle(waiting, rows, c);
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    bundle waiting;
    clear(&waiting, STRETCH_STEPS);
    const index units = row_tile_count(all) * all.chunks;
    for (index unit = SHARE_BEGIN(units); unit < SHARE_END(units); unit++)
        walk_chunk(all, unit / all.chunks, unit % all.chunks, &waiting, c, shared);
}
