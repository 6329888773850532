## Moves a lane's tile between memory and registers.
<%! PADDING_BITS = {("float16", "-INFINITY"): "0xfc00", ("bfloat16", "-INFINITY"): "0xff80"} %>\
<%namespace name="unrolled" file="unrolled.cl"/>\
<%include file="row_span.cl"/>
<%include file="tile_bounds.cl"/>

// A tile's inputs as they are stored, which for the 16-bit types is in half the registers.
typedef struct {
% for operand in element_inputs:
% if geometry.packs:
    ${operand.name}_pack ${operand.name}_packs[PACKS];
% endif
% if geometry.scalars:
    ${operand.dtype.c_name} ${operand.name}_scalars[SCALARS];
% endif
% endfor
} stored_tile;

% for operand in element_inputs:
<% name = operand.name %>\
#define STORED_PADDING_${name} ${PADDING_BITS.get((operand.dtype.name, operand.padding), operand.padding) if operand.dtype.is_float else 0}
% if geometry.packs:

FUNCTION ${name}_carrier ${name}_padding(void)
{
    ${name}_pack padding;
    UNROLL for (int i = 0; i < WIDTH; i++) APPEND_${name}(padding, i, STORED_PADDING_${name});
    return padding.whole;
}

// How many bytes the input's packs lie past aligned ones.
FUNCTION uint ${name}_skew(row_span row)
{
    return ${f"(size_t)(row.start.{name} + row.head) % 16" if geometry.skewed and name not in geometry.repeating else 0};
}

// The aligned pack in which pack `p` starts, or the `next` one.
FUNCTION ${name}_carrier fetch_${name}_pack(row_span row, row_index number, const int p, const int next, const bool is_full)
{
% if name in geometry.repeating:
    const ${operand.dtype.c_name} value = is_full || reads_pack(row, number, p) ? *${name}_pack_place(row, number, p) : 0;
    ${name}_pack repeated;
    UNROLL for (int i = 0; i < WIDTH; i++) APPEND_${name}(repeated, i, value);
    return repeated.whole;
% else:
    GLOBAL const ${name}_carrier* place =
        (GLOBAL const ${name}_carrier*)(${name}_pack_place(row, number, p) - ${name}_skew(row) / ${operand.dtype.itemsize});
    ${name}_carrier loaded = ${name}_padding();
    if (is_full || reads_pack(row, number, p)) loaded = place[next];
    return loaded;
% endif
}
% endif

% endfor
// In these two, nothing waits for a load before the next is issued, so all are in flight together.
FUNCTION void fetch_packs(stored_tile* t, row_span row, row_index number, const bool is_full)
{
% for name in (operand.name for operand in element_inputs):
    <%unrolled:each variable="p" count="${geometry.packs}">
        t->${name}_packs[p].whole = fetch_${name}_pack(row, number, p, 0, is_full);
    </%unrolled:each>
% endfor
}

FUNCTION void fetch_scalars(stored_tile* t, row_span row, row_index number)
{
% for operand in element_inputs:
<% name = operand.name %>\
    <%unrolled:each variable="i" count="${geometry.scalars}">
        GLOBAL const ${operand.dtype.c_name}* place = ${name}_scalar_place(row, number, i);
        t->${name}_scalars[i] = reads_scalar(row, number, i) ? *place : STORED_PADDING_${name};
    </%unrolled:each>
% endfor
}

% if geometry.skewed:
// The 16 bytes that start `skew` bytes into `low`, and go on in `high`.
FUNCTION void join_packs(uint* joined, uint4 low, uint4 high, uint skew)
{
    uint words[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    UNROLL for (int i = 0; i < 6; i++) words[i] = skew & 8 ? words[i + 2] : words[i];
    UNROLL for (int i = 0; i < 5; i++) words[i] = skew & 4 ? words[i + 1] : words[i];
    UNROLL for (int i = 0; i < 4; i++)
        joined[i] = WIDTH > 4 ? (uint)(((u64)words[i + 1] << 32 | words[i]) >> (skew & 2) * 8) : words[i];
}

% endif
// The rest of a skewed pack is in the next aligned one, which another lane has just brought into the cache.
FUNCTION void complete_tile(stored_tile* t, row_span row, row_index number)
{
% for name in (operand.name for operand in element_inputs if geometry.skewed):
    if (${name}_skew(row)) {
    <%unrolled:each variable="p" count="${geometry.packs}">
        ${name}_pack* pack = t->${name}_packs + p;
        join_packs(pack->words, pack->whole, fetch_${name}_pack(row, number, p, 1, false), ${name}_skew(row));
    </%unrolled:each>
    }
% endfor
}

FUNCTION void adjust_tile(element* at, row_span row, row_index number)
{
% if bounded:
    position_tile(at, row, number);
% endif
% if operation.cap and operation.shortens_rows and geometry.cuts_rows and geometry.packs:
    // Much of such a tile is padding, which a cap would leave as it is.
% if operation.has_slopes:
    UNROLL for (int i = 0; i < VALUES; i++) at[i].slope = 0;
% endif
    <%unrolled:each variable="p" count="${geometry.packs}">
        if (has_pack(row, number, p)) UNROLL for (int i = p * WIDTH; i < (p + 1) * WIDTH; i++) at[i] = adjusted(at[i], row.c[0]);
    </%unrolled:each>
    UNROLL for (int i = PACKS * WIDTH; i < VALUES; i++) at[i] = adjusted(at[i], row.c[0]);
% else:
    UNROLL for (int i = 0; i < VALUES; i++) at[i] = adjusted(at[i], row.c[i % DEPTH]);
% endif
}

FUNCTION void unpack_tile(element* at, const stored_tile* t, row_span row, row_index number)
{
% for operand in element_inputs:
<% name = operand.name %>\
% if geometry.packs:
    UNROLL for (int i = 0; i < PACKS * WIDTH; i++) at[i].${name} = unpack_${name}(t->${name}_packs[i / WIDTH], i % WIDTH);
% endif
% if geometry.scalars:
    UNROLL for (int i = 0; i < SCALARS; i++) {
        at[PACKS * WIDTH + i].${name} = DECODE_${name}(t->${name}_scalars[i]);
% if not operand.dtype.is_float:
        if (!has_scalar(row, number, i)) at[PACKS * WIDTH + i].${name} = PADDING_${name};
% endif
    }
% endif
% endfor
}

FUNCTION void load_tile(element* at, row_span row, row_index number)
{
    stored_tile stored;
% if geometry.strategy == "sweeps/gather" and geometry.width == 8 and not geometry.across:
    // A full tile needs no padding, which costs a 16-bit type about an instruction for each value.
    if ((number + 1) * PACKS * LANES <= row.packs) fetch_packs(&stored, row, number, true);
    else fetch_packs(&stored, row, number, false);
% else:
    fetch_packs(&stored, row, number, false);
% endif
    fetch_scalars(&stored, row, number);
    complete_tile(&stored, row, number);
    unpack_tile(at, &stored, row, number);
    adjust_tile(at, row, number);
}

% for output in element_outputs:
<% name = output.name %>\
FUNCTION void store_${name}_values(real* results, row_span row, row_index number)
{
    <%unrolled:each variable="p" count="${geometry.packs}">
        ${output.pointer} place = ${name}_pack_place(row, number, p);
        if (has_pack(row, number, p)) store_${name}_pack(place, results + p * WIDTH);
    </%unrolled:each>
    <%unrolled:each variable="i" count="${geometry.scalars}">
        ${output.pointer} place = ${name}_scalar_place(row, number, i);
        if (has_scalar(row, number, i)) store_${name}_scalar(place, results[PACKS * WIDTH + i]);
    </%unrolled:each>
}

% endfor
% if not out.per_row:
// What is cut off a row is cut into tiles of its own, and there are no more of those than of the whole row.
FUNCTION void fill_removed(arrays start, row_index begin, row_index count, row_index number)
{
    if (!count) return;
    real removed[VALUES];
    UNROLL for (int i = 0; i < VALUES; i++) removed[i] = REMOVED;
    start.out += out_column(start, begin);
% if operation.windowed and geometry.strategy == "registers":
    // Its one tile may hold no more than the window.
    NO_UNROLL for (; number < tile_count(count); number++) store_out_values(removed, span_of(start, count), number);
% else:
    store_out_values(removed, span_of(start, count), number);
% endif
}

FUNCTION void store_tile(real* results, row_span row, row_index number)
{
    store_out_values(results, row, number);
% if geometry.cuts_rows and not (accumulate and operation.removed == 0):
    fill_removed(row.start, row.length, row.cut_off, number);
% if operation.windowed:
    fill_removed(row.start, -row.cut_before, row.cut_before, number);
% endif
% endif
}
% endif
