## What a lane leaves at the head of a segment for its next sweep, and keeps of each value.
typedef summary lane_summary;

typedef union {
    real maximum;             // Of the segment that starts here,
    real sums[SUM_COUNT];     // then those of the one that ends here,
    lane_summary summarized;  // and last that one's summary.
} note;

FUNCTION void note_statistic(LOCAL note* n, statistic s)
{
    UNROLL for (int j = 0; j < SUM_COUNT; j++) n->sums[j] = s.sums[j];
}

FUNCTION statistic noted_statistic(LOCAL const note* n, real maximum)
{
    statistic s = empty_statistic(maximum);
    UNROLL for (int j = 0; j < SUM_COUNT; j++) s.sums[j] = n->sums[j];
    return s;
}

FUNCTION real to_keep(element e, real term, real maximum, constants c) { return term; }

// For a segment of which this lane has a part, with that maximum.
FUNCTION lane_summary summary_for_lane(statistic s, real lane_max, constants c)
{
    return summarize(s, term_scale_for(lane_max, s, c), c);
}

FUNCTION lane_summary summary_of_whole(LOCAL const note* n, constants c)
{
    return summarize(noted_statistic(n, NAN), 1, c);
}

#define result_from_kept result
