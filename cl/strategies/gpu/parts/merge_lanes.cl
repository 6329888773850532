## Merges the statistics of a row's lanes.
<%
    spacing = geometry.group_size // geometry.lanes if geometry.across else 1
    subgroup_lanes = max(min(geometry.lanes, target.wave // spacing), 1)
    fills_group = geometry.lanes == geometry.group_size > subgroup_lanes
%>\
// So many of a row's lanes share a subgroup, and reach each other by shuffle. Across rows, they are SPACING work-items apart.
#define SPACING ${spacing}
#define SUBGROUP_LANES ${subgroup_lanes}
#define SUBGROUPS (LANES / SUBGROUP_LANES)
#define SLOT(number) (${"(number) * ROWS_PER_GROUP + ROW_IN_GROUP" if geometry.across else "ROW_IN_GROUP * SUBGROUPS + (number)"})

typedef struct {
    statistic of_subgroup[DEPTH][${"SUBGROUPS * ROWS_PER_GROUP" if geometry.lanes > subgroup_lanes else 1}];
} merge_memory;

% if target.subgroups and fills_group and not operation.statistic.is_compensated:
<%include file="merge_by_reduction.cl"/>
% else:
// Merges among each `count` neighbouring lanes of a subgroup.
FUNCTION statistic merge_by_shuffle(statistic s, const int count, constants c)
{
% if subgroup_lanes > 1:
    if (HAS_MAX) {
        peak maximum = s.maximum;
% for part in peak_parts:
        UNROLL for (int mask = SPACING; mask < count * SPACING; mask *= 2)
            maximum${part} = larger(maximum${part}, SHUFFLE_XOR(${scalar}, maximum${part}, mask));
% endfor
        s = rebase(s, maximum, c);
    }
    UNROLL for (int mask = SPACING; mask < count * SPACING; mask *= 2) {
        statistic other = s;
        UNROLL for (int i = 0; i < SUM_COUNT; i++) other.sums[i] = SHUFFLE_XOR(${scalar}, s.sums[i], mask);
        s = add(s, other);
    }
% endif
    return s;
}

## Merges `count` of row `r`'s statistics in local memory, which lie `step` apart, into `whole[r]`.
<%def name="merge_slots(first, step, count)">\
        statistic ${", ".join(f"s{i} = shared->of_subgroup[r][SLOT({first} + {i * step})]" for i in range(count))};
% if count > 1:
        peak maximum = s0.maximum;
% for i in range(1, count):
        maximum = higher(maximum, s${i}.maximum);
% endfor
% for i in range(count):
        s${i} = rebase(s${i}, maximum, c[r]);
% endfor
% endif
% while count > 1:
<% count //= 2 %>\
% for i in range(count):
        s${i} = add(s${i}, s${i + count});
% endfor
% endwhile
        whole[r] = s0;\
</%def>\
// Gives every lane the statistics of its rows. The whole group must call it, and a barrier must part two calls.
FUNCTION void merge_lanes(statistic* whole, const statistic* own, const constants* c, LOCAL merge_memory* shared)
{
    EACH_ROW(r) whole[r] = merge_by_shuffle(own[r], SUBGROUP_LANES, c[r]);
<% left = geometry.lanes // subgroup_lanes %>\
% if left > 1:
    if (LANE % SUBGROUP_LANES == 0) EACH_ROW(r) shared->of_subgroup[r][SLOT(LANE / SUBGROUP_LANES)] = whole[r];
    BARRIER();

    // Merge up to eight at a time, until each subgroup can take all that are left. Two for each lane need no such stage.
    // After one, PoCL 3.1's vectorizer gets their sum wrong.
<% most_left = subgroup_lanes * (2 if left == 2 * subgroup_lanes else 1) %>\
% while left > most_left:
<% count = min(8, left // subgroup_lanes); left //= count %>\
    if (LANE < ${left}) EACH_ROW(r) {
${merge_slots("LANE", left, count)}
        shared->of_subgroup[r][SLOT(LANE)] = whole[r];
    }
    BARRIER();
% endwhile
<% takers = min(left, subgroup_lanes) %>\
    EACH_ROW(r) {
${merge_slots(f"LANE % {takers}", takers, left // takers)}
        whole[r] = merge_by_shuffle(whole[r], ${takers}, c[r]);
    }
% endif
}
% endif
