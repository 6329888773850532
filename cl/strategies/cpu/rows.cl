## For CPUs, without barriers. A work-item takes consecutive strips.
<%include file="/strategies/cpu/parts/vectors.cl"/>
<%include file="/strategies/parts/cascade.cl"/>
<%include file="/strategies/cpu/parts/blocks.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index end = SHARE_END(strip_count(all));
    for (index number = SHARE_BEGIN(strip_count(all)); number < end; number++) {
        const strip s = open_strip(all, number);
        const strip next = open_strip(all, fewer(number + 1, end - 1));
% for operand in row_inputs:
        c.${operand.name} = load_${operand.name}(s, 0, ${"s.remainder" if geometry.across else "WIDTH"});
% endfor
        write_strip(s, fold_strip(s, next, c, shared), c, shared);
    }
}
