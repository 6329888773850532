## For GPUs, when rows are too short or too close together for packs of their own. A slab is a row, or the
## `slab_rows` rows that interleave, and slabs follow each other without gaps. A group moves `group_slabs` of them
## to local memory in full packs, whatever their alignment, works on their rows there, and moves the results back.
<%include file="parts/lanes.cl"/>
<%include file="parts/merge_lanes.cl"/>
<%include file="parts/span.cl"/>

#define VALUES ${geometry.scalars}
<%include file="parts/tile.cl"/>

typedef struct {
    span_memory span;
    merge_memory merging;
} local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const int length = (int)all.length, slab_rows = ${"(int)all.slab_rows" if geometry.across else 1};
    const index first_row = GROUP_ID * all.group_slabs * slab_rows;
    const int rows = (int)fewer(all.group_slabs * slab_rows, all.rows - first_row);
    const span s = open_span(all, first_row * length, rows * length, &shared->span);
    fetch_span(s);
    BARRIER();

    // A wave takes rows so far apart that they lie in different banks of local memory.
    const uint spread = ROW_IN_GROUP * (uint)all.row_spacing;
    const int row_in_turn = spread % ROWS_PER_GROUP + spread / ROWS_PER_GROUP;

    for (int turn = 0; turn < rows; turn += ROWS_PER_GROUP) {
        // Past the last row, lanes repeat it and write nothing.
        const bool exists = turn + row_in_turn < rows;
        const uint row = min(turn + row_in_turn, rows - 1);
        const int first = (row / slab_rows * length + LANE) * slab_rows + row % slab_rows, step = LANES * slab_rows;
        const arrays own_row = at_row(all, first_row + row);
        c = with_row_inputs(c, own_row);
% if bounded:
        const row_bounds m = bounds_of(own_row);
        const int valid = (int)m.valid_length - LANE;
% endif
        const int label = ${"m.label_index >= 0 && m.label_index < length && m.label_index % LANES == LANE ? (int)m.label_index / LANES : -1" if label_values else -1};

        // The plan wastes less than half of a tile, so the early values need no test.
        bool inside[VALUES];
        tile t;
        UNROLL for (int i = 0; i < VALUES; i++) {
            inside[i] = i < ${geometry.sure_scalars} || i * LANES < length - LANE;
% for name in (operand.name for operand in element_inputs):
            t.at[i].${name} = inside[i] ? DECODE_${name}(s.${name}[first + i * step]) : PADDING_${name};
% endfor
% if bounded:
            t.at[i] = with_position(t.at[i], i * LANES < valid, false);
% endif
            t.at[i] = adjusted(t.at[i], c);
        }
        const statistic own = fold_tile(&t, 0, label, c);
        statistic whole;
        merge_lanes(&whole, &own, &c, &shared->merging);
        if (SUBGROUPS > 1) BARRIER();

        const summary of_row = summarize(whole, LANES > 1 ? term_scale_for(own.maximum, whole, c) : 1, c);
% for name in (operand.name for operand in row_outputs):
        if (exists && LANE == 0) *own_row.${name} = ENCODE_${name}(of_row.${name});
% endfor
% if not out.per_row:
        if (exists) UNROLL for (int i = 0; i < VALUES; i++) {
            const real value = result(as_label(t.at[i], i == label), t.term[i], of_row, c);
            if (inside[i]) s.out[first + i * step] = ENCODE_out(value${" + DECODE_out(s.out[first + i * step])" if accumulate else ""});
        }
% endif
    }
% if not out.per_row:
    BARRIER();
    store_span(s);
% endif
}
