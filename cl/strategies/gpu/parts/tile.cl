## A tile is what one lane holds of a row at a time. Its singles are what packs cannot cover: the ragged
## ends of a row, or all of a strided one. Lanes interleave, so a wave's accesses are adjacent.
<%! STORED_MINUS_INFINITY = {"float16": "0xfc00", "bfloat16": "0xff80"} %>\
<%include file="packs.cl"/>

typedef struct {
    element at[VALUES];
    real term[VALUES];
} tile;

// Columns [0, head) come before the first aligned address, and whole packs follow.
typedef struct {
    arrays start;
    index length;
    index head;
    index packs;
} row_span;

// A row past the last one is empty. Its lanes still take part in shuffles and barriers.
FUNCTION row_span open_row(arrays all, index number, constants* c)
{
    const bool exists = number < all.rows;
    row_span row;
    row.start = at_row(all, exists ? number : 0);
    row.length = exists ? all.length : 0;
% if geometry.packs and geometry.singles:
<% first = "row.start." + element_inputs[0].name %>\
    row.head = fewer(row.length, (WIDTH - (size_t)${first} / sizeof(*${first}) % WIDTH) % WIDTH);
% else:
    row.head = 0;
% endif
    row.packs = PACKS ? (u64)(row.length - row.head) / WIDTH : 0;
% for operand in row_inputs:
    c->${operand.name} = DECODE_${operand.name}(*row.start.${operand.name});
% endfor
    return row;
}

// Of `total` pieces, dealt `each` to a lane and tile, does this lane get its piece `i` of tile `number`?
FUNCTION bool is_among(int i, const int each, index total, index number)
{
    const index left = fewer(total - number * each * LANES, each * LANES);
    return i * LANES < (left < 0 ? 0 : (int)left) - LANE;
}

// Where this lane's single `i` of tile `number` lies, and whether that is within the row.
FUNCTION index single_column(row_span row, index number, int i)
{
    const index single = number * SINGLES * LANES + LANE + i * LANES;
    return PACKS && single >= row.head ? single + row.packs * WIDTH : single;
}

FUNCTION bool has_single(row_span row, index number, int i)
{
    return is_among(i, SINGLES, row.length - row.packs * WIDTH, number);
}

% if geometry.packs:
FUNCTION index pack_column(row_span row, index number, int p)
{
    return row.head + (number * PACKS * LANES + LANE) * WIDTH + p * LANES * WIDTH;
}

FUNCTION bool has_pack(row_span row, index number, int p)
{
    return is_among(p, PACKS, row.packs, number);
}

% endif
FUNCTION void load_tile(tile* t, row_span row, index number)
{
    // Every load is issued before any is decoded, so that all are in flight together.
% for operand in element_inputs:
<%
    name = operand.name
    padding = STORED_MINUS_INFINITY.get(operand.dtype.name, "-INFINITY") if operand.holds_logits else 0
%>\
% if geometry.packs:
    ${name}_pack ${name}_packs[PACKS];
    UNROLL for (int p = 0; p < PACKS; p++) {
        ${name}_pack padding;
        UNROLL for (int i = 0; i < WIDTH; i++) padding.at[i] = ${padding};
        ${name}_carrier loaded = padding.whole;
        if (has_pack(row, number, p))
            loaded = *(GLOBAL const ${name}_carrier*)(row.start.${name} + pack_column(row, number, p));
        ${name}_packs[p].whole = loaded;
    }
% endif
% if geometry.singles:
    ${operand.dtype.c_name} ${name}_singles[SINGLES];
    UNROLL for (int i = 0; i < SINGLES; i++) {
        const index place = ${name}_column(row.start, single_column(row, number, i));
        ${name}_singles[i] = has_single(row, number, i) ? row.start.${name}[place] : 0;
    }
% endif
% endfor

% for name in (operand.name for operand in element_inputs):
% if geometry.packs:
    UNROLL for (int i = 0; i < PACKS * WIDTH; i++)
        t->at[i].${name} = unpack_${name}(${name}_packs[i / WIDTH], i % WIDTH);
% endif
% if geometry.singles:
    UNROLL for (int i = 0; i < SINGLES; i++) {
        const bool inside = has_single(row, number, i);
        t->at[PACKS * WIDTH + i].${name} = inside ? DECODE_${name}(${name}_singles[i]) : PADDING_${name};
    }
% endif
% endfor
}

% if not out.per_row:
FUNCTION void store_tile(real* results, row_span row, index number)
{
% if geometry.packs:
    UNROLL for (int p = 0; p < PACKS; p++) {
        if (has_pack(row, number, p))
            store_pack(row.start.out + pack_column(row, number, p), results + p * WIDTH);
    }
% endif
    UNROLL for (int i = 0; i < SINGLES; i++) {
        const index place = out_column(row.start, single_column(row, number, i));
        if (has_single(row, number, i)) store_single(row.start.out + place, results[PACKS * WIDTH + i]);
    }
}
% endif
