## Merges the statistics of a row's lanes.
<%
    # A team is the lanes that reach each other by shuffle. Across rows, neighbours work on other rows.
    team = 1 if geometry.across else min(geometry.lanes, target.wave)
%>\
#define TEAM ${team}
#define TEAMS (LANES / TEAM)

typedef struct {
    statistic of_team[TEAMS][ROWS_PER_GROUP];
} local_memory;

// Merges among each `count` neighbouring lanes of a team.
FUNCTION statistic merge_by_shuffle(statistic s, const int count, constants c)
{
% if team > 1:
    if (HAS_PEAK) {
        real peak = s.peak;
        UNROLL for (int mask = 1; mask < count; mask *= 2)
            peak = larger(peak, SHUFFLE_XOR(${scalar}, peak, mask));
        s = rebase(s, peak, c);
    }
    UNROLL for (int mask = 1; mask < count; mask *= 2) {
        statistic other = s;
        UNROLL for (int i = 0; i < SUM_COUNT; i++) other.sums[i] = SHUFFLE_XOR(${scalar}, s.sums[i], mask);
        s = add(s, other);
    }
% endif
    return s;
}

// Gives every lane the statistic of its row. The whole group must call it, and only once.
FUNCTION statistic merge_lanes(statistic s, constants c, LOCAL local_memory* shared)
{
    s = merge_by_shuffle(s, TEAM, c);
% if geometry.lanes > team:
    const int lane = LANE, row = ROW_IN_GROUP;
    if (lane % TEAM == 0) shared->of_team[lane / TEAM][row] = s;
    BARRIER();

    // Halve the statistics in local memory until one team can take them all.
    for (int left = TEAMS / 2; left >= TEAM; left /= 2) {
        if (lane < left)
            shared->of_team[lane][row] = merge(shared->of_team[lane][row], shared->of_team[lane + left][row], c);
        BARRIER();
    }
    const int left = TEAMS < TEAM ? TEAMS : TEAM;
    s = merge_by_shuffle(shared->of_team[lane % left][row], left, c);
% endif
    return s;
}
