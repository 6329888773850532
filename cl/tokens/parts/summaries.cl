## A block's summary is all that most blocks are ever asked for. A weight is e^((x - maximum) / temperature).
typedef struct {
    scalar maximum;  // It is +inf where the block holds a NaN.
    scalar weight;   // The sum of its tokens', against that maximum.
} summary;

// A temperature of 0, or a bad one, counts as 1 here. The operation sees to what it means.
FUNCTION constants with_row_temperature(constants c, arrays a)
{
% if "temperature" in named:
    const scalar given = OPTION_temperature(a, c);
    c.temperature = given > 0 && given < INFINITY ? given : 1;
% endif
    return with_temperature(c);
}

FUNCTION real weights_of(real x, scalar maximum, constants c)
{
    return exp_weight(gap(x, (real)(maximum), c), gap_scale(c));
}

FUNCTION scalar weight_of(scalar x, scalar maximum, constants c)
{
    return ONE(weights_of((real)(x), maximum, c));
}

## Reduces a `real`'s components by halves.
<%def name="across_components(name, type, combined)">\
FUNCTION ${type} ${name}(${"real" if type == "scalar" else "flag"} whole)
{
<% width, wider, element = int(vector or 1), "whole", scalar if type == "scalar" else "long" if scalar == "double" else "int" %>\
% while width > 1:
<% width //= 2 %>\
    const ${element}${width if width > 1 else ""} by${width} = ${combined.format(wider + ".lo", wider + ".hi")};
<% wider = f"by{width}" %>\
% endwhile
    return (${type})${wider};
}
</%def>\
${across_components("largest_in", "scalar", "{0} > {1} ? {0} : {1}")}
${across_components("sum_in", "scalar", "{0} + {1}")}
% if vector:
${across_components("bits_in", "uint", "{0} | {1}")}
% endif
FUNCTION summary summary_of(scalar maximum, scalar weight)
{
    summary s;
    s.maximum = weight == weight ? maximum : INFINITY;
    s.weight = weight;
    return s;
}

// Against a finite maximum, -inf has a weight of 0.
FUNCTION scalar finite_below(scalar maximum)
{
    return maximum > ONE(LOWEST) ? maximum : ONE(LOWEST);
}

// Of what this lane holds of a block.
FUNCTION summary own_summary(arrays a, constants c, int block)
{
    real x[STEPS], maxima = -INFINITY, weights = 0;
    load_block(x, a, c, block);
    EACH_STEP(i) maxima = larger(maxima, x[i]);
    const scalar maximum = largest_in(maxima);
    EACH_STEP(i) weights += weights_of(x[i], finite_below(maximum), c);
    return summary_of(maximum, sum_in(weights));
}

// A row's summaries stay in local memory, unless a launch of their own has left them in scratch memory.
typedef ${"GLOBAL" if scratch else "LOCAL"} summary* summaries;

// Summarizes a block for each team, from `first` on. The whole group must call it, and a barrier must part two calls.
FUNCTION void summarize_blocks(summaries blocks, int first, arrays a, constants c, LOCAL summary* of_lane)
{
% if geometry.lanes == 1:
    if (first + TEAM < block_count(a)) blocks[first + TEAM] = own_summary(a, c, first + TEAM);
% elif geometry.lanes <= target.wave:
    const int block = min(first + TEAM, block_count(a) - 1);
    real x[STEPS], maximum = -INFINITY, weight = 0;
    load_block(x, a, c, block);
    EACH_STEP(i) maximum = larger(maximum, x[i]);
    UNROLL for (int mask = 1; mask < TEAM_SIZE; mask *= 2) maximum = larger(maximum, SHUFFLE_XOR(${scalar}, maximum, mask));
    EACH_STEP(i) weight += weights_of(x[i], finite_below(maximum), c);
    UNROLL for (int mask = 1; mask < TEAM_SIZE; mask *= 2) weight += SHUFFLE_XOR(${scalar}, weight, mask);
    if (LANE % TEAM_SIZE == 0 && block == first + TEAM) blocks[block] = summary_of(maximum, weight);
% else:
    if (first + TEAM < block_count(a)) of_lane[LANE] = own_summary(a, c, first + TEAM);
    SYNC();
    if (LANE < TEAMS && first + LANE < block_count(a)) {
        LOCAL const summary* team = of_lane + LANE * TEAM_SIZE;
        scalar maximum = -INFINITY, weight = 0;
        UNROLL for (int i = 0; i < TEAM_SIZE; i++) maximum = larger(maximum, team[i].maximum);
        UNROLL for (int i = 0; i < TEAM_SIZE; i++) weight += team[i].weight * weight_of(team[i].maximum, finite_below(maximum), c);
        blocks[first + LANE] = summary_of(maximum, weight);
    }
% endif
}
