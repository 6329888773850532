## Merges the statistics of a row's lanes.
<%
    spacing = geometry.group_size // geometry.lanes if geometry.across else 1
    team = max(min(geometry.lanes, target.wave // spacing), 1)
%>\
// A team is the lanes that reach each other by shuffle. Across rows, they are SPACING work-items apart.
#define SPACING ${spacing}
#define TEAM ${team}
#define TEAMS (LANES / TEAM)

typedef struct {
    statistic of_team[DEPTH][TEAMS][${"ROWS_PER_GROUP" if geometry.lanes > team else 1}];
} merge_memory;

// Merges among each `count` neighbouring lanes of a team.
FUNCTION statistic merge_by_shuffle(statistic s, const int count, constants c)
{
% if team > 1:
    if (HAS_PEAK) {
        real peak = s.peak;
        UNROLL for (int mask = SPACING; mask < count * SPACING; mask *= 2)
            peak = larger(peak, SHUFFLE_XOR(${scalar}, peak, mask));
        s = rebase(s, peak, c);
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
FUNCTION void merge_lanes(statistic* whole, const statistic* own, constants c, LOCAL merge_memory* shared)
{
    EACH_ROW(r) whole[r] = merge_by_shuffle(own[r], TEAM, c);
% if geometry.lanes > team:
    const int lane = LANE, row = ROW_IN_GROUP;
    if (lane % TEAM == 0) EACH_ROW(r) shared->of_team[r][lane / TEAM][row] = whole[r];
    BARRIER();

    // Halve the statistics in local memory until one team can take them all.
    for (int left = TEAMS / 2; left >= TEAM; left /= 2) {
        if (lane < left) EACH_ROW(r) {
            const statistic low = shared->of_team[r][lane][row], high = shared->of_team[r][lane + left][row];
            shared->of_team[r][lane][row] = merge(low, high, c);
        }
        BARRIER();
    }
    const int left = TEAMS < TEAM ? TEAMS : TEAM;
    EACH_ROW(r) whole[r] = merge_by_shuffle(shared->of_team[r][lane % left][row], left, c);
% endif
}
