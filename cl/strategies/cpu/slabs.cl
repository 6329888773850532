## For CPUs, when rows are too short or too close together to fill vectors. A slab is a row, or the `slab_rows` rows
## that interleave, and slabs follow each other without gaps. A span of `span_slabs` is copied to local memory,
## and WIDTH slabs at a time are transposed from there into a panel, and back.
<%include file="parts/panel.cl"/>
<%include file="parts/transposition.cl" args="space='LOCAL'"/>

typedef struct {
    panel transposed;
% for operand in element_inputs:
    scalar ${operand.name}[(PANEL_STEPS + 1) * WIDTH];
% endfor
    scalar out[(PANEL_STEPS + 1) * WIDTH];
} local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const int slab_rows = (int)all.slab_rows, size = (int)all.length * slab_rows;
    const index slabs = all.rows / slab_rows, spans = (slabs + all.span_slabs - 1) / all.span_slabs;

    for (index number = SHARE_BEGIN(spans); number < SHARE_END(spans); number++) {
        const index first = number * all.span_slabs;
        const int count = (int)fewer(all.span_slabs, slabs - first);
        arrays ahead = all;
% for name in (operand.name for operand in element_inputs):
        read_run_${name}(shared->${name}, all.${name} + first * size, count * size);
        ahead.${name} += (first + count) * size;
% endfor

        for (int done = 0; done < count; done += WIDTH) {
% for name in (operand.name for operand in element_inputs):
            runs_to_columns(shared->transposed.${name}, shared->${name} + done * size, size, size);
% endfor
            for (int row = 0; row < slab_rows; row++) {
                const panel_rows rows = {row, slab_rows, (first + done) * slab_rows + row, slab_rows, min(count - done, WIDTH)};
                work_on(&shared->transposed, rows, all, ahead, c);
% for name in (operand.name for operand in element_inputs):
                ahead.${name} += all.length * WIDTH;
% endfor
            }
% if not out.per_row:
            columns_to_runs(shared->out + done * size, shared->transposed.RESULTS, size, size);
% endif
        }
% if not out.per_row:
        write_run(all.out + first * size, shared->out, count * size);
% endif
    }
}
