## For CPUs, across long rows, where there are enough bands to go round.
<%include file="band.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    for (index unit = SHARE_BEGIN(unit_count(all)); unit < SHARE_END(unit_count(all)); unit++) {
        const band b = open_band(all, unit, c, shared);
        fold_band(b, shared);
        write_band(b, shared);
    }
}
