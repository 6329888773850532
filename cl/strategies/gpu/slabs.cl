## For GPUs, when rows are too short or too close together for packs of their own. A slab is a row, or the
## `slab_rows` rows that interleave, and slabs follow each other without gaps. A group moves `group_slabs` of them
## to local memory in full packs, whatever their alignment, works on their rows there, and moves the results back.
## An input `without_slabs`, such as a bias that broadcasts, is read where it lies.
<%include file="parts/lanes.cl"/>
<%include file="parts/merge_lanes.cl"/>
<%include file="parts/span.cl"/>

#define VALUES ${geometry.scalars}
<%include file="parts/tile.cl"/>

typedef struct {
    span_memory span;
    merge_memory merging;
} local_memory;

// The group's rows take turns. Past the last, lanes repeat it and write nothing.
typedef struct {
    bool exists;
    uint number;  // In the group.
    arrays start;
    constants c;
% if bounded:
    row_bounds bounds;
% endif
} slab_row;

FUNCTION slab_row row_in_turn(arrays all, constants c, index first_row, int rows, int turn)
{
    // A wave takes rows so far apart that they lie in different banks of local memory.
    const uint spread = ROW_IN_GROUP * (uint)all.row_spacing;
    const int number = turn + spread % ROWS_PER_GROUP + spread / ROWS_PER_GROUP;

    slab_row row;
    row.exists = number < rows;
    row.number = min(number, rows - 1);
    row.start = at_row(all, first_row + row.number);
    row.c = with_row_inputs(c, row.start);
% if bounded:
    row.bounds = bounds_of(row.start);
% endif
    return row;
}

FUNCTION void take_turn(slab_row row, span s, int length, int slab_rows, LOCAL merge_memory* merging)
{
    const int first = (row.number / slab_rows * length + LANE) * slab_rows + row.number % slab_rows, step = LANES * slab_rows;
% if label_values:
    const index column = row.bounds.label_index;
% endif
    const int label = ${"(u64)column < row.bounds.valid_length && column % LANES == LANE ? (int)column / LANES : -1" if label_values else -1};

    // The plan wastes less than half of a tile, so the early values need no test.
    bool inside[VALUES];
    tile t;
    UNROLL for (int i = 0; i < VALUES; i++) {
        inside[i] = i < ${geometry.sure_accesses} || i * LANES < length - LANE;
% for name in (operand.name for operand in element_inputs):
% if name in geometry.without_slabs:
        GLOBAL const ${named[name].dtype.c_name}* ${name} = row.start.${name} + ${name}_column(row.start, LANE);
        t.at[i].${name} = inside[i] ? DECODE_${name}(${name}[${name}_column(row.start, i * LANES)]) : PADDING_${name};
% else:
        t.at[i].${name} = inside[i] ? DECODE_${name}(s.${name}[first + i * step]) : PADDING_${name};
% endif
% endfor
% if operation.windowed:
        const int column = i * LANES + LANE;
        t.at[i] = with_position(t.at[i], column >= (int)row.bounds.valid_begin && column < (int)row.bounds.valid_length, false);
% elif operation.shortens_rows or operation.smoothed:
        t.at[i] = with_position(t.at[i], i * LANES < (int)row.bounds.valid_length - LANE, false);
% elif bounded:
        t.at[i] = with_position(t.at[i], row.bounds.valid_length > 0, false);
% endif
        t.at[i] = adjusted(t.at[i], row.c);
    }
    const statistic own = fold_tile(&t, 0, label, lowest_peak(), row.c);
    statistic whole;
    merge_lanes(&whole, &own, &row.c, merging);
    if (SUBGROUPS > 1) BARRIER();

    const summary of_row = summarize(whole, LANES > 1 ? term_scale_for(own.maximum, whole, row.c) : 1, row.c);
% for name in (operand.name for operand in row_outputs):
    if (row.exists && LANE == 0) *row.start.${name} = ENCODE_${name}(of_row.${name});
% endfor
% if not out.per_row:
    real results[VALUES];
    make_results(results, &t, 0, label, of_row, row.c);
    if (row.exists) UNROLL for (int i = 0; i < VALUES; i++) {
        if (inside[i]) s.out[first + i * step] = ENCODE_out(results[i]${" + DECODE_out(s.out[first + i * step])" if accumulate else ""});
    }
% endif
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const int length = (int)all.length, slab_rows = ${"(int)all.slab_rows" if geometry.across else 1};
    const index first_row = GROUP_ID * all.group_slabs * slab_rows;
    const int rows = (int)fewer(all.group_slabs * slab_rows, all.rows - first_row);
    const span s = open_span(all, first_row * length, rows * length, &shared->span);
    span_packs packs;
    fetch_span(&packs, s);
    slab_row row = row_in_turn(all, c, first_row, rows, 0);
    put_span(s, &packs);
    BARRIER();

    for (int turn = 0; turn < rows; turn += ROWS_PER_GROUP) {
        if (turn) row = row_in_turn(all, c, first_row, rows, turn);
        take_turn(row, s, length, slab_rows, &shared->merging);
    }
% if not out.per_row:
    BARRIER();
    store_span(s);
% endif
}
