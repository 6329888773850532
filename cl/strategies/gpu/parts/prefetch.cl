## Groups that fill a compute unit leave no room for others, which could load while these compute or wait.
## So each asks the cache for what a group that is `groups_ahead` later will load: chunk `number`, of so many tiles.
FUNCTION void prefetch_chunk(arrays all, index row_number, index number, const int tiles)
{
    if (row_number >= all.rows) return;
    const int lane_columns = tiles * PACKS * WIDTH;
    const arrays row = at_row(all, row_number);
    const arrays rest = between(row, ${"bounds_of(row).valid_begin + " * operation.windowed}number * LANES * lane_columns, all.length);
    const int columns = (int)fewer(${"rest.length > 0 ? bounds_of(rest).valid_length : 0" if bounded else "rest.length"}, LANES * lane_columns);
% for operand in (each for each in element_inputs if each.name not in geometry.repeating):
<% per_line = 128 // operand.dtype.itemsize %>\
    UNROLL for (int i = 0; i * ${per_line} < lane_columns; i++) {
        const int column = (i * LANES + LANE) * ${per_line};
        if (column < columns) PREFETCH(rest.${operand.name} + column, 0);
    }
% endfor
}
