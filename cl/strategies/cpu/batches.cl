## For CPUs, along rows of a few vectors. One such row is a chain of short sweeps, each waiting for the last. So
## each sweep goes through a batch of WIDTH rows, whose statistics are then reduced together, a row to a component.
<%namespace name="loops" file="parts/sweep.cl"/>\
<%include file="parts/row_tiles.cl"/>
<%include file="parts/row_operands.cl"/>
% if geometry.streaming:
<%include file="parts/kept.cl"/>
<%include file="parts/deferred_stores.cl"/>
% endif

#define MOST_STEPS ${geometry.block_steps}
#define EVENS(a, b) ((real)((a).even, (b).even))
#define ODDS(a, b) ((real)((a).odd, (b).odd))

typedef struct {
    real terms[WIDTH][MOST_STEPS];
% if geometry.streaming:
    real results[1 + WIDTH * MOST_STEPS];  // The first vector is the end of the batch before.
% endif
} local_memory;

typedef union {
    peak whole;
    scalar of_row[sizeof(peak) / sizeof(real)][WIDTH];
} batch_peak;

typedef union {
    summary whole;
    real parts[sizeof(summary) / sizeof(real)];
    scalar of_row[sizeof(summary) / sizeof(real)][WIDTH];
} batch_summary;

FUNCTION peak find_maxima(arrays all, index first, int rows, constants c)
{
    peak maxima[WIDTH];
    for (int r = 0; r < WIDTH; r++) {
        const row_tile s = open_row_tile(all, first + min(r, rows - 1));
        c = with_row_inputs(c, s);
        peak maximum = lowest_peak();
        <%loops:sweep begin="READ_FROM(s, 0)" end="READ_STEPS(s)">
            maximum = higher(maximum, max_candidate(e));
        </%loops:sweep>
        maxima[r] = maximum;
    }
% for part in peak_parts:
    UNROLL for (int left = WIDTH / 2; left; left /= 2) {
        UNROLL for (int i = 0; i < left; i++) {
            const real first = maxima[2 * i]${part}, second = maxima[2 * i + 1]${part};
            maxima[i]${part} = larger(EVENS(first, second), ODDS(first, second));
        }
    }
% endfor
    return maxima[0];
}

FUNCTION statistic add_up_each(statistic* rows, peak maxima)
{
    UNROLL for (int left = WIDTH / 2; left; left /= 2) {
        UNROLL for (int i = 0; i < left; i++) {
            statistic evens = empty_statistic(maxima), odds = evens;
            UNROLL for (int k = 0; k < SUM_COUNT; k++) {
                evens.sums[k] = EVENS(rows[2 * i].sums[k], rows[2 * i + 1].sums[k]);
                odds.sums[k] = ODDS(rows[2 * i].sums[k], rows[2 * i + 1].sums[k]);
            }
            rows[i] = add(evens, odds);
        }
    }
    return rows[0];
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index batches = (all.rows + WIDTH - 1) / WIDTH;
    const index begin = SHARE_BEGIN(batches) * WIDTH, end = fewer(SHARE_END(batches) * WIDTH, all.rows);
% if geometry.streaming:
    LOCAL scalar* results = (LOCAL scalar*)(shared->results + 1);
    deferred_stores waiting = {0, results, 0};
% endif

    for (index first = begin; first < end; first += WIDTH) {
        const int rows = (int)fewer(end - first, WIDTH);
        statistic whole;
        for (bool guessing = USUAL_MAX_MAY_SERVE;; guessing = false) {
            const batch_peak maxima = {guessing ? USUAL_MAX : find_maxima(all, first, rows, c)};
            statistic of_row[WIDTH];
            for (int r = 0; r < WIDTH; r++) {
                const row_tile s = open_row_tile(all, first + min(r, rows - 1)), ahead = open_row_tile(all, fewer(first + r + all.rows_ahead, all.rows - 1));
                c = with_row_inputs(c, s);
                peak maximum;
% for part in peak_parts:
                maximum${part} = maxima.of_row[${loop.index}][r];
% endfor
                statistic run = empty_statistic(maximum);
                <%loops:sweep begin="READ_FROM(s, 0)" end="READ_STEPS(s)">
% for operand in element_inputs if geometry.streaming else element_operands:
                    PREFETCH(${operand.name}_place(ahead, step, 0), ${int(operand.written)});
% endfor
% if geometry.streaming:
                    drain(&waiting, 1);
% endif
                    const real term = shared->terms[r][step] = term_of(e, run.maximum, c);
                    run = fold(run, e, term, c);
                </%loops:sweep>
                of_row[r] = run;
            }
            whole = add_up_each(of_row, maxima.whole);
            if (!guessing || usual_max_has_served(whole)) break;
        }
        const batch_summary summaries = {summarize(whole, 1, with_inputs_of_rows(c, all, first, 1, rows))};
        write_summaries_of_rows(summaries.whole, all, first, 1, rows);
% if not out.per_row:

% if geometry.streaming:
        drain(&waiting, waiting.lines);
        if (first > begin) shared->results[0] = take_vector(results + WIDTH * all.length - WIDTH);
% endif
        for (int r = 0; r < rows; r++) {
            const row_tile s = open_row_tile(all, first + r);
            batch_summary row;
            UNROLL for (int k = 0; k < sizeof(summary) / sizeof(real); k++) row.parts[k] = summaries.of_row[k][r];
            c = with_row_inputs(c, s);
            <%loops:sweep begin="0" end="s.steps">
                const real value = result(e, is_read ? shared->terms[r][step] : (real)(0), row.whole, c);
                ${"put_vector(results + r * all.length + step * WIDTH, value)" if geometry.streaming else "store_out(s, step, count, value)"};
            </%loops:sweep>
        }
% if geometry.streaming:

        // A line that two batches share goes with the later one.
        GLOBAL scalar* place = at_row(all, first).out;
        const int shared_values = (size_t)place % sizeof(real) / sizeof(scalar);
        const int before = first > begin ? shared_values : 0, after = first + rows < end ? shared_values : 0;
        waiting = defer_run(place - before, results - before, before + rows * (int)all.length - after);
        drain_apart_from(&waiting, (size_t)at_row(all, first + 2 * WIDTH).${element_inputs[0].name});
% endif
% endif
    }
% if geometry.streaming:
    drain(&waiting, waiting.lines);
% endif
}
