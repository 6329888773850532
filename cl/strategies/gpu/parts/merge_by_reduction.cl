## `merge_lanes` by OpenCL's subgroup reductions, in one barrier. A row has the whole group, so it does not matter
## how wide the subgroups are, or which work-items the driver puts in each.
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

FUNCTION statistic reduce_subgroup(statistic s, constants c)
{
    peak maximum;
% for part in peak_parts:
    maximum${part} = sub_group_reduce_max(s.maximum${part});
% endfor
    s = rebase(s, maximum, c);
    UNROLL for (int i = 0; i < SUM_COUNT; i++) s.sums[i] = sub_group_reduce_add(s.sums[i]);
    return s;
}

FUNCTION void merge_lanes(statistic* whole, const statistic* own, const constants* c, LOCAL merge_memory* shared)
{
    const uint place = get_sub_group_local_id(), width = get_sub_group_size(), count = get_num_sub_groups();
    EACH_ROW(r) whole[r] = reduce_subgroup(own[r], c[r]);
    if (place == 0) EACH_ROW(r) shared->of_subgroup[r][get_sub_group_id()] = whole[r];
    BARRIER();
    EACH_ROW(r) {
        statistic s = empty_statistic(lowest_peak());
        if (place < count) s = shared->of_subgroup[r][place];
        for (uint i = place + width; i < count; i += width) s = merge(s, shared->of_subgroup[r][i], c[r]);
        whole[r] = reduce_subgroup(s, c[r]);
    }
}
