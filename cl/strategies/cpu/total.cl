## For CPUs, after `elements`. One work-item adds up the `partials` that its work-items have left.
<%include file="parts/row_tiles.cl"/>
<%include file="parts/item_total.cl"/>

typedef char local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    total sum = total_of(0);
    for (index i = 0; i < all.partials; i++) sum = add_totals(sum, ((GLOBAL const total*)all.scratch)[i]);
    write_total(sum, all, c);
}
