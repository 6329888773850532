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

<%include file="/common/single_values.cl"/>

// A token must have the same bits wherever it is read, so every read goes through this.
FUNCTION real logit_of(element e, flag allowed, constants c)
{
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
