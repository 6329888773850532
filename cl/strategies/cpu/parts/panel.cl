## A panel is a copy of many rows in local memory, in which a vector holds one column of WIDTH rows. So nothing
## is merged between components. The results take the place of the first input.
<%include file="vectors.cl"/>
<%include file="runs.cl"/>
<%include file="row_operands.cl"/>
<%include file="/strategies/parts/pairwise.cl"/>
% if bounded:
<%include file="bounds_across.cl"/>
% endif

#define PANEL_STEPS ${geometry.block_steps}
#define RUN 16
#define RESULTS ${element_inputs[0].name}

typedef struct {
% for operand in element_inputs:
    real ${operand.name}[PANEL_STEPS + WIDTH];
% endfor
    real terms[PANEL_STEPS];
} panel;

// WIDTH rows of a panel, of which the first `count` exist.
typedef struct {
    int start, pitch;  // Where their first column lies in the panel, and how far apart columns lie.
    index first_row;
    int row_step, count;
% if bounded:
    bounds_across bounds;
% endif
} panel_rows;

FUNCTION element element_at(LOCAL const panel* p, panel_rows rows, int column, constants c)
{
    element e;
% for operand in element_inputs:
    e.${operand.name} = p->${operand.name}[rows.start + column * rows.pitch];
% endfor
    return adjusted(${"with_position_across(e, rows.bounds, column)" if bounded else "e"}, c);
}

// The arithmetic hides the fetching of what is to be read next: a vector for each column, from `ahead` on.
FUNCTION statistic fold_panel_rows(LOCAL panel* p, panel_rows rows, arrays ahead, constants c)
{
    const int length = (int)ahead.length;
    peak maximum = lowest_peak();
    for (int i = 0; i < length; i++) maximum = higher(maximum, max_candidate(element_at(p, rows, i, c)));

    statistic levels[PAIRWISE_LEVELS];
    int runs = 0;
    for (int first = 0; first < length; first += RUN) {
        statistic run = empty_statistic(maximum);
        for (int i = first; i < min(first + RUN, length); i++) {
% for operand in element_inputs:
            PREFETCH(ahead.${operand.name} + i * WIDTH, 0);
% endfor
            const element e = element_at(p, rows, i, c);
            const real term = p->terms[i] = term_of(e, maximum, c);
            run = fold(run, e, term, c);
        }
        pairwise_push(levels, runs++, run, c);
    }
    return pairwise_total(levels, runs, c);
}

FUNCTION void work_on(LOCAL panel* p, panel_rows rows, arrays all, arrays ahead, constants c)
{
% if bounded:
    rows.bounds = bounds_of_rows(all, rows.first_row, rows.row_step, rows.count);
% endif
    c = with_inputs_of_rows(c, all, rows.first_row, rows.row_step, rows.count);
    const summary s = summarize(fold_panel_rows(p, rows, ahead, c), 1, c);
    write_summaries_of_rows(s, all, rows.first_row, rows.row_step, rows.count);
% if not out.per_row:
    for (int i = 0; i < all.length; i++)
        p->RESULTS[rows.start + i * rows.pitch] = result(element_at(p, rows, i, c), p->terms[i], s, c);
% endif
}
