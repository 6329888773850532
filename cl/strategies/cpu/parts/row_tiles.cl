## A row tile is what a work-item takes at a time, a vector a step: either one row, or WIDTH neighbouring rows,
## a column a step.
<% inner = row_rank - 1 %>\
<%include file="vectors.cl"/>
% if bounded and geometry.across:
<%include file="bounds_across.cl"/>
% endif

// The first `whole_steps` fill a vector. The other steps have `remainder` values each.
typedef struct {
    arrays start;
    index steps;
    index whole_steps;
    int remainder;
% if bounded:
    ${"bounds_across" if geometry.across else "row_bounds"} bounds;
% endif
} row_tile;

// The later steps hold nothing that counts.
% if not bounded:
#define READ_STEPS(s) (s).steps
% elif geometry.across:
#define READ_STEPS(s) (s).bounds.longest
% else:
#define READ_STEPS(s) (((s).bounds.valid_length + WIDTH - 1) / WIDTH)
% endif

// Nor do those before a window. This is the first step from `step` on that is not one of them.
% if operation.windowed:
#define READ_FROM(s, step) more(step, (s).bounds.${"earliest" if geometry.across else "valid_begin / WIDTH"})
% else:
#define READ_FROM(s, step) (step)
% endif
#define IS_READ(s, step) (${"step < READ_STEPS(s) && step == READ_FROM(s, step)" if bounded else 1})

% if geometry.across:
// No row tile crosses the end of the innermost dimension, so that its rows lie evenly apart.
FUNCTION index row_tiles_per_dimension(arrays all)
{
    return (all.row_extent${inner} + WIDTH - 1) / WIDTH;
}

FUNCTION index row_tile_count(arrays all)
{
    return all.rows / all.row_extent${inner} * row_tiles_per_dimension(all);
}

FUNCTION row_tile open_row_tile(arrays all, index number)
{
    const index outer = number / row_tiles_per_dimension(all);
    const index inner = number % row_tiles_per_dimension(all) * WIDTH;
    row_tile s;
    s.start = at_row(all, outer * all.row_extent${inner} + inner);
    s.steps = all.length;
    s.remainder = (int)fewer(all.row_extent${inner} - inner, WIDTH);
    s.whole_steps = s.remainder == WIDTH ? s.steps : 0;
% if bounded:
    s.bounds = bounds_of_rows(all, outer * all.row_extent${inner} + inner, 1, s.remainder);
% endif
    return s;
}
% else:
FUNCTION index row_tile_count(arrays all)
{
    return all.rows;
}

FUNCTION row_tile open_row_tile(arrays all, index number)
{
    row_tile s;
    s.start = at_row(all, number);
    s.steps = (all.length + WIDTH - 1) / WIDTH;
    s.whole_steps = all.length / WIDTH;
    s.remainder = (int)(all.length % WIDTH);
% if bounded:
    s.bounds = bounds_of(s.start);
% endif
    return s;
}
% endif
% if "chunk_length" in sizes:

// Each row tile is cut into `chunks`, and they are all numbered through.
FUNCTION row_tile open_chunk_of_row_tile(arrays all, index number)
{
    const index start = number % all.chunks * all.chunk_length;
    return open_row_tile(between(all, start, fewer(start + all.chunk_length, all.length)), number / all.chunks);
}
% endif
% if geometry.in_pieces:

<%include file="pieces.cl"/>
% endif

% for operand in operands:
<%
    name = operand.name
    adjacent = geometry.contiguous and not operand.per_row
    in_pieces = geometry.in_pieces and operand.per_element
%>\
// Where component `i` of a step lies.
FUNCTION ${operand.pointer} ${name}_place(row_tile s, index step, int i)
{
% if geometry.across:
    ${operand.pointer} row = s.start.${name} + i * s.start.${name}_row_stride${inner};
    return ${"row" if operand.per_row else f"row + {name}_column(s.start, step)"};
% elif operand.per_row:
    return s.start.${name};
% else:
    return s.start.${name} + ${name}_column(s.start, step * WIDTH + i);
% endif
}

FUNCTION real load_${name}(row_tile s, index step, int count)
{
% if name in geometry.repeating:
    return load_repeated_${name}(${name}_place(s, step, 0));
% elif adjacent:
    return load_adjacent_${name}(${name}_place(s, step, 0), count);
% elif in_pieces:
    return load_pieces_${name}(s, step, count);
% else:
    components_${name} stored;
    for (int i = 0; i < WIDTH; i++) stored.at[i] = i < count ? *${name}_place(s, step, i) : 0;
    return DECODE_${name}(stored.whole);
% endif
}

% if operand.written:
FUNCTION void store_${name}(row_tile s, index step, int count, real value)
{
% if adjacent:
    store_adjacent_${name}(${name}_place(s, step, 0), count, value);
% else:
    components_${name} stored;
    stored.whole = ENCODE_${name}(value${f" + load_{name}(s, step, count)" if accumulate and operand.per_element else ""});
% if in_pieces:
    store_pieces_${name}(s, step, count, stored);
% else:
    for (int i = 0; i < count; i++) *${name}_place(s, step, i) = stored.at[i];
% endif
% endif
}

% endif
% endfor
FUNCTION element load_inputs(row_tile s, index step, int count, bool is_read)
{
    element e;
% for name in (operand.name for operand in element_inputs):
    e.${name} = is_read ? load_${name}(s, step, count) : PADDING_${name};
    if (count < WIDTH) e.${name} = COMPONENT < (scalar)count ? e.${name} : PADDING_${name};
% endfor
    return e;
}

FUNCTION element load_element(row_tile s, index step, int count, constants c)
{
    element e = load_inputs(s, step, count, IS_READ(s, step));
% if bounded and geometry.across:
    e = with_position_across(e, s.bounds, step);
% elif bounded:
    flag within = COMPONENT < (scalar)(s.bounds.valid_length - step * WIDTH);
% if operation.windowed:
    within &= COMPONENT >= (scalar)(s.bounds.valid_begin - step * WIDTH);
% endif
    e = with_position(e, within, within & (COMPONENT == (scalar)(s.bounds.label_index - step * WIDTH)));
% endif
    return adjusted(e, c);
}

% if bounded and not geometry.across:
// The first step, from `step` on, that holds the label or a column that is removed.
FUNCTION index interior_until(row_tile s, index step)
{
% if operation.windowed:
    if (step * WIDTH < s.bounds.valid_begin) return step;
% endif
    return (u64)(s.bounds.label_index < step * WIDTH ? s.bounds.valid_length : fewer(s.bounds.label_index, s.bounds.valid_length)) / WIDTH;
}

% endif
FUNCTION constants with_row_inputs(constants c, row_tile s)
{
% for operand in row_inputs:
    c.${operand.name} = load_${operand.name}(s, 0, ${"s.remainder" if geometry.across else "WIDTH"});
% endfor
% for name in label_values:
% if geometry.across:
    union { real whole; scalar at[WIDTH]; } ${name};
    for (int i = 0; i < WIDTH; i++) ${name}.at[i] = i < s.remainder ? ${name}_of(rows_on(s.start, i)) : 0;
    c.${name} = ${name}.whole;
% else:
    c.${name} = ${name}_of(s.start);
% endif
% endfor
    return with_temperature(c);
}
