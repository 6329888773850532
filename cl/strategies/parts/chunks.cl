## Segments are balanced by ignoring them: each row is cut into `chunks` of equal length, and a chunk is a
## unit of work. The segments that lie whole in it are done at once. A segment that is cut leaves a fragment at
## the start or the end of each chunk that it touches. The fragments' statistics go to scratch memory, a later
## launch merges them, and the last one writes the fragments' results.
##
## The host cannot check offsets that are on a device, so kernels do. An offset before the row and one after it
## are added, which puts every column in some segment. One that leaves the row, or runs backwards, gives NaN.
## A segment's own result comes from one chunk, whatever the offsets: the one whose right cut is the first beyond it.
<%include file="pairwise.cl"/>

// The place between two chunks. `begin` and `end` are those of the segment that is cut, or else both here.
typedef struct {
    index segment;  // The last to start here or before.
    index begin, end;
} cut;

STATIC_ASSERT(cut_fits_its_scratch, sizeof(cut) <= ${planned.CUT_BYTES});

// Its columns are [start, stop), of which [whole_begin, whole_end) hold the whole segments.
typedef struct {
    cut left, right;
    index start, whole_begin, whole_end, stop;
} chunk;

// Columns [begin, end), which are fragment `position` of the `count` of a segment.
typedef struct {
    index begin, end;
    index first_chunk, position, count;
    cut through;
    bool is_last;
} fragment;

#define SEGMENTS(all) (all.offsets_count + 1)

// For any segment but the first.
FUNCTION index stored_offset(arrays all, index segment)
{
    return (index)all.offsets[(segment - 1) * all.offsets_stride];
}

// Where a segment starts, from -1 to one more than the length.
FUNCTION index offset_at(arrays all, index segment)
{
    if (segment == 0 || segment == SEGMENTS(all)) return segment ? all.length + 1 : -1;
    return fewer(more(stored_offset(all, segment), -1), all.length + 1);
}

FUNCTION statistic nan_statistic(void)
{
    statistic s = empty_statistic(0);
    UNROLL for (int i = 0; i < SUM_COUNT; i++) s.sums[i] = NAN;
    return s;
}

// For a segment in which no values have been found.
FUNCTION statistic empty_or_nan(arrays all, index from, index to)
{
    return from == to && from >= 0 && to <= all.length ? empty_statistic(lowest_peak()) : nan_statistic();
}

FUNCTION bool is_listed(arrays all, index segment)
{
    return segment > 0 && segment < all.offsets_count;
}

// The same arrays, with those that have a value for each segment pointing at this one's.
FUNCTION arrays at_segment(arrays a, index segment)
{
% for name in (operand.name for operand in operands if operand.per_segment):
    a.${name} += (is_listed(a, segment) ? segment - 1 : 0) * a.${name}_stride;
% endfor
    return a;
}

// The last segment from `low` to `high` that starts at the column or before. Even among unsorted offsets, a later
// column never finds an earlier segment.
FUNCTION index find_segment(arrays all, index column, index low, index high)
{
    while (low < high) {
        const index middle = (low + high + 1) >> 1;
        if (stored_offset(all, middle) <= column) low = middle;
        else high = middle - 1;
    }
    return low;
}

// The cut at the start of a chunk.
FUNCTION cut find_cut(arrays all, index number)
{
    const index column = number * all.chunk_length;
    cut k;
    k.segment = find_segment(all, column, 0, SEGMENTS(all) - 1);
    k.begin = more(offset_at(all, k.segment), 0);
    k.end = fewer(offset_at(all, k.segment + 1), all.length);
    if (k.begin == column) k.end = column;
    return k;
}

// A GPU has too many chunks to search the offsets for each. It keeps the cuts, before the statistics.
#define KEPT_CUTS(all) ${"0" if target.cpu else "all.chunks"}

FUNCTION cut cut_at(arrays all, index number)
{
    if (number > 0 && number < all.chunks)
        return ${"find_cut(all, number)" if target.cpu else "((GLOBAL const cut*)all.scratch)[number]"};
    cut edge;
    edge.segment = number ? SEGMENTS(all) : 0;
    edge.begin = edge.end = number ? all.length : 0;
    return edge;
}

FUNCTION chunk open_chunk(arrays all, index number)
{
    chunk k;
    k.left = cut_at(all, number);
    k.right = cut_at(all, number + 1);
    k.start = number * all.chunk_length;
    k.stop = fewer(k.start + all.chunk_length, all.length);
    k.whole_begin = fewer(k.left.end, k.stop);
    k.whole_end = more(k.right.begin, k.whole_begin);
    return k;
}

// Each chunk has two fragments, and either may be empty.
enum { LEADING, TRAILING };

FUNCTION fragment open_fragment(arrays all, index number)
{
    const chunk k = open_chunk(all, number >> 1);
    const bool trailing = (number & 1) == TRAILING;
    fragment p;
    p.through = trailing ? k.right : k.left;
    p.begin = trailing ? k.whole_end : k.start;
    p.end = trailing ? k.stop : k.whole_begin;
    p.is_last = !trailing && k.left.segment < k.right.segment;
    p.first_chunk = p.through.begin / all.chunk_length;
    p.position = (number >> 1) - p.first_chunk;
    p.count = (p.through.end - 1) / all.chunk_length + 1 - p.first_chunk;
    return p;
}

// Whether no other segment claims any fragment of this one's.
FUNCTION bool is_intact(arrays all, fragment p)
{
    return (cut_at(all, p.first_chunk).end <= p.through.begin)
         & (cut_at(all, p.first_chunk + 1).segment == p.through.segment)
         & (cut_at(all, p.first_chunk + p.count - 1).segment == p.through.segment);
}

FUNCTION GLOBAL statistic* slot(arrays all, index row, index chunk_number, int side)
{
    GLOBAL statistic* slots = (GLOBAL statistic*)(all.scratch + KEPT_CUTS(all) * sizeof(cut));
    return slots + (2 * chunk_number + side) * all.rows + row;
}

// Where another fragment of the same segment has its statistic.
FUNCTION GLOBAL statistic* slot_of(arrays all, index row, fragment p, index position)
{
    return slot(all, row, p.first_chunk + position, position ? LEADING : TRAILING);
}

FUNCTION statistic merge_fragments(arrays all, index row, fragment p, index from, index to, index stride, constants c)
{
    statistic levels[PAIRWISE_LEVELS];
    index pushed = 0;
    do {
        pairwise_push(levels, pushed, *slot_of(all, row, p, from + pushed * stride), c);
    } while (from + ++pushed * stride < to);
    return pairwise_total(levels, pushed, c);
}
