## A row's logits, after the cap, the bias and the masks. They come in blocks, each of which a team of lanes holds in
## STEPS `real`s a lane. On a CPU, one work-item is the team and the whole group.
#define BLOCK ${draws.BLOCK}
#define LANES ${geometry.group_size}
#define LANE ((int)LOCAL_ID)
#define TEAM_SIZE ${geometry.lanes}
#define TEAMS (LANES / TEAM_SIZE)
#define TEAM (LANE / TEAM_SIZE)
#define STEPS (BLOCK / TEAM_SIZE / ${vector or 1})
#define EACH_STEP(i) ${"UNROLL" if geometry.lanes > 2 else "NO_UNROLL"} for (int i = 0; i < STEPS; i++)
#define SYNC() ${"BARRIER()" * (geometry.group_size > 1)}
#define GLOBAL_SYNC() ${"GLOBAL_BARRIER()" * (geometry.group_size > 1)}

// Where a row needs only one number, a CPU computes it in every component, and takes the first.
#define ONE(value) (value)${".s0" * bool(vector)}
% for operand in operands:
#define READ_${operand.name}(place) ONE(DECODE_${operand.name}((${operand.vector_type(vector)})(*(place))))
#define WRITE_${operand.name}(place, value) (*(place) = ONE(ENCODE_${operand.name}((real)(value))))
% endfor

// An option is one number for the call, or one for each row.
% for name in (each.name for each in (*operation.inputs, *operation.parameters)):
% if name in named and named[name].per_row:
#define OPTION_${name}(a, c) ${f"READ_{name}((a).{name})" if named[name] in operands else f"((index)*(a).{name})"}
% elif name not in named:
#define OPTION_${name}(a, c) (${"a" if name in integers else "c"}).${name}
% endif
% endfor
% if operation.has("logit_softcap"):

<%include file="/activations/parts/near_one.cl"/>
<%include file="/activations/parts/tangent.cl"/>

// Logits far past the cap round to a few values. Found by their distance from it, they tie alike on every device.
FUNCTION real capped(real x, scalar cap)
{
    const real doubled = 2 * quotient(x, (real)(cap)), decay = exp_full(-fabs(doubled));
    const real far = copysign(cap - quotient(2 * decay * cap, 1 + decay), x);
    return fabs(x) < cap ? cap * tanh_of_half(doubled) : fabs(x) < INFINITY ? far : x;
}
% endif

// A token must have the same bits wherever it is read, so every read goes through this.
FUNCTION real logit_of(element e, flag allowed, constants c)
{
% if operation.has("logit_softcap"):
    e.x = capped(e.x, c.logit_softcap);
% endif
% if "logit_bias" in named:
    e.x += e.logit_bias;
% endif
    return allowed ? adjusted(e, c).x : (real)(-INFINITY);
}

// Bit 0 is this column's, and those of the rest of its word follow.
FUNCTION uint allowed_from(arrays a, int column)
{
% if "bitmask" in named:
    return column / 32 < a.bitmask_count ? (uint)a.bitmask[column / 32 * a.bitmask_stride] >> column % 32 : 0;
% else:
    return ~0u;
% endif
}

FUNCTION scalar logit_at(arrays a, constants c, int column)
{
    element e;
% for name in (operand.name for operand in element_inputs):
    e.${name} = READ_${name}(a.${name} + ${name}_column(a, column));
% endfor
    return ONE(logit_of(e, -(flag)(allowed_from(a, column) & 1), c));
}

FUNCTION int block_count(arrays a)
{
    return (int)((a.length + BLOCK - 1) / BLOCK);
}

<%include file="${'cpu' if target.cpu else 'gpu'}/transfers.cl"/>
