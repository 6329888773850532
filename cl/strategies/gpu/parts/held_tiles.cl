## Keeps consecutive tiles in local memory, as they are stored. Each work-item has places of its own there, and
## so needs no barrier. Their packs are never skewed.
<%namespace name="unrolled" file="unrolled.cl"/>\
<%
    accesses = [
        (f"{operand.name}_packs", ".whole", f"{operand.name}_carrier", "PACKS") for operand in element_inputs if geometry.packs
    ] + [
        (f"{operand.name}_scalars", "", operand.dtype.c_name, "SCALARS") for operand in element_inputs if geometry.scalars
    ]
%>\
#define HELD_TILES ${geometry.held_tiles}

typedef struct {
% for field, _, carrier, count in accesses:
    ${carrier} ${field}[${count}][${geometry.group_size}];
% endfor
} held_tile;

FUNCTION void fetch_and_hold(LOCAL held_tile* held, row_span row, row_index first, const bool are_full)
{
    stored_tile stored[HELD_TILES];
    <%unrolled:each variable="n" count="${geometry.held_tiles}">
        fetch_tile(stored + n, row, first + n, are_full);
    </%unrolled:each>
    <%unrolled:each variable="n" count="${geometry.held_tiles}">
% for field, whole, _, count in accesses:
        UNROLL for (int i = 0; i < ${count}; i++) held[n].${field}[i][LOCAL_ID] = stored[n].${field}[i]${whole};
% endfor
    </%unrolled:each>
}

FUNCTION void hold_tiles(LOCAL held_tile* held, row_span row, row_index first, int tiles)
{
    if (is_known_full(row, first + HELD_TILES - 1)) fetch_and_hold(held, row, first, true);
    else fetch_and_hold(held, row, first, false);
}

FUNCTION void take_tile(element* at, LOCAL const held_tile* held, row_span row, row_index number)
{
    stored_tile stored;
% for field, whole, _, count in accesses:
    UNROLL for (int i = 0; i < ${count}; i++) stored.${field}[i]${whole} = held->${field}[i][LOCAL_ID];
% endfor
    unpack_tile(at, &stored, row, number);
    adjust_tile(at, row, number);
}
