## For CPUs, when there is no statistic. A work-item takes consecutive chunks of rows.
<%namespace name="loops" file="parts/sweep.cl"/>\
<%include file="parts/row_tiles.cl"/>
% if operation.has_total:
<%include file="parts/item_total.cl"/>
% endif

#define STEPS_AHEAD 32

typedef char local_memory;

% for name in (output.name for output in element_outputs):
FUNCTION void write_${name}(row_tile s, index step, int count, real value)
{
% if geometry.streaming and name == "out":
    // In 16-byte packs, because NumPy aligns its arrays no further.
    if (count == WIDTH && (size_t)s.start.out % 16 == 0) {
        union { real whole; uint4 packs[sizeof(real) / 16]; } stored;
        stored.whole = value;
        UNROLL for (int i = 0; i < sizeof(real) / 16; i++)
            STORE_STREAMING(uint4, (GLOBAL uint4*)out_place(s, step, 0) + i, stored.packs[i]);
        return;
    }
% endif
    store_${name}(s, step, count, value);
}

% endfor
FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
% if operation.has_total:
    total sum = total_of(0);
% endif
    const index units = all.rows * all.chunks;
    for (index unit = SHARE_BEGIN(units); unit < SHARE_END(units); unit++) {
        const row_tile s = open_chunk_of_row_tile(all, unit);
        <%loops:sweep begin="0" end="s.steps">
% for operand in element_inputs if geometry.streaming else element_operands:
            PREFETCH(${operand.name}_place(s, step + STEPS_AHEAD, 0), ${int(operand.written)});
% endfor
% for output in element_outputs:
            write_${output.name}(s, step, count, ${output.function}(e, c));
% endfor
% if operation.has_total:
            sum = add_totals(sum, total_of(total_term(e, c)));
% endif
        </%loops:sweep>
    }
% if operation.has_total:
    write_total(sum, all, c);
% endif
}
