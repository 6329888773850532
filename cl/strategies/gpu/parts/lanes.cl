## The work-items that share a row are its lanes. This places them.
#define LANES ${geometry.lanes}
#define ROWS_PER_GROUP ${geometry.group_size // geometry.lanes}

% if geometry.across:
#define LANE ((int)(LOCAL_ID / ROWS_PER_GROUP % LANES))
#define ROW_IN_GROUP ((int)(LOCAL_ID % ROWS_PER_GROUP))
% else:
#define LANE ((int)(LOCAL_ID % LANES))
#define ROW_IN_GROUP ((int)(LOCAL_ID / LANES % ROWS_PER_GROUP))
% endif
#define ROW (GROUP_ID * ROWS_PER_GROUP + ROW_IN_GROUP)
