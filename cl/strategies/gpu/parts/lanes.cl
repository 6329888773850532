## The work-items that share a row are its lanes. This places them, and reads what they share.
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
% if "block_rows" in sizes:

// A group works on a row block of neighbouring rows. This is the lane's first in a row block, or else past the last row.
FUNCTION index row_in_block(arrays all, index block)
{
% if geometry.across:
    return ROW_IN_GROUP * DEPTH < all.block_rows ? block * all.block_rows + ROW_IN_GROUP * DEPTH : all.rows;
% else:
    return block * ROWS_PER_GROUP + ROW_IN_GROUP;
% endif
}
% endif

FUNCTION constants with_row_inputs(constants c, arrays row)
{
% for name in (operand.name for operand in row_inputs):
    c.${name} = DECODE_${name}(*row.${name});
% endfor
% for name in label_values:
    c.${name} = ${name}_of(row);
% endfor
    return with_temperature(c);
}
