## How a GPU's team moves a block. A lane has the same columns whether or not they can come in packs, so a row's sums do
## not depend on where it lies.
<%include file="/strategies/gpu/parts/packs.cl"/>
#define EACH_UNIT(unit, total) const index unit = GROUP_ID;

FUNCTION flag columns_at(int block, int i)
{
    return block * BLOCK + LANE % TEAM_SIZE * WIDTH + (i / WIDTH * TEAM_SIZE * WIDTH + i % WIDTH);
}

// An index that is not a constant would put the values in memory, so this chooses among them by halves.
FUNCTION real value_at(const real* x, int i)
{
<% steps = draws.BLOCK // geometry.lanes %>\
% if geometry.lanes > 2:
    real ${", ".join(f"x{i} = x[{i}]" for i in range(steps))};
% while steps > 1:
<% steps //= 2 %>\
% for low in range(steps):
    x${low} = i & ${steps} ? x${low + steps} : x${low};
% endfor
% endwhile
    return x0;
% else:
    return x[i];
% endif
}

// A bit for each of up to 32 values.
FUNCTION uint steps_between(const real* x, real least, real most)
{
    uint bits = 0;
    UNROLL for (int i = 0; i < STEPS && i < 32; i++) bits |= x[i] < least || x[i] > most ? 0 : 1u << i;
    return bits;
}

#define IS_WHOLE(a, block) (block < a.length / BLOCK)
#define IN_PACKS(name, a, block) (IS_WHOLE(a, block) && name##_column(a, 1) == 1 && (size_t)a.name % sizeof(name##_carrier) == 0)

// Past the row's end, the logits are -inf.
FUNCTION void load_block(real* x, arrays a, constants c, int block)
{
    element e[STEPS];
% for name in (operand.name for operand in element_inputs):
% if geometry.packs:
    if (IN_PACKS(${name}, a, block)) {
        UNROLL for (int i = 0; i < STEPS; i += WIDTH) {
            ${name}_pack pack;
            pack.whole = *(GLOBAL const ${name}_carrier*)(a.${name} + columns_at(block, i));
            UNROLL for (int j = 0; j < WIDTH; j++) e[i + j].${name} = unpack_${name}(pack, j);
        }
    } else
% endif
    EACH_STEP(i) e[i].${name} = columns_at(block, i) < (int)a.length ? READ_${name}(a.${name} + ${name}_column(a, columns_at(block, i))) : 0;
% endfor
    EACH_STEP(i) x[i] = logit_of(e[i], allowed_from(a, columns_at(block, i - i % WIDTH)) >> i % WIDTH & 1, c);
    if (!IS_WHOLE(a, block)) EACH_STEP(i) x[i] = columns_at(block, i) < (int)a.length ? x[i] : -INFINITY;
}
% if element_outputs:

FUNCTION void store_block(arrays a, int block, real* values)
{
% if geometry.packs:
    if (IN_PACKS(out, a, block)) {
        UNROLL for (int i = 0; i < STEPS; i += WIDTH) store_out_pack(a.out + columns_at(block, i), values + i);
        return;
    }
% endif
    EACH_STEP(i) if (columns_at(block, i) < a.length) store_out_scalar(a.out + out_column(a, columns_at(block, i)), values[i]);
}
% endif
