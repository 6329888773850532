## A tile is what one lane holds of a row at a time, in registers: PACKS aligned runs of WIDTH values, each
## moved by one instruction, and SINGLES values moved one by one. The singles are what packs cannot cover:
## the ragged ends of a row, or all of a strided one. Lanes interleave, so a wave's accesses are adjacent.
<%!
    CARRIERS = {4: "uint", 8: "uint2", 16: "uint4"}
    STORED_MINUS_INFINITY = {"float16": "0xfc00", "bfloat16": "0xff80"}
%>\
#define WIDTH ${geometry.width}
#define PACKS ${geometry.packs}
#define SINGLES ${geometry.singles}
#define VALUES (PACKS * WIDTH + SINGLES)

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

% for operand in element_operands:
<% size = geometry.width * operand.dtype.itemsize %>\
typedef ${CARRIERS[size]} ${operand.name}_carrier;
typedef union {
    ${operand.name}_carrier whole;
    uint words[${size // 4}];
    ${operand.dtype.c_name} at[WIDTH];
} ${operand.name}_pack;

FUNCTION real unpack_${operand.name}(${operand.name}_pack pack, int i)
{
% if operand.dtype.name == "bfloat16":
    // The upper half of a word is in place already, which compilers do not see.
    if (i % 2) return as_float(pack.words[i / 2] & 0xffff0000u);
% endif
    return DECODE_${operand.name}(pack.at[i]);
}

% endfor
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

FUNCTION void find_terms(tile* t, real peak, constants c)
{
    UNROLL for (int i = 0; i < VALUES; i++) t->term[i] = term_of(t->at[i], peak, c);
}

// The statistic of a tile, against the tile's own peak. Leaves the terms in the tile.
FUNCTION statistic fold_tile(tile* t, constants c)
{
    real peak = LOWEST;
    UNROLL for (int i = 0; i < VALUES; i++) peak = larger(peak, peak_candidate(t->at[i]));
    find_terms(t, peak, c);

    // In runs of eight: one long sum would lose every small term that follows a large one.
    statistic total = empty_statistic(peak), run = total;
    UNROLL for (int i = 0; i < VALUES; i++) {
        run = fold(run, t->at[i], t->term[i]);
        if (i % 8 == 7 || i == VALUES - 1) {
            total = add(total, run);
            run = empty_statistic(peak);
        }
    }
    return total;
}

FUNCTION void store_single(GLOBAL ${out.dtype.c_name}* place, real value)
{
% if accumulate:
    value += DECODE_out(*place);
% endif
    *place = ENCODE(value);
}

% if not out.per_row:
% if geometry.packs:
FUNCTION void store_pack(GLOBAL out_carrier* place, real* values)
{
    out_pack pack;
% if accumulate:
    pack.whole = *place;
    UNROLL for (int i = 0; i < WIDTH; i++) values[i] += unpack_out(pack, i);
% endif
% if out.dtype.is_16_bit_float and target.ptx >= 80:
    UNROLL for (int i = 0; i < WIDTH; i += 2)
        pack.words[i / 2] = ptx_to_${out.dtype.name}_pair(values[i], values[i + 1]);
% else:
    UNROLL for (int i = 0; i < WIDTH; i++) pack.at[i] = ENCODE(values[i]);
% endif
    STORE_STREAMING(${CARRIERS[geometry.width * out.dtype.itemsize]}, place, pack.whole);
}

% endif
FUNCTION void store_tile(const tile* t, row_span row, index number, summary s, constants c)
{
    real results[VALUES];
    UNROLL for (int i = 0; i < VALUES; i++) results[i] = result(t->at[i], t->term[i], s, c);
% if geometry.packs:
    UNROLL for (int p = 0; p < PACKS; p++) {
        if (has_pack(row, number, p))
            store_pack((GLOBAL out_carrier*)(row.start.out + pack_column(row, number, p)), results + p * WIDTH);
    }
% endif
    UNROLL for (int i = 0; i < SINGLES; i++) {
        const index place = out_column(row.start, single_column(row, number, i));
        if (has_single(row, number, i)) store_single(row.start.out + place, results[PACKS * WIDTH + i]);
    }
}
% endif
