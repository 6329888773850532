## For GPUs, after `elements`. One group adds up the `partials` that its groups have left.
<%include file="parts/group_total.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    total sum = total_of(0);
    for (index i = LOCAL_ID; i < all.partials; i += ${geometry.group_size})
        sum = add_totals(sum, ((GLOBAL const total*)all.scratch)[i]);
    write_total(sum, all, c, shared);
}
