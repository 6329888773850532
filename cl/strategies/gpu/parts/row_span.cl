## Which columns a lane takes. A row is cut into numbered tiles, and in each the lanes interleave, so that a
## wave's accesses are adjacent. Scalars are what packs cannot cover: a row's ragged ends, or all of a strided one.
<%include file="packs.cl"/>

// How many columns a pack spans.
#define PACK_COLUMNS (WIDTH / DEPTH)

// For one row's columns, packs and tiles. Along a row whose length has a bound, 32 bits save many instructions.
<% is_narrow = geometry.strategy in ("registers", "exchange") and not (geometry.across or operation.windowed) %>\
typedef ${"int" if is_narrow else "index"} row_index;

// Columns [0, head) come before the first aligned address, and whole packs follow.
typedef struct {
    arrays start;
    row_index length;
    row_index head;
    row_index packs;
    constants c[DEPTH];
% if bounded:
    row_bounds bounds[DEPTH];
% endif
% if geometry.cuts_rows:
    row_index cut_off;  // The span ends at its row's valid length, and so many columns follow.
% if operation.windowed:
    row_index cut_before;
% endif
% endif
} row_span;

FUNCTION row_span span_of(arrays start, row_index length)
{
    row_span row;
    row.start = start;
    row.length = length;
% if geometry.packs and geometry.scalars:
<% anchor = "row.start." + [each.name for each in element_operands if each.name not in geometry.repeating][-1] %>\
    // A skewed input is read from the aligned packs on either side, and those too must lie within the row.
    const int margin = ${"WIDTH" if geometry.skewed else 0};
    row.head = min(row.length, (row_index)((WIDTH - (size_t)${anchor} / sizeof(*${anchor}) % WIDTH) % WIDTH + margin));
    row.packs = (u64)max(row.length - row.head - margin, (row_index)0) / WIDTH;
% else:
    row.head = 0;
    row.packs = PACKS ? (u64)row.length / PACK_COLUMNS : 0;
% endif
    return row;
}

// A row past the last one is empty. Its lanes still take part in shuffles and barriers.
FUNCTION row_span open_row(arrays all, index number, constants c)
{
    const bool exists = number < all.rows;
    arrays start = at_row(all, exists ? number : 0);
% if geometry.cuts_rows and operation.windowed:
    const index cut_before = exists ? bounds_of(start).valid_begin : 0;
    start = between(start, cut_before, all.length);
% endif
    row_span row = span_of(start, exists ? ${"bounds_of(start).valid_length" if geometry.cuts_rows else "all.length"} : 0);
    EACH_ROW(r) row.c[r] = with_row_inputs(c, rows_on(row.start, r));
% if bounded:
    EACH_ROW(r) {
        row.bounds[r] = bounds_of(rows_on(row.start, r));
        if (!exists) row.bounds[r].valid_length = 0;
    }
% endif
% if geometry.cuts_rows:
    row.cut_off = exists ? start.length - row.length : 0;
% if operation.windowed:
    row.cut_before = cut_before;
% endif
% endif
    return row;
}

// At least one, so that an empty row has a statistic too.
FUNCTION index tile_count(index length)
{
    return more(length - 1, 0) / (LANES * (PACKS ? PACKS * PACK_COLUMNS : SCALARS)) + 1;
}

// Of `total` accesses, dealt `each` to a lane and tile, does this lane get its access `i` of tile `number`?
FUNCTION bool is_among(int i, const int each, row_index total, row_index number)
{
    const row_index left = total - number * each * LANES;
    return i * LANES < (int)(sizeof(left) == sizeof(int) ? left : more(fewer(left, each * LANES), 0)) - LANE;
}

// So many of a lane's first accesses lie within any row that this kernel is planned for.
#define SURE_ACCESSES ${geometry.sure_accesses}
STATIC_ASSERT(only_a_whole_row_in_one_tile_is_sure, !SURE_ACCESSES || ${int(geometry.strategy == "registers" and geometry.across)});

FUNCTION bool has_pack(row_span row, row_index number, int p)
{
    return p < SURE_ACCESSES ? row.length > 0 : is_among(p, PACKS, row.packs, number);
}

FUNCTION bool has_scalar(row_span row, row_index number, int i)
{
% if geometry.packs:
    // A row's ragged ends all go with its first tile.
    return number == 0 && i * LANES < (int)(row.length - row.packs * PACK_COLUMNS) - LANE;
% else:
    return i < SURE_ACCESSES ? row.length > 0 : is_among(i, SCALARS, row.length, number);
% endif
}

% for operand in element_operands:
<% name = operand.name %>\
FUNCTION ${operand.pointer} ${name}_beyond(row_span row, index column, int further)
{
% if name in geometry.repeating and not geometry.across:
    return row.start.${name};
% elif geometry.contiguous and not geometry.across:
    return row.start.${name} + column + further;
% elif geometry.column_strides:
    return row.start.${name} + ${name}_column(row.start, column) + ${name}_column(row.start, further);
% elif column_rank == 1 and not geometry.far_columns:
    const int step = (int)${name}_column(row.start, 1) * (int)sizeof(*row.start.${name});
    return (${operand.pointer})((GLOBAL char*)(row.start.${name} + ${name}_column(row.start, column)) + WIDE_PRODUCT(step, further));
% else:
    return row.start.${name} + ${name}_column(row.start, column + further);
% endif
}

FUNCTION ${operand.pointer} ${name}_pack_place(row_span row, row_index number, int p)
{
    return ${name}_beyond(row, row.head + (number * PACKS * LANES + LANE) * PACK_COLUMNS, p * LANES * PACK_COLUMNS);
}

FUNCTION ${operand.pointer} ${name}_scalar_place(row_span row, row_index number, int i)
{
    const row_index first = PACKS ? LANE : number * SCALARS * LANES + LANE;
    return ${name}_beyond(row, PACKS && first + i * LANES >= row.head ? first + row.packs * WIDTH : first, i * LANES);
}

% endfor
