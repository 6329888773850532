## For CPUs, when there is no statistic. A work-item takes consecutive chunks of rows.
<%namespace name="loops" file="parts/sweep.cl"/>\
<%include file="parts/vectors.cl"/>

#define STEPS_AHEAD 32

typedef char local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index units = all.rows * all.chunks;
    for (index unit = SHARE_BEGIN(units); unit < SHARE_END(units); unit++) {
        const index start = unit % all.chunks * all.chunk_length;
        const index stop = fewer(start + all.chunk_length, all.length);
        const strip s = open_strip(between(all, start, stop), unit / all.chunks);
        <%loops:sweep begin="0" end="s.steps">
% for operand in element_inputs if geometry.streaming else operands:
            PREFETCH(${operand.name}_place(s, step + STEPS_AHEAD, 0), ${int(operand.written)});
% endfor
            store_out(s, step, count, result(e, c));
        </%loops:sweep>
    }
}
