## A short segment would leave a vector half empty, and each of its sweeps would wait for the last. So short segments are
## laid end to end in stretches, and a bundle of those is transposed: a vector holds one step of every stretch, in each
## of ROWS neighbouring rows. The sweeps then take no branch where a segment ends.
<%
    inner, rows = row_rank - 1, geometry.width // geometry.lanes
    listed = [each for each in operands if each.per_segment]
    to_flag = f"convert_{'long' if scalar == 'double' else 'int'}{vector}"
    in_runs = element_operands if geometry.contiguous and not geometry.across and rows == 1 else []

    def value_of(operand):
        return f"{operand.name}[step]" if operand in in_runs else f"DECODE_{operand.name}({operand.name}[step].whole)"
%>\
% if in_runs:
<%include file="/strategies/cpu/parts/transposition.cl" args="space=''"/>
% endif
#define STRETCHES ${geometry.lanes}
#define ROWS ${rows}
#define STRETCH_STEPS ${planned.STRETCH_STEPS}
#define SHORT_SEGMENT ${planned.SHORT_SEGMENT}

typedef union {
    char${vector} whole;
    char at[WIDTH];
} marks;

typedef struct {
    marks ends[STRETCH_STEPS];  // At each segment's last step.
    index begins[STRETCHES];
    int lengths[STRETCHES];
    int stretch;  // The one that is being filled.
% if listed:
    struct { index number; int step, stretch; } segments[STRETCHES * STRETCH_STEPS];
    int count;
% endif
} bundle;

FUNCTION void clear(bundle* b, int steps)
{
    for (int step = 0; step < steps; step++) b->ends[step].whole = 0;
    for (int i = 0; i < STRETCHES; i++) b->begins[i] = b->lengths[i] = 0;
    b->stretch = 0;
% if listed:
    b->count = 0;
% endif
}

// A stretch that has its `share` takes no more, so that those of a short chunk are short too.
FUNCTION bool has_room(const bundle* b, index begin, index end, int share)
{
    const int length = b->lengths[b->stretch];
    return !length | ((b->begins[b->stretch] + length == begin) & (length < share) & (length + end - begin <= STRETCH_STEPS));
}

FUNCTION bool open_stretch(bundle* b)
{
    return ++b->stretch < STRETCHES;
}

FUNCTION void join(bundle* b, index segment, index begin, index end)
{
    const int length = b->lengths[b->stretch] += (int)(end - begin);
    b->begins[b->stretch] = end - length;
    UNROLL for (int r = 0; r < ROWS; r++) b->ends[length - 1].at[b->stretch * ROWS + r] = -1;
% if listed:
    b->segments[b->count].number = segment;
    b->segments[b->count].step = length - 1;
    b->segments[b->count++].stretch = b->stretch;
% endif
}

## Copies one value of each row between `place` and a stretch's components of `step`.
<%def name="move(operand, place, stretch, step, inward)">\
<%
    name = operand.name
    sides = [f"{name}[{step}].at + {stretch} * ROWS", place]
    whole = [f"*({space}rows_of_{name}*)({side})" for space, side in zip(["", "GLOBAL "], sides)]
    single = [f"({sides[0]})[r]", f"({place})[r * all.{name}_row_stride{inner}]"]
    order = 1 if inward else -1
%>\
if (ROWS == 1 || (s.remainder == ROWS && all.${name}_row_stride${inner} == 1)) ${" = ".join(whole[::order])};
            else for (int r = 0; r < s.remainder; r++) ${" = ".join(single[::order])};\
</%def>\
<%def name="transpose(operand, inward)">\
% if operand.per_segment:
    for (int i = 0; i < b->count; i++) {
        ${move(operand, f"at_segment(all, b->segments[i].number).{operand.name}", "b->segments[i].stretch", "b->segments[i].step", inward)}
    }
% elif operand in in_runs:
% if not inward:
    columns_to_runs((scalar*)runs, out, STRETCH_STEPS, steps);
% endif
    for (int i = 0; i < STRETCHES; i++) {
        for (int step = 0; step < ${"steps" if inward else "b->lengths[i]"}; step += WIDTH) {
            const int count = min(b->lengths[i] - step, WIDTH);
% if inward:
            runs[i][step / WIDTH] = load_adjacent_${operand.name}(all.${operand.name} + b->begins[i] + step, count);
% else:
            store_adjacent_out(all.out + b->begins[i] + step, count, runs[i][step / WIDTH]);
% endif
        }
    }
% if inward:
    runs_to_columns(${operand.name}, (scalar*)runs, STRETCH_STEPS, steps);
% endif
% else:
    for (int i = 0; i < STRETCHES; i++) {
        const arrays own = between(all, b->begins[i], all.length);
        for (int step = 0, length = b->lengths[i]; step < length; step++) {
            ${move(operand, f"own.{operand.name} + {operand.name}_column(own, step)", "i", "step", inward)}
        }
    }
% endif
</%def>\
% for name in (operand.name for operand in element_operands + listed):
typedef struct { stored_${name} of_row[ROWS]; } rows_of_${name};
% endfor

FUNCTION statistic either(flag first, statistic a, statistic b)
{
    a.maximum = first ? a.maximum : b.maximum;
    UNROLL for (int i = 0; i < SUM_COUNT; i++) a.sums[i] = first ? a.sums[i] : b.sums[i];
    return a;
}

#define ENDS_AT(step) ${to_flag}(b->ends[step].whole)
#define ELEMENT_AT(step) {${", ".join(map(value_of, element_inputs))}}

FUNCTION void run_bundle(bundle* b, row_tile s, constants c)
{
    const arrays all = s.start;
    int steps = 0;
    index next = 0;
    for (int i = 0; i < STRETCHES; i++) steps = max(steps, b->lengths[i]), next = more(next, b->begins[i] + b->lengths[i]);
    if (!steps) return;

    c = with_row_inputs(c, s);
% if "temperature" in named and geometry.across:
    c.temperature = c.temperature.s${"".join(f"{i % rows:x}" for i in range(geometry.width))};
    c = with_temperature(c);
% endif
% if in_runs:
    real runs[STRETCHES][STRETCH_STEPS / WIDTH];
% endif
% for operand in element_operands + listed:
    ${"real" if operand in in_runs else f"components_{operand.name}"} ${operand.name}[STRETCH_STEPS];
% if not operand.written or accumulate and operand not in in_runs:
% if operand not in in_runs:
    for (int step = 0; step < steps; step++) ${operand.name}[step].whole = 0;  // What was left there might be slow to compute with.
% endif
${transpose(operand, True)}\
% endif
% endfor

    // Each step gets the maximum from there to its segment's end,
    statistic so_far[STRETCH_STEPS];
    real maximum = LOWEST;
    for (int step = steps - 1; step >= 0; step--) {
        const element e = ELEMENT_AT(step);
        so_far[step].maximum = maximum = HAS_MAX ? larger(ENDS_AT(step) ? LOWEST : maximum, max_candidate(e)) : LOWEST;
    }

    // then the statistic from its segment's start,
    real terms[STRETCH_STEPS];
    statistic run = empty_statistic(LOWEST), earlier_runs = run;
    flag starts = -1;
    for (int step = 0; step < steps; step++) {
% for operand in element_operands:
        PREFETCH(all.${operand.name} + ${operand.name}_column(all, next + step * STRETCHES), ${int(operand.written)});
% endfor
        const element e = ELEMENT_AT(step);
        const statistic empty = empty_statistic(so_far[step].maximum);
        run = either(starts, empty, run);
        terms[step] = term_of(e, run.maximum, c);
        so_far[step] = run = fold(run, e, terms[step], c);
        if (RUN_LENGTH < SHORT_SEGMENT) {
            earlier_runs = either(starts, empty, earlier_runs);
            so_far[step] = add(run, earlier_runs);
            if (step % RUN_LENGTH == RUN_LENGTH - 1) earlier_runs = so_far[step], run = empty_statistic(run.maximum);
        }
        starts = ENDS_AT(step);
    }

    // and last its result, from the statistic at its segment's end.
    statistic whole = empty_statistic(0);
    for (int step = steps - 1; step >= 0; step--) {
        whole = either(ENDS_AT(step), so_far[step], whole);
% for name in (operand.name for operand in listed if not operand.written):
        c.${name} = ENDS_AT(step) ? DECODE_${name}(${name}[step].whole) : c.${name};
% endfor
% if out.per_row:
        out[step].whole = ENCODE_out(summarize(whole, 1, c).out);
% else:
        const element e = ELEMENT_AT(step);
        const real value = result(e, terms[step], summarize(whole, 1, c), c);
% if in_runs:
        out[step] = value;
% else:
        out[step].whole = ENCODE_out(value${f" + {value_of(out)}" * accumulate});
% endif
% endif
    }
${transpose(out, False)}\
    clear(b, steps);
}
