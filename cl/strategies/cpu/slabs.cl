## For CPUs, when rows are too short or too close together to fill vectors. A slab is a row, or the `slab_rows` rows
## that interleave, and slabs follow each other without gaps. A span of `span_slabs` is copied to local memory,
## and WIDTH slabs at a time are transposed from there into a panel, and back.
<%include file="parts/panel.cl"/>

typedef struct {
    panel transposed;
% for operand in element_inputs:
    scalar ${operand.name}[(PANEL_STEPS + 1) * WIDTH];
% endfor
    scalar out[(PANEL_STEPS + 1) * WIDTH];
} local_memory;

FUNCTION void transpose(real* square)
{
    UNROLL for (int round = 1; round < WIDTH; round *= 2) {
        real dealt[WIDTH];
        UNROLL for (int i = 0; i < WIDTH / 2; i++) {
            dealt[i] = (real)(square[2 * i].even, square[2 * i + 1].even);
            dealt[WIDTH / 2 + i] = (real)(square[2 * i].odd, square[2 * i + 1].odd);
        }
        UNROLL for (int i = 0; i < WIDTH; i++) square[i] = dealt[i];
    }
}

FUNCTION void into_panel(LOCAL real* columns, LOCAL const scalar* slabs, int size)
{
    for (int first = 0; first < size; first += WIDTH) {
        real square[WIDTH];
        UNROLL for (int i = 0; i < WIDTH; i++) square[i] = take_vector(slabs + i * size + first);
        transpose(square);
        UNROLL for (int i = 0; i < WIDTH; i++) columns[first + i] = square[i];
    }
}

// A slab's last vector spills into the next slabs, so it is put down before any of theirs.
FUNCTION void out_of_panel(LOCAL scalar* slabs, LOCAL const real* columns, int size)
{
    for (int first = (size - 1) / WIDTH * WIDTH; first >= 0; first -= WIDTH) {
        real square[WIDTH];
        UNROLL for (int i = 0; i < WIDTH; i++) square[i] = columns[first + i];
        transpose(square);
        UNROLL for (int i = 0; i < WIDTH; i++) put_vector(slabs + i * size + first, square[i]);
    }
}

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
            into_panel(shared->transposed.${name}, shared->${name} + done * size, size);
% endfor
            for (int row = 0; row < slab_rows; row++) {
                const panel_rows rows = {row, slab_rows, (first + done) * slab_rows + row, slab_rows, min(count - done, WIDTH)};
                work_on(&shared->transposed, rows, all, ahead, c);
% for name in (operand.name for operand in element_inputs):
                ahead.${name} += all.length * WIDTH;
% endfor
            }
% if not out.per_row:
            out_of_panel(shared->out + done * size, shared->transposed.RESULTS, size);
% endif
        }
% if not out.per_row:
        write_run(all.out + first * size, shared->out, count * size);
% endif
    }
}
