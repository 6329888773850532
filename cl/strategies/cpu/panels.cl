## For CPUs, across many adjacent rows. Their columns may lie a power of two apart, and would then push each other
## out of every cache. So `panel_rows` of them at a time are copied to a panel, a long run from each column.
<%include file="parts/panel.cl"/>

typedef panel local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index inner = all.row_extent${row_rank - 1}, per_dimension = (inner + all.panel_rows - 1) / all.panel_rows;
    const index panels = all.rows / inner * per_dimension;
    const int pitch = (int)all.panel_rows / WIDTH | 1;

    for (index number = SHARE_BEGIN(panels); number < SHARE_END(panels); number++) {
        const index skipped = number % per_dimension * all.panel_rows;
        const index first_row = number / per_dimension * inner + skipped;
        const int count = (int)fewer(all.panel_rows, inner - skipped);
        const arrays start = at_row(all, first_row);

% if operation.shortens_rows:
        index read = 0;
        for (int i = 0; i < count; i++) read = more(read, bounds_of(rows_on(start, i)).valid_length);
% else:
        const index read = all.length;
% endif
        int unread = ${"(int)read" if operation.windowed else 0};
% if operation.windowed:
        for (int i = 0; i < count; i++) unread = min(unread, (int)bounds_of(rows_on(start, i)).valid_begin);
% endif
        for (int i = unread; i < read; i++) {
% for name in (operand.name for operand in element_inputs):
            read_run_${name}((LOCAL scalar*)(shared->${name} + i * pitch), start.${name} + ${name}_column(all, i), count);
% endfor
        }
        for (int done = 0; done < count; done += WIDTH) {
            const panel_rows rows = {done / WIDTH, pitch, first_row + done, 1, min(count - done, WIDTH)};
            arrays ahead = start;
            const int line = done / WIDTH * (int)all.length, lines = (int)all.panel_rows / WIDTH;
% for name in (operand.name for operand in element_inputs):
            ahead.${name} += ${name}_column(all, line / lines) + (lines + line % lines) * WIDTH;
% endfor
            work_on(shared, rows, all, ahead, c);
        }
% if not out.per_row:
        for (int i = 0; i < all.length; i++)
            write_run(start.out + out_column(all, i), (LOCAL scalar*)(shared->RESULTS + i * pitch), count);
% endif
    }
}
