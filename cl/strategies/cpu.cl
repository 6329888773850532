## For CPUs: a work-item takes a block of rows, and sweeps each three times while it is in the cache:
## for the peak, for the sums, and for the results. There are no barriers.
<%include file="parts/vectors.cl"/>
<%include file="parts/cascade.cl" args="combine='add'"/>

// Steps that are summed one after another, before the cascade takes over.
#define RUN 16
#define KEPT_STEPS ${geometry.kept_steps}

typedef struct {
    real terms[KEPT_STEPS ? KEPT_STEPS : 1];
} local_memory;

## Runs the caller's body on the element `e` of each `step`. Whole vectors have a loop of their own, in
## which `count` is a constant.
<%def name="sweep(begin, end)">\
    {
        index step = ${begin};
% for stop, count in (f"fewer({end}, s.whole_steps)", "WIDTH"), (end, "s.remainder"):
        for (; step < ${stop}; step++) {
            const int count = ${count};
            const element e = load_element(s, step, count);
            ${caller.body()}
        }
% endfor
    }
</%def>\

// Along a row, all components belong together, and each ends up with the row's value.
% for name, combined in ("peak_of_row", "larger(value, other)"), ("sum_of_row", "value + other"):
FUNCTION real ${name}(real value)
{
% if not geometry.across:
    real other;
% for mask in (2**bit for bit in range(geometry.width.bit_length() - 1)):
    other = value.s${"".join(f"{i ^ mask:x}" for i in range(geometry.width))};
    value = ${combined};
% endfor
% endif
    return value;
}

% endfor
FUNCTION real find_peak(strip s)
{
    real peak = LOWEST;
    <%local:sweep begin="0" end="s.steps">
        peak = larger(peak, peak_candidate(e));
    </%local:sweep>
    return peak_of_row(peak);
}

// This sweep has arithmetic to spare, so it also fetches the next strip from memory.
FUNCTION statistic fold_strip(strip s, strip next, real peak, constants c, LOCAL local_memory* shared)
{
    statistic levels[CASCADE_LEVELS], run;
    index runs = 0;
    for (;; runs++) {
        const index end = fewer((runs + 1) * RUN, s.steps);
        run = empty_statistic(peak);
        <%local:sweep begin="runs * RUN" end="end">
% for operand in element_inputs:
            PREFETCH(${operand.name}_place(next, step, 0));
% endfor
            const real term = term_of(e, peak, c);
            if (s.steps <= KEPT_STEPS) shared->terms[step] = term;
            run = fold(run, e, term);
        </%local:sweep>
        if (end == s.steps) break;
        cascade_push(levels, runs, run, c);
    }
    statistic whole = cascade_finish(levels, runs, run, c);
    UNROLL for (int i = 0; i < SUM_COUNT; i++) whole.sums[i] = sum_of_row(whole.sums[i]);
    return whole;
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index strips = strip_count(all);
    const index block = (strips + GROUP_COUNT - 1) / GROUP_COUNT;
    const index end = fewer((GROUP_ID + 1) * block, strips);

    for (index number = GROUP_ID * block; number < end; number++) {
        const strip s = open_strip(all, number);
        const strip next = open_strip(all, fewer(number + 1, end - 1));
% for operand in row_inputs:
        c.${operand.name} = load_${operand.name}(s, 0, ${"s.remainder" if geometry.across else "WIDTH"});
% endfor
        const real peak = HAS_PEAK ? find_peak(s) : LOWEST;
        const summary row = summarize(fold_strip(s, next, peak, c, shared), peak, c);

% if out.per_row:
        store(s, 0, ${"s.remainder" if geometry.across else 1}, row);
% else:
        <%local:sweep begin="0" end="s.steps">
            const real term = s.steps <= KEPT_STEPS ? shared->terms[step] : term_of(e, peak, c);
            store(s, step, count, result(e, term, row, c));
        </%local:sweep>
% endif
    }
}
