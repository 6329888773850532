## In place of held_tiles.cl, for 16-bit logits with a cap. A GPU has few units for exponentials and reciprocals, and
## those would set the pace if both sweeps found the cap. So what is held is each logit's `signed_share`.
<%namespace name="unrolled" file="unrolled.cl"/>\
#define HELD_TILES ${geometry.held_tiles}
#define QUADS (PACKS * WIDTH / 4)

typedef struct {
    float4 quads[QUADS][${geometry.group_size}];
% if geometry.scalars:
    float scalars[SCALARS][${geometry.group_size}];
% endif
} held_tile;

FUNCTION void hold_tile(LOCAL held_tile* held, const stored_tile* stored, row_span row, row_index number)
{
    element at[VALUES];
    unpack_tile(at, stored, row, number);
    UNROLL for (int i = 0; i < VALUES; i++) at[i].x = signed_share(at[i].x, row.c[0]);
    UNROLL for (int i = 0; i < QUADS; i++) {
        const float4 quad = {at[4 * i].x, at[4 * i + 1].x, at[4 * i + 2].x, at[4 * i + 3].x};
        held->quads[i][LOCAL_ID] = quad;
    }
% if geometry.scalars:
    UNROLL for (int i = 0; i < SCALARS; i++) held->scalars[i][LOCAL_ID] = at[4 * QUADS + i].x;
% endif
}

FUNCTION void hold_tiles(LOCAL held_tile* held, row_span row, row_index first, int tiles)
{
    stored_tile stored[HELD_TILES];
    <%unrolled:each variable="n" count="${geometry.held_tiles}">
        fetch_packs(stored + n, row, first + n, false);
        fetch_scalars(stored + n, row, first + n);
    </%unrolled:each>
    <%unrolled:each variable="n" count="${geometry.held_tiles}">
        if (n < tiles) hold_tile(held + n, stored + n, row, first + n);
    </%unrolled:each>
}

FUNCTION void take_tile(element* at, LOCAL const held_tile* held, row_span row, row_index number)
{
    UNROLL for (int i = 0; i < QUADS; i++) {
        const float4 quad = held->quads[i][LOCAL_ID];
        at[4 * i].x = quad.x, at[4 * i + 1].x = quad.y, at[4 * i + 2].x = quad.z, at[4 * i + 3].x = quad.w;
    }
% if geometry.scalars:
    UNROLL for (int i = 0; i < SCALARS; i++) at[4 * QUADS + i].x = held->scalars[i][LOCAL_ID];
% endif
    adjust_tile(at, row, number);
}
