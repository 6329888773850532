## The columns that stand out in a row. Strategies read nothing from the `limit` on, and tell each element where
## it lies. `skipped` is how many columns come before this part of the row, and `diagonal` is how many of the
## whole row are causal. `lag` is how many queries follow this one, where the last lines up with the length.
typedef struct {
    index limit;  // From 0 to the length.
    index label;  // It may lie outside the row.
} marks;

FUNCTION marks marks_of(arrays row)
{
    marks m;
    index limit = row.skipped + row.length;
% if operation.causal:
    limit = fewer(limit, row.diagonal);
% endif
% if "lag" in ramps:
    limit = fewer(limit, more((index)*row.lengths, 0) - row.lag);
% elif "lengths" in named:
    limit = fewer(limit, (index)*row.lengths);
% endif
    m.limit = more(limit, row.skipped) - row.skipped;
% if "label" in named:
    if (!counted_of(row)) m.limit = 0;
    m.label = more((index)*row.label, -1) - row.skipped;
% else:
    m.label = -1;
% endif
    return m;
}

FUNCTION element with_marks(element e, flag within, flag at_label)
{
    e.within = within;
% if "label" in named:
    e.at_label = at_label;
% endif
    return e;
}
