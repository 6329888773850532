## What an operation sees of its operands, and where they lie in memory.

// The inputs at one position of a row.
typedef struct {
% for operand in element_inputs:
    real ${operand.name};
% endfor
% if operation.has_slopes:
    real slope;  // The cap's.
% endif
% if bounded:
    flag within;  // Within its row's valid length.
% endif
% if "label" in named:
    flag at_label;
    real extra_target;  // What the element gets if it is.
% if operation.smoothed:
    real target;
% endif
% endif
} element;

// What stands in for positions past the end of a row. It leaves the statistic as it is.
% for operand in element_inputs:
#define PADDING_${operand.name} ((real)(${operand.padding}))
% endfor

// Rows, and the columns of a row, are each numbered through one or more strided dimensions.
typedef struct {
% for array in arrays:
    ${array.pointer} ${array.name};
% endfor
% for name in integers:
    index ${name};
% endfor
% if bounded and "skipped" not in affine:
    index skipped;
% endif
} arrays;

// What holds for a whole row.
typedef struct {
% for name in reals:
    ${"real" if name == "inverse_temperature" and "temperature" in named else "scalar"} ${name};
% endfor
% if "temperature" in named:
    real boost;
% endif
    int temperature_exponent;
% for name in [operand.name for operand in row_inputs] + label_values:
    real ${name};
% endfor
% if "labels" in named:
    arrays all;
% endif
} constants;

## Splits `number` into the coordinates at0, at1, ... The last dimension runs fastest.
<%def name="unravel(kind, rank)">\
% for dim in range(rank - 1, 0, -1):
    index at${dim} = number % a.${kind}_extent${dim};
    number /= a.${kind}_extent${dim};
% endfor
    index at0 = number;\
</%def>\
<%def name="offset(name, kind, rank)">\
${" + ".join(f"at{dim} * a.{name}_{kind}_stride{dim}" for dim in range(rank))}\
</%def>\

// The same arrays, each pointing at the start of a row.
FUNCTION arrays at_row(arrays a, index number)
{
${unravel("row", row_rank)}
% for name in strided:
    a.${name} += ${offset(name, "row", row_rank)};
% endfor
    return a;
}

// So many rows further along the innermost dimension.
FUNCTION arrays rows_on(arrays row, int count)
{
% for name in strided:
    row.${name} += count * row.${name}_row_stride${row_rank - 1};
% endfor
    return row;
}

% for operand in element_operands:
FUNCTION index ${operand.name}_column(arrays a, index number)
{
% if geometry.contiguous and not geometry.across:
    return ${0 if operand.name in geometry.repeating else "number"};
% elif geometry.column_strides:
    return number * ${geometry.column_strides[loop.index]};
% else:
${unravel("column", column_rank)}
    return ${offset(operand.name, "column", column_rank)};
% endif
}

% endfor
// The same arrays, with only the columns from `begin` to `end`. `begin` is a whole number of steps along
// the slowest dimension.
FUNCTION arrays between(arrays a, index begin, index end)
{
% for operand in element_operands:
    a.${operand.name} += ${operand.name}_column(a, begin);
% endfor
    a.length = end - begin;
% if bounded:
    a.skipped += begin;
% endif
    return a;
}
