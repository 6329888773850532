## A strip is what a work-item takes at a time, a vector a step: either one row, or WIDTH neighbouring rows,
## a column a step.
<% inner = row_rank - 1 %>\
<%include file="vectors.cl"/>
% if marked and geometry.across:
<%include file="marks_across.cl"/>
% endif

// The first `whole_steps` fill a vector. The other steps have `remainder` values each.
typedef struct {
    arrays start;
    index steps;
    index whole_steps;
    int remainder;
% if marked:
    ${"marks_across" if geometry.across else "marks"} marked;
% endif
} strip;

// The later steps hold nothing that counts.
% if not marked:
#define READ_STEPS(s) (s).steps
% elif geometry.across:
#define READ_STEPS(s) (s).marked.furthest_limit
% else:
#define READ_STEPS(s) (((s).marked.limit + WIDTH - 1) / WIDTH)
% endif
#define IS_READ(s, step) (${"step < READ_STEPS(s)" if marked else 1})

% if geometry.across:
// No strip crosses the end of the innermost dimension, so that its rows lie evenly apart.
FUNCTION index strips_per_dimension(arrays all)
{
    return (all.row_extent${inner} + WIDTH - 1) / WIDTH;
}

FUNCTION index strip_count(arrays all)
{
    return all.rows / all.row_extent${inner} * strips_per_dimension(all);
}

FUNCTION strip open_strip(arrays all, index number)
{
    const index outer = number / strips_per_dimension(all);
    const index inner = number % strips_per_dimension(all) * WIDTH;
    strip s;
    s.start = at_row(all, outer * all.row_extent${inner} + inner);
    s.steps = all.length;
    s.remainder = (int)fewer(all.row_extent${inner} - inner, WIDTH);
    s.whole_steps = s.remainder == WIDTH ? s.steps : 0;
% if marked:
    s.marked = marks_of_rows(all, outer * all.row_extent${inner} + inner, 1, s.remainder);
% endif
    return s;
}
% else:
FUNCTION index strip_count(arrays all)
{
    return all.rows;
}

FUNCTION strip open_strip(arrays all, index number)
{
    strip s;
    s.start = at_row(all, number);
    s.steps = (all.length + WIDTH - 1) / WIDTH;
    s.whole_steps = all.length / WIDTH;
    s.remainder = (int)(all.length % WIDTH);
% if marked:
    s.marked = marks_of(s.start);
% endif
    return s;
}
% endif
% if "chunk_length" in sizes:

// Each strip is cut into `chunks`, and they are all numbered through.
FUNCTION strip open_chunk_of_strip(arrays all, index number)
{
    const index start = number % all.chunks * all.chunk_length;
    return open_strip(between(all, start, fewer(start + all.chunk_length, all.length)), number / all.chunks);
}
% endif

% for operand in operands:
<%
    name = operand.name
    adjacent = geometry.contiguous and not operand.per_row
%>\
// Where component `i` of a step lies.
FUNCTION ${operand.pointer} ${name}_place(strip s, index step, int i)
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

FUNCTION real load_${name}(strip s, index step, int count)
{
% if name in geometry.repeating:
    return load_repeated_${name}(${name}_place(s, step, 0));
% elif adjacent:
    return load_adjacent_${name}(${name}_place(s, step, 0), count);
% else:
    components_${name} stored;
    for (int i = 0; i < WIDTH; i++) stored.at[i] = i < count ? *${name}_place(s, step, i) : 0;
    return DECODE_${name}(stored.whole);
% endif
}

% if operand.written:
FUNCTION void store_${name}(strip s, index step, int count, real value)
{
% if adjacent:
    store_adjacent_${name}(${name}_place(s, step, 0), count, value);
% else:
    components_${name} stored;
    stored.whole = ENCODE_${name}(value${f" + load_{name}(s, step, count)" if accumulate else ""});
    for (int i = 0; i < count; i++) *${name}_place(s, step, i) = stored.at[i];
% endif
}

% endif
% endfor
FUNCTION element load_inputs(strip s, index step, int count, bool is_read)
{
    element e;
% for name in (operand.name for operand in element_inputs):
    e.${name} = is_read ? load_${name}(s, step, count) : PADDING_${name};
    if (count < WIDTH) e.${name} = COMPONENT < (scalar)count ? e.${name} : PADDING_${name};
% endfor
    return e;
}

FUNCTION element load_element(strip s, index step, int count, constants c)
{
    element e = load_inputs(s, step, count, IS_READ(s, step));
% if marked and geometry.across:
    e = with_marks_across(e, s.marked, step);
% elif marked:
    const flag within = COMPONENT < (scalar)(s.marked.limit - step * WIDTH);
    e = with_marks(e, within, within & (COMPONENT == (scalar)(s.marked.label - step * WIDTH)));
% endif
    return adjusted(e, c);
}

% if marked and not geometry.across:
// The first step, from `step` on, that holds the label or reaches the limit.
FUNCTION index unmarked_until(strip s, index step)
{
    return (u64)(s.marked.label < step * WIDTH ? s.marked.limit : fewer(s.marked.label, s.marked.limit)) / WIDTH;
}

% endif
FUNCTION constants with_row_inputs(constants c, strip s)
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
    return c;
}
