## For CPUs, when there is no statistic. A work-item takes consecutive chunks of rows.
<%namespace name="loops" file="parts/sweep.cl"/>\
<%include file="parts/row_tiles.cl"/>

#define STEPS_AHEAD 32

typedef char local_memory;

FUNCTION void store_result(row_tile s, index step, int count, real value)
{
% if geometry.streaming:
    // In 16-byte packs, because NumPy aligns its arrays no further.
    if (count == WIDTH && (size_t)s.start.out % 16 == 0) {
        union { real whole; uint4 packs[sizeof(real) / 16]; } stored;
        stored.whole = value;
        UNROLL for (int i = 0; i < sizeof(real) / 16; i++)
            STORE_STREAMING(uint4, (GLOBAL uint4*)out_place(s, step, 0) + i, stored.packs[i]);
        return;
    }
% endif
    store_out(s, step, count, value);
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index units = all.rows * all.chunks;
    for (index unit = SHARE_BEGIN(units); unit < SHARE_END(units); unit++) {
        const row_tile s = open_chunk_of_row_tile(all, unit);
        <%loops:sweep begin="0" end="s.steps">
% for operand in element_inputs if geometry.streaming else operands:
            PREFETCH(${operand.name}_place(s, step + STEPS_AHEAD, 0), ${int(operand.written)});
% endfor
            store_result(s, step, count, result(e, c));
        </%loops:sweep>
    }
}
