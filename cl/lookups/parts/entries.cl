## A lookup touches only the columns that a row's list of tokens names. Each token is an entry of the row's lists.
<%include file="/common/single_values.cl"/>

#define ENTRY(row, name, k) ((row).name + (k) * (row).name##_stride)
#define EACH_UNIT(unit, total) \
    for (index unit = GROUP_ID * ${geometry.group_size} + LOCAL_ID; unit < (total); unit += GROUP_COUNT * ${geometry.group_size})

typedef char local_memory;

FUNCTION constants with_row_inputs(constants c, arrays row)
{
% for name in (operand.name for operand in row_inputs):
    c.${name} = READ_${name}(row.${name});
% endfor
    return with_temperature(c);
}
