## How a CPU work-item moves explicit vectors, of which only the first `count` components may be wanted.
#define WIDTH ${vector}
#define COMPONENT ((real)(${", ".join(map(str, range(geometry.width)))}))

// Work-items take equal, consecutive shares of `total` units of work.
#define SHARE_BEGIN(total) ((total) * GROUP_ID / GROUP_COUNT)
#define SHARE_END(total) ((total) * (GROUP_ID + 1) / GROUP_COUNT)

// Row `i` of a vector's, which are `step` apart. Across rows they share a dimension, which saves dividing.
FUNCTION arrays row_among(arrays all, index first, int step, int i)
{
    return ${"rows_on(at_row(all, first), i)" if geometry.across and geometry.strategy != "slabs" else "at_row(all, first + i * step)"};
}

// PoCL's vload and vstore may move a vector in several pieces, and these in one.
typedef struct __attribute__((packed)) { real values; } unaligned;

FUNCTION real take_vector(LOCAL const scalar* place)
{
    return ((LOCAL const unaligned*)place)->values;
}

FUNCTION void put_vector(LOCAL scalar* place, real values)
{
    ((LOCAL unaligned*)place)->values = values;
}

% for operand in operands:
<%
    name = operand.name
    stored_vector = operand.vector_type(vector)
%>\
typedef ${operand.dtype.c_name} stored_${name};
typedef struct __attribute__((packed)) { ${stored_vector} values; } unaligned_${name};
typedef union {
    ${stored_vector} whole;
    stored_${name} at[WIDTH];
} components_${name};

FUNCTION real load_adjacent_${name}(GLOBAL const stored_${name}* place, int count)
{
    if (count == WIDTH) return DECODE_${name}(((GLOBAL const unaligned_${name}*)place)->values);
    components_${name} stored;
    VECTORIZE for (int i = 0; i < WIDTH; i++) stored.at[i] = i < count ? place[i] : 0;
    return DECODE_${name}(stored.whole);
}

% if name in geometry.repeating:
FUNCTION real load_repeated_${name}(GLOBAL const stored_${name}* place)
{
    return DECODE_${name}((${stored_vector})(*place));
}

% endif
% if operand.written:
FUNCTION void store_adjacent_${name}(GLOBAL stored_${name}* place, int count, real value)
{
% if accumulate:
    value += load_adjacent_${name}(place, count);
% endif
    components_${name} stored;
    stored.whole = ENCODE_${name}(value);
    if (count == WIDTH) ((GLOBAL unaligned_${name}*)place)->values = stored.whole;
    else VECTORIZE for (int i = 0; i < WIDTH; i++) if (i < count) place[i] = stored.at[i];
}

% endif
% endfor
