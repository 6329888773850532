## As rows.cl, for results too large for the caches. A row's results take the place of its terms, and drain from
## there just ahead of the next row's terms.
<%include file="/strategies/cpu/parts/row_tiles.cl"/>
<%include file="/strategies/parts/pairwise.cl"/>
<%include file="/strategies/cpu/parts/blocks.cl"/>

FUNCTION KEPT scalar* room_for_terms(arrays all, index number, index last, LOCAL local_memory* shared)
{
% if geometry.terms_in_out:
    // The last row but one serves the earlier ones, and so stays in the cache, unless it holds input. Their terms may
    // spill into the last row, so both of those are written directly.
    const arrays row = at_row(all, number);
    const bool in_place = ${" || ".join(f"(size_t)row.{operand.name} == (size_t)row.out" for operand in element_inputs)};
    if (in_place || number >= last - 1) return row.out;

    // Stores that straddle cache lines are slow. Only rows with no gap between them leave room to avoid that.
    GLOBAL scalar* room = at_row(all, last - 1).out;
    const bool has_slack = at_row(all, last).out == room + all.length;
    return has_slack ? room + values_before_line(room) : room;
% else:
    return (LOCAL scalar*)shared->terms;
% endif
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index last = SHARE_END(all.rows) - 1;
    shared->results.lines = 0;
    for (index number = SHARE_BEGIN(all.rows); number <= last; number++) {
        const row_tile s = open_row_tile(all, number), next = open_row_tile(all, fewer(number + 1, last));
        c = with_row_inputs(c, s);
        KEPT scalar* room = shared->row_terms = room_for_terms(all, number, last, shared);
        const statistic whole = fold_row_tile(s, next, c, shared);
        write_summaries(s, whole, c);
        write_row_tile(s, whole, c, shared);
% if geometry.terms_in_out:
        if (room == s.start.out) continue;
% endif

        deferred_stores results = defer_run(s.start.out, room, (int)all.length);
        if (number == last) drain(&results, results.lines);
        drain_apart_from(&results, (size_t)next.start.${element_inputs[0].name});
        shared->results = results;
        PREFETCH(next.start.out + all.length, 1);
    }
}
