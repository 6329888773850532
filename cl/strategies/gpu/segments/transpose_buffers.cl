## A lane works on a stretch of VALUES consecutive columns, but memory is fast only where neighbouring lanes
## access neighbouring accesses. So inputs and results change hands in buffers in local memory, one for each lane.
## `row` points at the first lane's stretch.
<%include file="/strategies/gpu/parts/packs.cl"/>

// An access is a pack, or a single value. For the access `p` that this lane moves: how many columns it lies
// after the lane's first, and its place in a buffer. LANES and ACCESSES are powers of two.
#define ACCESSES (VALUES / WIDTH)
#define ACCESS_STEP(p) ((p) * LANES * WIDTH)
#define ACCESS_BUFFER(p) (LANE / ACCESSES + (p) * LANES / ACCESSES)
#define ACCESS_PLACE(p) (LANE % ACCESSES + (p) * LANES % ACCESSES)

typedef union __attribute__((aligned(16))) {
    struct {
% for operand in element_inputs:
        ${operand.name + "_pack" if geometry.packs else operand.dtype.c_name} ${operand.name}[ACCESSES];
% endfor
    } inputs;
    note notes[VALUES];
    real results[VALUES];
    char padded[VALUES * sizeof(note) + 16];  // Puts neighbouring lanes on different banks.
} transpose_buffer;

FUNCTION void prefetch_stretch(arrays row)
{
    if (LANE * VALUES >= row.length) return;
% for name in (operand.name for operand in element_inputs):
    PREFETCH(row.${name} + ${name}_column(row, LANE * VALUES), 0);
% endfor
}

// A barrier must follow.
FUNCTION void buffer_inputs(arrays row, LOCAL transpose_buffer* buffers)
{
    const int length = (int)fewer(row.length, LANES * VALUES), in_accesses = length & -WIDTH;
    const arrays own = between(row, LANE * WIDTH, row.length);
% for operand in element_inputs:
<% name, carrier = operand.name, f"{operand.name}_carrier" if geometry.packs else operand.dtype.c_name %>\
    ${carrier} ${name}_loaded[ACCESSES];
    UNROLL for (int p = 0; p < ACCESSES; p++) {
        ${carrier} loaded = ZERO(${carrier});
        if (ACCESS_STEP(p) < in_accesses - LANE * WIDTH)
            loaded = *(GLOBAL const ${carrier}*)(own.${name} + ${name}_column(own, ACCESS_STEP(p)));
        ${name}_loaded[p] = loaded;
    }
% endfor
% for name in (operand.name for operand in element_inputs):
    UNROLL for (int p = 0; p < ACCESSES; p++)
        buffers[ACCESS_BUFFER(p)].inputs.${name}[ACCESS_PLACE(p)]${".whole" if geometry.packs else ""} = ${name}_loaded[p];
% if geometry.packs:

    // The lane that left zeros for the ragged end of the row fills it in.
    if (LANE == in_accesses / WIDTH % LANES) {
        NO_UNROLL for (uint i = in_accesses; i < length; i++)
            buffers[i / VALUES].inputs.${name}[i % VALUES / WIDTH].at[i % WIDTH] = row.${name}[i];
    }
% endif
% endfor
}

FUNCTION void take_inputs(element* at, LOCAL const transpose_buffer* own)
{
    UNROLL for (int p = 0; p < ACCESSES; p++) {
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

% if not out.per_row:
FUNCTION void store_scalars(LOCAL const transpose_buffer* buffers, arrays row, uint begin, uint end)
{
    NO_UNROLL for (uint i = begin + LANE; i < end; i += LANES)
        store_out_scalar(row.out + out_column(row, i), buffers[i / VALUES].results[i % VALUES]);
}

// Writes the columns from `begin` to `end`. A barrier must come before.
FUNCTION void store_results(LOCAL const transpose_buffer* buffers, arrays row, uint begin, uint end)
{
% if geometry.packs:
    const uint first = min((begin + WIDTH - 1) & -WIDTH, end), last = max(end & -WIDTH, first);
    GLOBAL ${out.dtype.c_name}* own = row.out + LANE * WIDTH;
    UNROLL for (int p = 0; p < PACKS; p++) {
        const uint column = LANE * WIDTH + ACCESS_STEP(p);
        real values[WIDTH];
        UNROLL for (int i = 0; i < WIDTH; i++) values[i] = buffers[ACCESS_BUFFER(p)].results[ACCESS_PLACE(p) * WIDTH + i];
        if (column >= first && column < last) store_out_pack(own + ACCESS_STEP(p), values);
    }
    store_scalars(buffers, row, begin, first);
    store_scalars(buffers, row, last, end);
% else:
    store_scalars(buffers, row, begin, end);
% endif
}
% endif
