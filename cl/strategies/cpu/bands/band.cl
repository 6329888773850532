## A band is up to BAND neighbouring row tiles, which take turns to do a few columns. So memory is walked in long runs,
## where a row tile on its own would touch one cache line of each column.
<%namespace name="loops" file="/strategies/cpu/parts/sweep.cl"/>\
<%include file="/strategies/cpu/parts/row_tiles.cl"/>
<%include file="/strategies/parts/pairwise.cl" args="space='LOCAL'"/>

#define BAND ${geometry.held_tiles}
#define FOLDED_RUN ${planned.FOLDED_RUN}
#define WRITTEN_RUN 8  // Few enough that columns a power of two apart do not collide in the cache.
#define TURNS_AHEAD 8

// What each row tile keeps between its turns.
typedef struct {
    constants constants[BAND];
% if bounded:
    bounds_across bounds[BAND];
% endif
    statistic levels[BAND][${planned.BAND_LEVELS}];
    statistic totals[BAND];
    summary summaries[BAND];
} local_memory;

STATIC_ASSERT(band_fits_its_plan, sizeof(local_memory) <= BAND * ${computation.band_vectors_per_tile} * sizeof(real));

typedef struct {
    arrays start;
    index first_tile, chunk;
    int rows, tiles;
} band;

// No band crosses the end of the innermost dimension.
FUNCTION index bands_per_dimension(arrays all)
{
    return (row_tiles_per_dimension(all) + all.band_tiles - 1) / all.band_tiles;
}

// Each band is cut into `chunks`, and they are all numbered through.
FUNCTION index unit_count(arrays all)
{
    return all.rows / all.row_extent${row_rank - 1} * bands_per_dimension(all) * all.chunks;
}

FUNCTION band open_band(arrays all, index unit, constants c, LOCAL local_memory* shared)
{
    const index number = unit / all.chunks, skipped_tiles = number % bands_per_dimension(all) * all.band_tiles;
    band b;
    b.chunk = unit % all.chunks;
    b.first_tile = number / bands_per_dimension(all) * row_tiles_per_dimension(all) + skipped_tiles;
    b.rows = (int)fewer(all.band_tiles * WIDTH, all.row_extent${row_rank - 1} - skipped_tiles * WIDTH);
    b.tiles = (b.rows + WIDTH - 1) / WIDTH;
    for (int i = 0; i < b.tiles; i++) {
        const row_tile s = open_chunk_of_row_tile(all, (b.first_tile + i) * all.chunks + b.chunk);
        if (i == 0) b.start = s.start;
        shared->constants[i] = with_row_inputs(c, s);
% if bounded:
        shared->bounds[i] = s.bounds;
% endif
    }
    return b;
}

FUNCTION row_tile tile_of(band b, int i, LOCAL const local_memory* shared)
{
    row_tile s;
    s.start = rows_on(b.start, i * WIDTH);
    s.steps = b.start.length;
    s.remainder = min(b.rows - i * WIDTH, WIDTH);
    s.whole_steps = s.remainder == WIDTH ? s.steps : 0;
% if bounded:
    s.bounds = shared->bounds[i];
% endif
    return s;
}

// A turn's arithmetic hides the fetching for a later one, which may be in the next run of columns.
typedef struct {
    int tiles, runs;  // In the next run, it lies some tiles back.
} turns_apart;

FUNCTION turns_apart later_turn(band b, int i)
{
    const int tiles = min(TURNS_AHEAD, b.tiles), runs = i + tiles < b.tiles ? 0 : 1;
    const turns_apart later = {tiles - runs * b.tiles, runs};
    return later;
}

FUNCTION statistic fold_run(row_tile s, index first, turns_apart later, constants c)
{
    const index begin = READ_FROM(s, first), end = fewer(first + FOLDED_RUN, READ_STEPS(s));
    peak maximum = lowest_peak();
    <%loops:sweep begin="begin" end="end">
        maximum = higher(maximum, max_candidate(e));
    </%loops:sweep>
    statistic run = empty_statistic(maximum);
    <%loops:sweep begin="begin" end="end">
% for operand in element_inputs:
        PREFETCH(${operand.name}_place(s, step + later.runs * FOLDED_RUN, later.tiles * WIDTH), 0);
% endfor
        run = fold(run, e, term_of(e, maximum, c), c);
    </%loops:sweep>
    return run;
}

// Leaves each row tile's statistic in `totals`.
FUNCTION void fold_band(band b, LOCAL local_memory* shared)
{
    int runs = 0;
    for (index first = 0; first < b.start.length; first += FOLDED_RUN, runs++) {
        for (int i = 0; i < b.tiles; i++) {
            const constants c = shared->constants[i];
            pairwise_push(shared->levels[i], runs, fold_run(tile_of(b, i, shared), first, later_turn(b, i), c), c);
        }
    }
    for (int i = 0; i < b.tiles; i++) shared->totals[i] = pairwise_total(shared->levels[i], runs, shared->constants[i]);
}

// Writes the results, once `totals` has the statistics of whole rows.
FUNCTION void write_band(band b, LOCAL local_memory* shared)
{
    for (int i = 0; i < b.tiles; i++) {
        const row_tile s = tile_of(b, i, shared);
        const summary row = shared->summaries[i] = summarize(shared->totals[i], 1, shared->constants[i]);
% for operand in row_outputs:
        if (b.chunk == 0) store_${operand.name}(s, 0, s.remainder, row.${operand.name});
% endfor
    }
% if not out.per_row:
    for (index first = 0; first < b.start.length; first += WRITTEN_RUN) {
        for (int i = 0; i < b.tiles; i++) {
            const row_tile s = tile_of(b, i, shared);
            const constants c = shared->constants[i];
            const summary row = shared->summaries[i];
            const peak maximum = shared->totals[i].maximum;
            const turns_apart later = later_turn(b, i);
            <%loops:sweep begin="first" end="fewer(first + WRITTEN_RUN, s.steps)">
% for operand in element_operands:
                PREFETCH(${operand.name}_place(s, step + later.runs * WRITTEN_RUN, later.tiles * WIDTH), ${int(operand.written)});
% endfor
                store_out(s, step, count, result(e, is_read ? term_of(e, maximum, c) : (real)(0), row, c));
            </%loops:sweep>
        }
    }
% endif
}
