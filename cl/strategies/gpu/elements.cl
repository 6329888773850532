## For GPUs, when there is no statistic. Each of a row's `chunks` is one tile, and has its own lanes.
<%include file="parts/lanes.cl"/>
<%include file="parts/tile_transfer.cl"/>
<%
    strides = geometry.column_strides[len(element_inputs):]
    may_pair = strides == (2, 2) and element_outputs[0].dtype is element_outputs[1].dtype and not accumulate
%>\
% if may_pair:
<%include file="parts/paired_stores.cl" args="first=element_outputs[0], second=element_outputs[1]"/>
% endif
% if operation.has_total:
<%include file="parts/group_total.cl"/>
% else:
typedef char local_memory;
% endif

// Tiles are numbered through all the rows.
FUNCTION ${"total" if operation.has_total else "void"} compute_tile(arrays all, index tile, constants c)
{
    // Most arrays are one row, or have rows of one tile.
    const index row_number = tile < all.chunks ? 0 : all.chunks == 1 ? tile : tile / all.chunks;
    const index number = tile - row_number * all.chunks;
    const row_span row = open_row(all, row_number, c);
    element at[VALUES];
    load_tile(at, row, number);

% if operation.has_total:
    total sum = total_of(0);
% endif
% for output in element_outputs:
    real ${output.name}[VALUES];
% endfor
    UNROLL for (int i = 0; i < VALUES; i++) {
% for output in element_outputs:
        ${output.name}[i] = ${output.function}(at[i], c);
% endfor
% if operation.has_total:
        sum = with_term(sum, total_term(at[i], c));
% if target.ptx:
        COMPUTE_BY_NOW_${scalar}(sum.rounded[PLAIN]);
% endif
% endif
    }
% if may_pair:
    if (are_paired(row)) {
        store_pairs(${element_outputs[0].name}, ${element_outputs[1].name}, row, number);
        return;
    }
% endif
% for output in element_outputs:
    store_${output.name}_values(${output.name}, row, number);
% endfor
% if operation.has_total:
    return sum;
% endif
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
% if operation.has_total:
    // Adding up a group's totals takes barriers, so each group has many tiles.
    total sum = total_of(0);
    for (index tile = ROW; tile < all.rows * all.chunks; tile += GROUP_COUNT * ROWS_PER_GROUP)
        sum = add_totals(sum, compute_tile(all, tile, c));
    write_total(sum, all, c, shared);
% else:
    compute_tile(all, ROW, c);
% endif
}
