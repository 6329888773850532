## For GPUs, when there is no statistic. Each of a row's `chunks` is one tile, and has its own lanes.
<%include file="parts/lanes.cl"/>
<%include file="parts/tile_transfer.cl"/>

typedef char local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index row_number = ROW < all.chunks ? 0 : ROW / all.chunks;  // Most arrays are one row.
    const index number = ROW - row_number * all.chunks;
    const row_span row = open_row(all, row_number, c);
    element at[VALUES];
    load_tile(at, row, number);

    real results[VALUES];
    UNROLL for (int i = 0; i < VALUES; i++) results[i] = result(at[i], c);
    store_tile(results, row, number);
}
