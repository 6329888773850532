## How a CPU work-item moves explicit vectors. It takes a strip at a time, a vector a step: either along
## one row, or across WIDTH neighbouring rows, a column a step.
<% inner = row_rank - 1 %>\
#define WIDTH ${vector}
#define COMPONENT ((real)(${", ".join(map(str, range(geometry.width)))}))

// The first `whole_steps` fill a vector. The other steps have `remainder` values each.
typedef struct {
    arrays start;
    index steps;
    index whole_steps;
    int remainder;
} strip;

// Work-items take equal, consecutive shares of `total` units of work.
#define SHARE_BEGIN(total) ((total) * GROUP_ID / GROUP_COUNT)
#define SHARE_END(total) ((total) * (GROUP_ID + 1) / GROUP_COUNT)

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
    return s;
}
% endif

// PoCL's vstore writes a vector in several pieces, and this in one.
typedef struct __attribute__((packed)) { ${out.dtype.c_name}${vector} values; } unaligned;

% for operand in operands:
<%
    name = operand.name
    adjacent = "true" if geometry.contiguous and not operand.per_row else "false"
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
    if (${adjacent} && count == WIDTH) return DECODE_${name}(vload${vector}(0, ${name}_place(s, step, 0)));

    ${operand.dtype.c_name} stored[WIDTH];
    for (int i = 0; i < WIDTH; i++) stored[i] = i < count ? *${name}_place(s, step, i) : 0;
    return DECODE_${name}(vload${vector}(0, stored));
}

% if operand.written:
FUNCTION void store_${name}(strip s, index step, int count, real value)
{
% if accumulate:
    value += load_${name}(s, step, count);
% endif
% if geometry.streaming:
    // In 16-byte pieces, because NumPy aligns its arrays no further.
    if (count == WIDTH && (size_t)s.start.${name} % 16 == 0) {
        union { real whole; uint4 pieces[sizeof(real) / 16]; } stored;
        stored.whole = value;
        UNROLL for (int i = 0; i < sizeof(real) / 16; i++)
            STORE_STREAMING(uint4, (GLOBAL uint4*)${name}_place(s, step, 0) + i, stored.pieces[i]);
        return;
    }
% endif
    if (${adjacent} && count == WIDTH) {
        ((GLOBAL unaligned*)${name}_place(s, step, 0))->values = ENCODE_${name}(value);
    } else {
        ${operand.dtype.c_name} stored[WIDTH];
        vstore${vector}(ENCODE_${name}(value), 0, stored);
        for (int i = 0; i < WIDTH; i++)
            if (i < count) *${name}_place(s, step, i) = stored[i];
    }
}

% endif
% endfor
FUNCTION element load_element(strip s, index step, int count)
{
    element e;
% for name in (operand.name for operand in element_inputs):
    e.${name} = load_${name}(s, step, count);
    if (count < WIDTH) e.${name} = COMPONENT < (scalar)count ? e.${name} : PADDING_${name};
% endfor
    return e;
}
