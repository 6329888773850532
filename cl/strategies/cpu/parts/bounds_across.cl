## The bounds of up to WIDTH rows, for vectors that hold one column of each.
<% to_flag = f"convert_{'long' if scalar == 'double' else 'int'}{vector}" %>\
typedef struct {
    long${vector} valid_lengths, label_indices;
    index longest;
% if operation.windowed:
    long${vector} valid_begins;
    index earliest;
% endif
} bounds_across;

// For `count` rows, `step` apart.
FUNCTION bounds_across bounds_of_rows(arrays all, index first, int step, int count)
{
    union { long${vector} whole; index at[WIDTH]; } valid_lengths, label_indices, valid_begins;
    bounds_across across;
    across.longest = 0;
% if operation.windowed:
    across.earliest = all.length;
% endif
    for (int i = 0; i < WIDTH; i++) {
        row_bounds m = {0, -1};
        if (i < count) m = bounds_of(row_among(all, first, step, i));
        valid_lengths.at[i] = m.valid_length;
        label_indices.at[i] = m.label_index;
        across.longest = more(across.longest, m.valid_length);
% if operation.windowed:
        valid_begins.at[i] = m.valid_begin;
        if (i < count) across.earliest = fewer(across.earliest, m.valid_begin);
% endif
    }
% if operation.windowed:
    across.valid_begins = valid_begins.whole;
% endif
    across.valid_lengths = valid_lengths.whole;
    across.label_indices = label_indices.whole;
    return across;
}

FUNCTION element with_position_across(element e, bounds_across across, index column)
{
    const long${vector} within = (column < across.valid_lengths)${" & (column >= across.valid_begins)" * operation.windowed};
    return with_position(e, ${to_flag}(within), ${to_flag}(column == across.label_indices));
}
