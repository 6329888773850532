## What an operation sees of its operands, and where they lie in memory.

// The inputs at one position of a row.
typedef struct {
% for operand in element_inputs:
    real ${operand.name};
% endfor
} element;

// What holds for a whole row.
typedef struct {
    scalar inverse_temperature;
    int temperature_exponent;
% for operand in row_inputs:
    real ${operand.name};
% endfor
} constants;

// What stands in for positions past the end of a row. It leaves the statistic as it is.
% for operand in element_inputs:
#define PADDING_${operand.name} ((real)(${"-INFINITY" if operand.holds_logits else 0}))
% endfor

// Rows, and the columns of a row, are each numbered through one or more strided dimensions.
typedef struct {
% for array in arrays:
    ${array.pointer} ${array.name};
% endfor
% for size in sizes:
    index ${size};
% endfor
} arrays;

## Splits `number` into the coordinates at0, at1, ... The last dimension runs fastest.
<%def name="unravel(kind, rank)">\
% for dim in range(rank - 1, 0, -1):
    index at${dim} = number % a.${kind}_extent${dim};
    number /= a.${kind}_extent${dim};
% endfor
    index at0 = number;\
</%def>\
<%def name="offset(operand, kind, rank)">\
${" + ".join(f"at{dim} * a.{operand.name}_{kind}_stride{dim}" for dim in range(rank))}\
</%def>\

// The same arrays, each pointing at the start of a row.
FUNCTION arrays at_row(arrays a, index number)
{
${unravel("row", row_rank)}
% for operand in operands:
    a.${operand.name} += ${offset(operand, "row", row_rank)};
% endfor
    return a;
}

% for operand in element_operands:
FUNCTION index ${operand.name}_column(arrays a, index number)
{
% if geometry.contiguous and not geometry.across:
    return number;
% else:
${unravel("column", column_rank)}
    return ${offset(operand, "column", column_rank)};
% endif
}

% endfor
% if column_rank == 1:
// The same arrays, with only the columns from `begin` to `end`.
FUNCTION arrays between(arrays a, index begin, index end)
{
% for operand in element_operands:
    a.${operand.name} += ${operand.name}_column(a, begin);
% endfor
    a.length = end - begin;
    return a;
}
% endif
