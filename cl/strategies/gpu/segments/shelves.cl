## A lane works on a stretch of VALUES consecutive columns, but memory is fast only where neighbouring lanes
## access neighbouring pieces. So inputs and results change hands on shelves in local memory, one for each lane.
## `row` points at the first lane's stretch.
<%include file="/strategies/gpu/parts/packs.cl"/>

// A piece is a pack, or a single value. For the piece `p` that this lane moves: how many columns it lies
// after the lane's first, and where it is shelved. LANES and PIECES are powers of two.
#define PIECES (VALUES / WIDTH)
#define PIECE_STEP(p) ((p) * LANES * WIDTH)
#define PIECE_SHELF(p) (LANE / PIECES + (p) * LANES / PIECES)
#define PIECE_PLACE(p) (LANE % PIECES + (p) * LANES % PIECES)

// What a lane leaves at the head of a segment, for its next sweep.
typedef union {
    real peak;             // Of the segment that starts here,
    real sums[SUM_COUNT];  // then of the one that ends here,
    summary summarized;    // and last that one's summary.
} note;

typedef union __attribute__((aligned(16))) {
    struct {
% for operand in element_inputs:
        ${operand.name + "_pack" if geometry.packs else operand.dtype.c_name} ${operand.name}[PIECES];
% endfor
    } inputs;
    note notes[VALUES];
    real results[VALUES];
    char padded[VALUES * sizeof(note) + 16];  // Puts neighbouring lanes on different banks.
} shelf;

FUNCTION void prefetch_stretch(arrays row)
{
    if (LANE * VALUES >= row.length) return;
% for name in (operand.name for operand in element_inputs):
    PREFETCH(row.${name} + ${name}_column(row, LANE * VALUES), 0);
% endfor
}

// A barrier must follow.
FUNCTION void shelve_inputs(arrays row, LOCAL shelf* shelves)
{
    const int length = (int)fewer(row.length, LANES * VALUES), in_pieces = length & -WIDTH;
    const arrays own = between(row, LANE * WIDTH, row.length);
% for operand in element_inputs:
<% name, carrier = operand.name, f"{operand.name}_carrier" if geometry.packs else operand.dtype.c_name %>\
    ${carrier} ${name}_loaded[PIECES];
    UNROLL for (int p = 0; p < PIECES; p++) {
        ${carrier} loaded = ZERO(${carrier});
        if (PIECE_STEP(p) < in_pieces - LANE * WIDTH)
            loaded = *(GLOBAL const ${carrier}*)(own.${name} + ${name}_column(own, PIECE_STEP(p)));
        ${name}_loaded[p] = loaded;
    }
% endfor
% for name in (operand.name for operand in element_inputs):
    UNROLL for (int p = 0; p < PIECES; p++)
        shelves[PIECE_SHELF(p)].inputs.${name}[PIECE_PLACE(p)]${".whole" if geometry.packs else ""} = ${name}_loaded[p];
% if geometry.packs:

    // The lane that left zeros for the ragged end of the row fills it in.
    if (LANE == in_pieces / WIDTH % LANES) {
        NO_UNROLL for (uint i = in_pieces; i < length; i++)
            shelves[i / VALUES].inputs.${name}[i % VALUES / WIDTH].at[i % WIDTH] = row.${name}[i];
    }
% endif
% endfor
}

FUNCTION void take_inputs(element* at, LOCAL const shelf* own)
{
    UNROLL for (int p = 0; p < PIECES; p++) {
% for name in (operand.name for operand in element_inputs):
% if geometry.packs:
        ${name}_pack ${name};
        ${name}.whole = own->inputs.${name}[p].whole;
        UNROLL for (int i = 0; i < WIDTH; i++) at[p * WIDTH + i].${name} = unpack_${name}(${name}, i);
% else:
        at[p].${name} = DECODE_${name}(own->inputs.${name}[p]);
% endif
% endfor
    }
}

FUNCTION void store_singles(LOCAL const shelf* shelves, arrays row, uint begin, uint end)
{
    NO_UNROLL for (uint i = begin + LANE; i < end; i += LANES)
        store_single(row.out + out_column(row, i), shelves[i / VALUES].results[i % VALUES]);
}

// Writes the columns from `begin` to `end`. A barrier must come before.
FUNCTION void store_results(LOCAL const shelf* shelves, arrays row, uint begin, uint end)
{
% if geometry.packs:
    const uint first = min((begin + WIDTH - 1) & -WIDTH, end), last = max(end & -WIDTH, first);
    GLOBAL ${out.dtype.c_name}* own = row.out + LANE * WIDTH;
    UNROLL for (int p = 0; p < PACKS; p++) {
        const uint column = LANE * WIDTH + PIECE_STEP(p);
        real values[WIDTH];
        UNROLL for (int i = 0; i < WIDTH; i++) values[i] = shelves[PIECE_SHELF(p)].results[PIECE_PLACE(p) * WIDTH + i];
        if (column >= first && column < last) store_pack(own + PIECE_STEP(p), values);
    }
    store_singles(shelves, row, begin, first);
    store_singles(shelves, row, last, end);
% else:
    store_singles(shelves, row, begin, end);
% endif
}
