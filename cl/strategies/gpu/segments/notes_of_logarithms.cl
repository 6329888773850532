## As notes_of_sums.cl, for results that are logarithms. Those need a segment's maximum beside its sum, but with notes of
## two numbers only half as many groups could run. So a result is split: the lane keeps the part that follows from its
## maximum, and the note has the part that follows from the sum. That suits only an operation whose result moves one for one
## with a logit: a segment's with its maximum, as in logsumexp, or an element's with its own, as in log_softmax.
typedef real lane_summary;

typedef union {
    real maximum, sum;
    lane_summary summarized;
} note;

FUNCTION statistic noted_statistic(LOCAL const note* n, real maximum)
{
    return unabridged(maximum, n->sum);
}

% if out.per_row:
FUNCTION void note_statistic(LOCAL note* n, statistic s) { n->sum = abridged(s); }

FUNCTION real to_keep(element e, real term, real maximum, constants c) { return as_logit(maximum, c); }

FUNCTION lane_summary summary_for_lane(statistic s, real lane_max, constants c) { return summarize(s, 1, c).out; }
% else:
// A +inf makes the whole segment NaN.
FUNCTION void note_statistic(LOCAL note* n, statistic s) { n->sum = abridged(s) + 0 * s.maximum; }

FUNCTION real to_keep(element e, real term, real maximum, constants c) { return gap(e.x, maximum, c); }

// The result at the lane's maximum. The two parts have one sign, so their sum cancels no digits.
FUNCTION lane_summary summary_for_lane(statistic s, real lane_max, constants c)
{
    const element top = {lane_max};
    return result(top, NAN, summarize(s, 1, c), c);
}

FUNCTION real result_from_kept(element e, real kept, lane_summary s, constants c) { return kept * gap_scale(c) + s; }
% endif

// The maximum is gone from the note, so it counts as 0. What the lane has kept makes up for that.
FUNCTION lane_summary summary_of_whole(LOCAL const note* n, constants c)
{
    return summary_for_lane(noted_statistic(n, 0), 0, c);
}
