## The marks of up to WIDTH rows, for vectors that hold one column of each.
<% to_flag = f"convert_{'long' if scalar == 'double' else 'int'}{vector}" %>\
typedef struct {
    long${vector} limits, labels;
    index furthest_limit;
} marks_across;

// For `count` rows, `step` apart.
FUNCTION marks_across marks_of_rows(arrays all, index first, int step, int count)
{
    union { long${vector} whole; index at[WIDTH]; } limits, labels;
    marks_across across;
    across.furthest_limit = 0;
    for (int i = 0; i < WIDTH; i++) {
        marks m = {0, -1};
        if (i < count) m = marks_of(row_among(all, first, step, i));
        limits.at[i] = m.limit;
        labels.at[i] = m.label;
        across.furthest_limit = more(across.furthest_limit, m.limit);
    }
    across.limits = limits.whole;
    across.labels = labels.whole;
    return across;
}

FUNCTION element with_marks_across(element e, marks_across across, index column)
{
    return with_marks(e, ${to_flag}(column < across.limits), ${to_flag}(column == across.labels));
}
