## The first launch for segments on a GPU: a work-item finds each cut between chunks.
<%include file="/strategies/gpu/parts/lanes.cl"/>
<%include file="/strategies/parts/chunks.cl"/>

typedef char local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    if (ROW < all.chunks) ((GLOBAL cut*)all.scratch)[ROW] = find_cut(all, ROW);
}
