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

// A pack that lies across rows makes its lane a lane of each of them.
#define DEPTH ${geometry.depth}
#define EACH_ROW(r) UNROLL for (int r = 0; r < DEPTH; r++)
% if "band_rows" in sizes:

// A group works on a band of neighbouring rows. This is the lane's first in a band, or else past the last row.
FUNCTION index row_in_band(arrays all, index band)
{
% if geometry.across:
    return ROW_IN_GROUP * DEPTH < all.band_rows ? band * all.band_rows + ROW_IN_GROUP * DEPTH : all.rows;
% else:
    return band * ROWS_PER_GROUP + ROW_IN_GROUP;
% endif
}
% endif
