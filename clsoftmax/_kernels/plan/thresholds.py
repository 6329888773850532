"""Every number that a plan depends on, besides the device's own limits."""

# GPUs. A lane is one of the work-items that share a row, and a word is a 32-bit register.
PACK_BYTES = 16
MIN_RAGGED_PACKS = 16  # In shorter rows the ragged ends would cost more than narrower packs do.
SMALL_GROUP = 128
LARGEST_GROUP = 1024
LOCAL_BYTES_PER_LANE = 32
ROWS_FOR_COALESCING = 32
WORDS_PER_LANE = 32
# A row gets more lanes until each has so few bytes to load: (up to this many lanes, bytes).
LOADS_PER_LANE = ((128, 32), (512, 64))
# Where a device reports its registers, a group of this size can fill them with one row.
ROOMY_GROUP = 512
WORKING_WORDS = 24
# From this compute capability on, the L2 cache has room for a row of this size a compute unit.
PREFETCHING_PTX = 90
MAX_PREFETCHED_BYTES = 104 * 1024

# GPUs, element by element.
ELEMENTWISE_PACKS = 2
ELEMENTWISE_SINGLES = 8

# GPUs, in segments. The pieces of cut ones are mostly short, and get this many times fewer lanes.
FINISHING_SHARE = 16

# CPUs.
VECTOR_BYTES = 64
BLOCK_BYTES = 16 * 1024
MAX_KEPT_BYTES = 512 * 1024
ITEMS_PER_CORE = 8
MIN_CHUNK_STEPS = 1024
MIN_STREAMED_BYTES = 64 * 2**20  # A smaller result may still be in the cache when it is used.
