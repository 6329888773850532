## For kernels that read and write values one by one.
// A CPU computes a single number in every component, and takes the first.
#define ONE(value) (value)${".s0" * bool(vector)}
% for operand in operands:
#define READ_${operand.name}(place) ONE(DECODE_${operand.name}((${operand.vector_type(vector)})(*(place))))
#define WRITE_${operand.name}(place, value) (*(place) = ONE(ENCODE_${operand.name}((real)(value))))
% endfor

// An option is one number for the call, or one for each row.
% for name in (each.name for each in (*operation.inputs, *operation.parameters)):
% if name in named and named[name].per_row:
#define OPTION_${name}(a, c) ${f"READ_{name}((a).{name})" if named[name] in operands else f"((index)*(a).{name})"}
% elif name not in named:
#define OPTION_${name}(a, c) (${"a" if name in integers else "c"}).${name}
% endif
% endfor
