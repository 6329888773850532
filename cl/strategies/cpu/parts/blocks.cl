## A row tile is taken in blocks that fit the first-level cache: one sweep finds a block's maximum and a second
## its sums. Then the results are written, from the terms of the first `kept_blocks`, and from new ones beyond.
## With `streaming`, there is room for all terms, and the results take their place.
<%page args="writes_results=True"/>\
<%namespace name="loops" file="sweep.cl"/>\
<%include file="kept.cl"/>
% if geometry.streaming:
<%include file="deferred_stores.cl"/>
% endif

// In steps. Runs are summed one by one, then a block's runs, and blocks are merged pairwise.
#define RUN 16
#define BLOCK ${geometry.block_steps}
#define KEPT_BLOCKS ${geometry.kept_blocks}
// In place, a term may overwrite its element. So none is kept where a result needs the element.
#define IS_KEPT(block) (${int(operation.reuses_terms)} && block < KEPT_BLOCKS)

typedef struct {
% if not geometry.terms_in_out:
    real terms[KEPT_BLOCKS * BLOCK + 1];
% endif
    peak maxima[KEPT_BLOCKS + 1];
% if geometry.streaming:
    KEPT scalar* row_terms;
    deferred_stores results;
% endif
} local_memory;

FUNCTION KEPT scalar* terms_of(row_tile s, LOCAL local_memory* shared)
{
    return ${"shared->row_terms" if geometry.streaming else "s.start.out" if geometry.terms_in_out else "(LOCAL scalar*)shared->terms"};
}

## Along a row, all components belong together. These swizzles pair them off until each has met all.
<%
    masks = [] if geometry.across else [2**bit for bit in range(geometry.width.bit_length() - 1)]
    swizzles = ["s" + "".join(f"{i ^ mask:x}" for i in range(geometry.width)) for mask in masks]
%>\
FUNCTION peak find_max(row_tile s, index begin, index end, constants c)
{
    // Two maxima take turns, so that a step need not wait for the last.
    peak maximum = lowest_peak(), other = maximum;
    <%loops:sweep begin="READ_FROM(s, begin)" end="end">
        const peak latest = higher(other, max_candidate(e));
        other = maximum;
        maximum = latest;
    </%loops:sweep>
    maximum = higher(maximum, other);
% for swizzle in swizzles:
% for part in peak_parts:
    maximum${part} = larger(maximum${part}, maximum${part}.${swizzle});
% endfor
% endfor
    return maximum;
}

// The arithmetic hides the fetching of the block to be read next, and of the one to be written.
FUNCTION statistic fold_block(row_tile s, row_tile next, index block, bool guessing, constants c, LOCAL local_memory* shared)
{
    const index begin = block * BLOCK, end = fewer(begin + BLOCK, READ_STEPS(s));
    const row_tile ahead = end < READ_STEPS(s) ? s : next;
    const index distance = end < READ_STEPS(s) ? BLOCK : -begin;

    const peak maximum = guessing ? USUAL_MAX : find_max(s, begin, end, c);
    if (IS_KEPT(block)) shared->maxima[block] = maximum;

% if geometry.streaming:
    deferred_stores results = shared->results;
% endif
    KEPT scalar* terms = terms_of(s, shared);
    statistic total = empty_statistic(maximum);
    for (index first = READ_FROM(s, begin); first < end; first += RUN) {
        statistic run = empty_statistic(maximum);
        <%loops:sweep begin="first" end="fewer(first + RUN, end)">
% for operand in element_inputs:
            PREFETCH(${operand.name}_place(ahead, step + distance, 0), 0);
% endfor
% if geometry.streaming:
            drain(&results, 1);
% elif writes_results and not out.per_row:
            PREFETCH(out_place(ahead, step + distance, 0), 1);
% endif
            const real term = term_of(e, maximum, c);
            if (IS_KEPT(block)) KEEP(terms + step * WIDTH, count, term);
            run = fold(run, e, term, c);
        </%loops:sweep>
        total = add(total, run);
    }
% if geometry.streaming:
    shared->results = results;
% endif
    return total;
}

% if geometry.streaming:
FUNCTION void drain_results(LOCAL local_memory* shared)
{
    deferred_stores results = shared->results;
    drain(&results, results.lines);
    shared->results = results;
}

% endif
FUNCTION statistic fold_row_tile(row_tile s, row_tile next, constants c, LOCAL local_memory* shared)
{
    statistic levels[PAIRWISE_LEVELS], whole;
    index blocks = 0;
% if geometry.streaming and operation.windowed:
    drain_results(shared);  // The first terms would overtake them.
% endif
    do {  // An empty row has one block too, and that an empty statistic.
        for (bool guessing = USUAL_MAX_MAY_SERVE;; guessing = false) {
            whole = fold_block(s, next, blocks, guessing, c, shared);
            if (!guessing || usual_max_has_served(whole)) break;
        }
        if (s.steps > BLOCK) pairwise_push(levels, blocks, whole, c);
    } while (++blocks * BLOCK < READ_STEPS(s));
    if (s.steps > BLOCK) whole = pairwise_total(levels, blocks, c);
% if geometry.streaming and bounded:
    drain_results(shared);  // A short row leaves some of the last one's.
% endif

    statistic other = whole;
% for swizzle in swizzles:
    UNROLL for (int i = 0; i < SUM_COUNT; i++) other.sums[i] = whole.sums[i].${swizzle};
    whole = add(whole, other);
% endfor
    return whole;
}

FUNCTION void write_summaries(row_tile s, statistic whole, constants c)
{
% for operand in row_outputs:
    store_${operand.name}(s, 0, ${"s.remainder" if geometry.across else 1}, summarize(whole, 1, c).${operand.name});
% endfor
}

FUNCTION void write_row_tile(row_tile s, statistic whole, constants c, LOCAL local_memory* shared)
{
% if not out.per_row:
    KEPT scalar* terms = terms_of(s, shared);
    for (index block = 0; block * BLOCK < s.steps; block++) {
        const bool kept = IS_KEPT(block) && block * BLOCK < READ_STEPS(s);
        const summary row = summarize(whole, kept && s.steps > BLOCK ? term_scale_for(shared->maxima[block], whole, c) : (real)(1), c);
        <%loops:sweep begin="block * BLOCK" end="fewer((block + 1) * BLOCK, s.steps)">
            const real term = !is_read ? (real)(0) : kept ? RECALL(terms + step * WIDTH, count) : term_of(e, whole.maximum, c);
% if geometry.streaming:
            KEEP(terms + step * WIDTH, count, result(e, term, row, c));
% else:
            store_out(s, step, count, result(e, term, row, c));
% endif
        </%loops:sweep>
    }
% endif
}
