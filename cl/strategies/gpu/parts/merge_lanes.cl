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

typedef struct {
    statistic of_subgroup[DEPTH][SUBGROUPS][${"ROWS_PER_GROUP" if geometry.lanes > subgroup_lanes else 1}];
} merge_memory;

% if target.subgroups and fills_group and not operation.statistic.is_compensated:
<%include file="merge_by_reduction.cl"/>
% else:
// Merges among each `count` neighbouring lanes of a subgroup.
FUNCTION statistic merge_by_shuffle(statistic s, const int count, constants c)
{
% if subgroup_lanes > 1:
    if (HAS_MAX) {
        real maximum = s.maximum;
        UNROLL for (int mask = SPACING; mask < count * SPACING; mask *= 2)
            maximum = larger(maximum, SHUFFLE_XOR(${scalar}, maximum, mask));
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

// Gives every lane the statistics of its rows. The whole group must call it, and a barrier must part two calls.
FUNCTION void merge_lanes(statistic* whole, const statistic* own, const constants* c, LOCAL merge_memory* shared)
{
    EACH_ROW(r) whole[r] = merge_by_shuffle(own[r], SUBGROUP_LANES, c[r]);
% if geometry.lanes > subgroup_lanes:
    const int lane = LANE, row = ROW_IN_GROUP;
    if (lane % SUBGROUP_LANES == 0) EACH_ROW(r) shared->of_subgroup[r][lane / SUBGROUP_LANES][row] = whole[r];
    BARRIER();

    // Halve the statistics in local memory until one subgroup can take them all.
    for (int left = SUBGROUPS / 2; left >= SUBGROUP_LANES; left /= 2) {
        if (lane < left) EACH_ROW(r) {
            const statistic low = shared->of_subgroup[r][lane][row], high = shared->of_subgroup[r][lane + left][row];
            shared->of_subgroup[r][lane][row] = merge(low, high, c[r]);
        }
        BARRIER();
    }
    const int left = SUBGROUPS < SUBGROUP_LANES ? SUBGROUPS : SUBGROUP_LANES;
    EACH_ROW(r) whole[r] = merge_by_shuffle(shared->of_subgroup[r][lane % left][row], left, c[r]);
% endif
}
% endif
