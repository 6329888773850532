## What a class label means. Labels on a device are unchecked, so only a class leads to an address.
<% table = named.get("weight") %>\
FUNCTION scalar looked_up_weight(index label, arrays a, scalar if_no_class)
{
    if (label < 0 || label >= a.classes) return if_no_class;
% if table and table.is_table:
    const ${table.vector_type(vector)} stored = a.weight[label * a.weight_stride];
    return DECODE_weight(stored)${".s0" if vector else ""};
% else:
    return 1;
% endif
}
% if "label" in named:

FUNCTION scalar counted_of(arrays row)
{
    return (index)*row.label != row.ignore_index;
}

// What a row's targets are multiplied by.
FUNCTION scalar label_weight_of(arrays row)
{
    return looked_up_weight((index)*row.label, row, NAN);
}
% endif
