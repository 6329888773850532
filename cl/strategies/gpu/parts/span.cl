## Moves a span of consecutive values between each array and local memory. A copy keeps the alignment of its
## original, so that all but its two ends move in packs of 16 bytes.
<%
    spanned = [each for each in element_operands if each.name not in geometry.without_slabs]
    fetched = [each for each in spanned if accumulate or not each.written]
%>\
#define GROUP_SIZE ${geometry.group_size}
#define CAPACITY ${geometry.group_size * geometry.packs * geometry.width}

#define PACK_VALUES(pointer) ((int)(16 / sizeof(*(pointer))))
#define PACKS_PER_ITEM(pointer) ((CAPACITY / PACK_VALUES(pointer) + GROUP_SIZE - 1) / GROUP_SIZE)

typedef struct {
% for operand in spanned:
    uint4 ${operand.name}[CAPACITY * ${operand.dtype.itemsize} / 16 + 2];
% endfor
} span_memory;

typedef struct {
    arrays original;
    int size;
% for operand in spanned:
    LOCAL ${operand.dtype.c_name}* ${operand.name};
% endfor
} span;

// Whole packs follow the first `head` values.
typedef struct {
    int head, packs, scalars;
} span_parts;

FUNCTION span_parts parts_of(size_t address, const int pack_values, int size)
{
    span_parts parts;
    parts.head = min((int)(-address % 16) * pack_values / 16, size);
    parts.packs = (uint)(size - parts.head) / pack_values;
    parts.scalars = size - parts.packs * pack_values;
    return parts;
}

FUNCTION span open_span(arrays all, index start, int size, LOCAL span_memory* shared)
{
    span s;
    s.original = all;
    s.size = size;
% for operand in spanned:
<% name = operand.name %>\
    s.original.${name} += start;
    s.${name} = (LOCAL ${operand.dtype.c_name}*)shared->${name} + (size_t)s.original.${name} % 16 / ${operand.dtype.itemsize};
% endfor
    return s;
}

## Runs the caller's body on each of a work-item's packs `p`, or on each of its scalars, which lies `at` values in.
<%def name="each_pack(name)">\
    UNROLL for (int p = 0; p < PACKS_PER_ITEM(s.${name}); p++) {
        const int number = p * GROUP_SIZE + LOCAL_ID, at = ${name}_parts.head + number * PACK_VALUES(s.${name});
        if (number < ${name}_parts.packs) ${caller.body()}
    }
</%def>\
<%def name="each_scalar(name)">\
    NO_UNROLL for (int i = LOCAL_ID; i < ${name}_parts.scalars; i += GROUP_SIZE) {
        const int at = i < ${name}_parts.head ? i : i + ${name}_parts.packs * PACK_VALUES(s.${name});
        ${caller.body()}
    }
</%def>\

typedef struct {
% for operand in fetched:
    uint4 ${operand.name}[(CAPACITY * ${operand.dtype.itemsize} / 16 + GROUP_SIZE - 1) / GROUP_SIZE];
% endfor
} span_packs;

// Every pack is in flight before any is put down, and so is whatever the caller loads between these two.
FUNCTION void fetch_span(span_packs* packs, span s)
{
% for name in (operand.name for operand in fetched):
    const span_parts ${name}_parts = parts_of((size_t)s.original.${name}, PACK_VALUES(s.${name}), s.size);
    <%self:each_pack name="${name}">packs->${name}[p] = *(GLOBAL const uint4*)(s.original.${name} + at);</%self:each_pack>
% endfor
}

// A barrier must follow.
FUNCTION void put_span(span s, const span_packs* packs)
{
% for name in (operand.name for operand in fetched):
    const span_parts ${name}_parts = parts_of((size_t)s.original.${name}, PACK_VALUES(s.${name}), s.size);
    <%self:each_scalar name="${name}">s.${name}[at] = s.original.${name}[at];</%self:each_scalar>
    <%self:each_pack name="${name}">*(LOCAL uint4*)(s.${name} + at) = packs->${name}[p];</%self:each_pack>
% endfor
}

% if not out.per_row:
// A barrier must come before.
FUNCTION void store_span(span s)
{
    const span_parts out_parts = parts_of((size_t)s.original.out, PACK_VALUES(s.out), s.size);
    <%self:each_pack name="out">STORE_STREAMING(uint4, (GLOBAL uint4*)(s.original.out + at), *(LOCAL uint4*)(s.out + at));</%self:each_pack>
    <%self:each_scalar name="out">s.original.out[at] = s.out[at];</%self:each_scalar>
}
% endif
