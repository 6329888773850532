## A row's valid length and its label's index. Strategies read nothing past a length that a call gives, and tell each
## element where it lies. `skipped` is how many columns come before this chunk of the row, and `limit` is the most that the
## whole row keeps. `lag` is how many queries follow this one, where the last lines up with the length. A `window`
## is how many columns are kept up to the diagonal, and strategies read nothing before it.
typedef struct {
    index valid_length;  // From 0 to the length.
    index label_index;   // It may lie outside the row.
% if operation.windowed:
    index valid_begin;   // From 0 to the valid length.
% endif
} row_bounds;

FUNCTION row_bounds bounds_of(arrays row)
{
    row_bounds m;
    index end = row.skipped + row.length;
% if "limit" in affine:
    end = fewer(end, row.limit);
% endif
% if "lag" in affine:
    end = fewer(end, more((index)*row.lengths, 0) - row.lag);
% elif "lengths" in named:
    end = fewer(end, (index)*row.lengths);
% endif
    m.valid_length = more(end, row.skipped) - row.skipped;
% if operation.windowed:
    const index diagonal = ${"fewer(row.limit, more((index)*row.lengths, 0) - row.lag)" if "lag" in affine else "row.limit"};
    m.valid_begin = fewer(more(diagonal - row.window - row.skipped, 0), m.valid_length);
% endif
% if "label" in named:
    if (!counted_of(row)) m.valid_length = 0;
    m.label_index = more((index)*row.label, -1) - row.skipped;
% else:
    m.label_index = -1;
% endif
    return m;
}

FUNCTION element with_position(element e, flag within, flag at_label)
{
    e.within = within;
% if "label" in named:
    e.at_label = at_label;
% endif
    return e;
}
