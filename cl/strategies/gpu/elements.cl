## For GPUs, when there is no statistic. Each of a row's `chunks` is one tile, and has its own lanes.
<%include file="parts/lanes.cl"/>
<%include file="parts/tile_transfer.cl"/>

// Leaves the tile's inputs in `at`. Tiles are numbered through all the rows.
FUNCTION void compute_tile(element* at, arrays all, index tile, constants c)
{
    const index row_number = tile < all.chunks ? 0 : tile / all.chunks;  // Most arrays are one row.
    const index number = tile - row_number * all.chunks;
    const row_span row = open_row(all, row_number, c);
    load_tile(at, row, number);
% for output in element_outputs:

    real ${output.name}[VALUES];
    UNROLL for (int i = 0; i < VALUES; i++) ${output.name}[i] = ${output.function}(at[i], c);
    store_${output.name}_values(${output.name}, row, number);
% endfor
}

% if operation.has_total:
<%include file="parts/group_total.cl"/>

// Adding up a group's totals takes barriers, so each group has many tiles.
FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    total sum = total_of(0);
    for (index tile = ROW; tile < all.rows * all.chunks; tile += GROUP_COUNT * ROWS_PER_GROUP) {
        element at[VALUES];
        compute_tile(at, all, tile, c);
        total of_tile = total_of(total_term(at[0], c));
        UNROLL for (int i = 1; i < VALUES; i++) of_tile = with_term(of_tile, total_term(at[i], c));
        sum = add_totals(sum, of_tile);
    }
    write_total(sum, all, c, shared);
}
% else:
typedef char local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    element at[VALUES];
    compute_tile(at, all, ROW, c);
}
% endif
