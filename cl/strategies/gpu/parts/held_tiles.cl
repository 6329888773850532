## Keeps consecutive tiles in local memory, as they are stored. Each work-item has places of its own there, and
## so needs no barrier. Their packs are never skewed.
<%namespace name="unrolled" file="unrolled.cl"/>\
<%
    packs = [(f"{operand.name}_packs", ".whole", f"{operand.name}_carrier", "PACKS") for operand in element_inputs if geometry.packs]
    scalars = [(f"{operand.name}_scalars", "", operand.dtype.c_name, "SCALARS") for operand in element_inputs if geometry.scalars]
    narrowest = geometry.width * min(operand.dtype.itemsize for operand in element_inputs)
    copies_packs = target.ptx >= 80 and geometry.packs and narrowest >= 4 and not geometry.repeating
%>\
#define HELD_TILES ${geometry.held_tiles}

typedef struct {
% for field, _, carrier, count in packs + scalars:
    ${carrier} ${field}[${count}][${geometry.group_size}];
% endfor
} held_tile;

% if copies_packs:
// These pass through no registers, so a compiler that is short of them cannot make one wait for another.
FUNCTION void copy_packs(LOCAL held_tile* held, row_span row, row_index number)
{
% for operand in element_inputs:
<% name = operand.name %>\
    <%unrolled:each variable="p" count="${geometry.packs}">
        LOCAL ${name}_carrier* place = &held->${name}_packs[p][LOCAL_ID];
        GLOBAL const ${operand.dtype.c_name}* source = ${name}_pack_place(row, number, p);
        if (reads_pack(row, number, p)) ptx_copy_${geometry.width * operand.dtype.itemsize}_to_local(place, source);
    </%unrolled:each>
% endfor
}

// A store between two copies would hold up the second.
FUNCTION void pad_packs(LOCAL held_tile* held, row_span row, row_index number)
{
% for name in (operand.name for operand in element_inputs):
    <%unrolled:each variable="p" count="${geometry.packs}">
        if (!reads_pack(row, number, p)) held->${name}_packs[p][LOCAL_ID] = ${name}_padding();
    </%unrolled:each>
% endfor
}

% endif
FUNCTION void hold_tiles(LOCAL held_tile* held, row_span row, row_index first, int tiles)
{
    stored_tile stored[HELD_TILES];
    <%unrolled:each variable="n" count="${geometry.held_tiles}">
        ${"copy_packs(held + n, row, first + n)" if copies_packs else "fetch_packs(stored + n, row, first + n, false)"};
        fetch_scalars(stored + n, row, first + n);
    </%unrolled:each>
    <%unrolled:each variable="n" count="${geometry.held_tiles}">
% if copies_packs:
        pad_packs(held + n, row, first + n);
% endif
% for field, whole, _, count in scalars if copies_packs else packs + scalars:
        UNROLL for (int i = 0; i < ${count}; i++) held[n].${field}[i][LOCAL_ID] = stored[n].${field}[i]${whole};
% endfor
    </%unrolled:each>
% if copies_packs:
    ptx_wait_for_copies();
% endif
}

FUNCTION void take_tile(element* at, LOCAL const held_tile* held, row_span row, row_index number)
{
    stored_tile stored;
% for field, whole, _, count in packs + scalars:
    UNROLL for (int i = 0; i < ${count}; i++) stored.${field}[i]${whole} = held->${field}[i][LOCAL_ID];
% endfor
    unpack_tile(at, &stored, row, number);
    adjust_tile(at, row, number);
}
