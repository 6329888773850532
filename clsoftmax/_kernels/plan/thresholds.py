"""Every number that a plan depends on, besides the device's own limits."""

from ..._core.views import WIDEST_ACCESS

# GPUs. A lane is one of the work-items that share a row, and a word is a 32-bit register.
PACK_BYTES = WIDEST_ACCESS
MIN_RAGGED_PACKS = 16  # In shorter rows the ragged ends would cost more than narrower packs do.
MIN_SKEWED_PACKS = 32
SMALL_GROUP = 128
SMALL_GROUP_WITH_SUBGROUPS = 64  # Only a row that has its group to itself can use their reductions.
LARGEST_GROUP = 1024
LOCAL_BYTES_PER_LANE = 32
WORDS_PER_LANE = 32
PACKED_BYTES = 128  # What a lane loads across rows, or for one result a row.
SCRATCH_SHARE = 1 / 120  # Of the inputs' size.
SCRATCH_SHARE_ACROSS = 1 / 60
FREE_SCRATCH_BYTES = 64 * 1024  # A queue keeps so much anyway.
FAR_STRIDE = 2**28  # In elements. Its bytes may not fit an int.
PREFETCHING_PTX = 90  # From this compute capability on, the L2 cache has room to fetch ahead.

# GPUs, along rows in registers.
# A row gets more lanes until each has so few bytes to load: (up to this many lanes, bytes).
LOADS_PER_LANE = ((16, 32), (128, 48), (512, 64))
QUICK_FLOAT64_LANES = 32  # More take long to merge, so such a row gets half as many.
MAX_EVEN_PACKS = 128  # Longer rows share the kernels of ragged ones, which cost them little.
WORKING_WORDS = 24  # What a lane needs besides its values.
MAX_PREFETCHED_BYTES = 104 * 1024  # For each compute unit.

# GPUs, with a bias, masks or targets. A lane has more to set up, and needs more registers.
ADJUSTED_LOAD_FACTOR = 2
MAX_ADJUSTED_LANES_ALONG = 256
MAX_ADJUSTED_GROUP_ACROSS = 512
MAX_LABELLED_GROUP_ACROSS = 256
MAX_UNCUT_VALUES = 2048  # Shorter rows are read without waiting for their labels.

# GPUs with few registers. With more, Intel's compiler spills.
CRAMPED_WORDS_PER_LANE = 16  # Where a statistic has several sums.
CRAMPED_CHUNK_BYTES = 24 * 1024  # An exchange's chunk passes through registers all at once.

# GPUs, with one result a row. Nothing is stored to hide a lane's set-up behind, so lanes are few.
REDUCING_LOAD_FACTOR = 4
MAX_REDUCING_LANES = 256  # Unless the rows are so few that a second launch would cost more.
REDUCING_SLAB_GROUP = (128, 6)

# GPUs, across rows. A row block is the neighbouring rows of one group, measured along a column.
ROW_BLOCK_BYTES = 128
SECTOR_BYTES = 32  # One that two groups write costs several times as much.
UNALIGNED_ROW_BLOCK_BYTES = 512  # Its two ends split their sectors with other blocks.
MAX_16_BIT_GROUP_ACROSS = 512  # Then another group loads while this one computes.
NARROWEST_ROW_BLOCK_BYTES = 32
EXCHANGE_ROW_BLOCK_BYTES = 64
MAX_LENGTH_FOR_TWO_WORDS = 256  # Longer rows have packs of one word, and so more lanes.
LONG_ROW_DEPTH = 4

# GPUs, in slabs.
MAX_SLAB_LENGTH = 256
MIN_ALIGNED_PACKS = 2  # Aligned rows of so many packs need no slabs.
MAX_SLAB_SIDE_BYTES = 512
SLAB_VALUES_PER_LANE = 16
LABELLED_16_BIT_SLAB_VALUES = 32  # There arithmetic is the limit, and each lane repeats its row's.
SLAB_GROUPS = ((128, 2), (128, 4), (256, 4))  # (work-items, packs for each)
WELL_FILLED = 0.75  # The first of those that slabs fill to this share is taken.
MIN_ADJUSTED_WIDTH = 4  # With packs of so many values, a bias or a label needs no slabs.
BANKS = 32
ROWS_PER_BANK = 4

# GPUs, in an exchange.
EXCHANGE_GROUPS = (128, 256)  # A group needs a lane for each chunk.
EXCHANGE_PACKS = 4
EXCHANGE_PACK_BYTES_ACROSS = 8
CHUNK_BYTES = 32 * 1024
SHARES_PACKS = 2  # With a cap's shares held, a value takes more registers and twice the bytes.
SHARES_CHUNK_BYTES = 40 * 1024
MAX_HALF_CHUNKS = 24  # Without prefetching, chunks are half as large in rows of up to so many.
MAX_CHUNKS_ACROSS = 20  # Each reads the statistics of all, for each of its rows.
MAX_UNALIGNED_CHUNKS = 12
MAX_HELD_TILES = 8  # Each has its own code.
RUNNING_GROUPS_PER_UNIT = 2  # So many can be counted on to run at once.
CHUNKS_AHEAD_PER_UNIT = 0.5

# GPUs, in sweeps.
SWEEP_GROUP = 128
SWEEP_GROUPS_PER_UNIT = 256
FINISHING_GROUP_ACROSS = 256
FINISHING_ROW_BLOCK_BYTES = 1024
FINISHING_ACCESSES_ACROSS = 8
CHUNKS_PER_MERGING_LANE = 4
ROWS_MERGED_TOGETHER = 4

# GPUs, element by element.
ELEMENTWISE_BYTES = 32  # What a lane loads of the leading input.
BROADCASTING_16_BIT_BYTES = 64  # There arithmetic is the limit, and finding a row adds to it.
MAX_ELEMENTWISE_ACCESSES = 4  # With 8, NVIDIA's OpenCL slows interleaved gradients by a third.
SET_UP_VALUES = 7  # Finding its tile costs a lane as much as computing so many.
PACKED_LANES = (32, 16, 8)  # For a tile, where there are several rows. The least fill a cache line.
SCALAR_LANES = (32,)
TOTAL_GROUPS_PER_UNIT = 512
ADDING_UP_GROUP = 512

# GPUs, in segments.
ROWS_FOR_COALESCING = 32
FINISHING_SHARE = 16  # Fragments of cut ones are mostly short, and get so many times fewer lanes.
FRAGMENT_PACKS = 2
FRAGMENT_SCALARS = 8

# Tokens. A group's size depends only on the row's length, so that a draw does not on the batch.
CHOOSING_GROUPS = ((256, 32), (4096, 128))  # (up to this length, work-items), in one launch.
LARGEST_CHOOSING_GROUP = 512
CHOOSING_VALUES_PER_LANE = 8
LONG_CHOOSING_VALUES_PER_LANE = 16
SUMMARIZING_GROUP = 128
SUMMARIZING_BYTES_PER_LANE = 64
MOST_LISTED = 1024
MOST_KEPT_SUMMARIES = 4096  # On a CPU, where a longer row repays a launch for all its cores.
PENALIZING_GROUP = 128
MOST_COUNTS = 4096
MOST_COUNTS_ON_A_CPU = 32768

# Lookups.
LOOKUP_GROUP = 64
LOOKUPS_PER_ITEM = 1024  # On a CPU, fewer would not repay another core.

# CPUs. A step is one vector.
VECTOR_BYTES = 64
BLOCK_BYTES = 16 * 1024
MAX_KEPT_BYTES = 512 * 1024
ITEMS_PER_CORE = 8
MIN_CHUNK_STEPS = 1024
MIN_SWEPT_CHUNKS = 8  # Fewer would not repay a second launch.
MAX_BATCHED_STEPS = 16  # A batch of longer rows would leave the first-level cache.
MAX_BATCHED_16_BIT_STEPS = 32  # Arithmetic binds these, and their results can bear a longer sum.
BYTES_AHEAD = 8192
MIN_PIECE_LENGTH = 4  # Shorter ones are moved as quickly a value at a time.

# CPUs, in panels.
MAX_PANEL_BYTES = 128 * 1024
PANEL_RUN_STEPS = 32  # What a panel takes from each column.
MAX_SLAB_ROW_VECTORS = 1.5  # Longer rows need no transposing,
MAX_SLAB_SIDE_VECTORS = 4  # nor do more neighbouring rows.
SPAN_STEPS = 128

# CPUs, in bands.
MIN_BANDED_BYTES = 8 * 2**20  # Bands compute each term twice, which loses in the caches.
MIN_BANDED_LENGTH = 80  # A panel of shorter rows has long runs too.
MAX_BAND_TILES = 64
COLUMNS_PER_MERGE = 16

# CPUs, with streaming stores.
MIN_STREAMED_BYTES = 64 * 2**20  # A smaller result may still be in the cache when it is used.
MIN_STREAMED_ROW_BYTES = 1024  # The ends of a row cannot be streamed.
MAX_STREAMED_ROW_BYTES = 4 * 2**20  # Its terms must stay in the cache.
ROWS_PER_ITEM = 32
