## How a CPU's work-item moves a block: in vectors, which it fills one by one where their values are not adjacent.
<%include file="/strategies/cpu/parts/vectors.cl"/>
#define EACH_UNIT(unit, total) for (index unit = SHARE_BEGIN(total); unit < SHARE_END(total); unit++)
#define COMPONENT_NUMBERS ((flag)(${", ".join(map(str, range(geometry.width)))}))

FUNCTION flag columns_at(int block, int i)
{
    return block * BLOCK + i * WIDTH + COMPONENT_NUMBERS;
}

// Past the row's end, the logits are -inf.
FUNCTION real load_step(arrays a, constants c, int first, int count)
{
    element e;
% for name in (operand.name for operand in element_inputs):
    if (${name}_column(a, 1) == 1) {
        e.${name} = load_adjacent_${name}(a.${name} + first, count);
    } else {
        components_${name} apart;
        NO_UNROLL for (int i = 0; i < WIDTH; i++) apart.at[i] = i < count ? a.${name}[${name}_column(a, first + i)] : 0;
        e.${name} = DECODE_${name}(apart.whole);
    }
% endfor
    const uint allowed = allowed_from(a, first) & ((1u << count) - 1);
    return logit_of(e, ((flag)(allowed) & (flag)(1) << COMPONENT_NUMBERS) != 0, c);
}

// A kernel loads blocks in many places, and would take longer to build with a copy of this in each.
static __attribute__((noinline)) void load_slowly(real* x, arrays a, constants c, int block)
{
    NO_UNROLL for (int i = 0; i < STEPS; i++) {
        const int first = block * BLOCK + i * WIDTH, count = (int)fewer(a.length - first, WIDTH);
        x[i] = count == WIDTH ? load_step(a, c, first, WIDTH) : count > 0 ? load_step(a, c, first, count) : (real)(-INFINITY);
    }
}

FUNCTION void load_block(real* x, arrays a, constants c, int block)
{
% if geometry.contiguous:
    if (block < a.length / BLOCK) EACH_STEP(i) x[i] = load_step(a, c, block * BLOCK + i * WIDTH, WIDTH);
    else
% endif
    load_slowly(x, a, c, block);
}
% if element_outputs:

FUNCTION void store_block(arrays a, int block, real* values)
{
    for (int i = 0, first = block * BLOCK; i < STEPS && first < a.length; i++, first += WIDTH) {
        const int count = (int)fewer(a.length - first, WIDTH);
        if (out_column(a, 1) == 1) {
            store_adjacent_out(a.out + first, count, values[i]);
        } else {
            components_out apart;
            apart.whole = ENCODE_out(values[i]);
            for (int j = 0; j < count; j++) a.out[out_column(a, first + j)] = apart.at[j];
        }
    }
}
% endif
