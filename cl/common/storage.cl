## Between what an array stores and `real`. The 16-bit floats are stored as ushort, so no device needs fp16.
<%
    stored = {operand.dtype.name for operand in named.values()}
    floats, words, bits = "float" + vector, "uint" + vector, "ushort" + vector
%>\
% if "float16" in stored:
FUNCTION ${floats} from_float16(${bits} bits)
{
% if target.ptx:
    return ptx_from_float16(bits);
% else:
    return vload_half${vector}(0, (const half*)&bits);
% endif
}

FUNCTION ${bits} to_float16(${floats} value)
{
% if target.ptx:
    return ptx_to_float16(value);
% else:
    ${bits} bits;
    vstore_half${vector}(value, 0, (half*)&bits);
    return bits;
% endif
}

% endif
% if "bfloat16" in stored:
FUNCTION ${floats} from_bfloat16(${bits} bits)
{
    return as_${floats}(convert_${words}(bits) << 16);
}

// Rounds to nearest, ties to even. A NaN is set apart, or the carry could turn it into a number.
FUNCTION ${bits} to_bfloat16(${floats} value)
{
% if target.ptx >= 80:
    return (ushort)ptx_to_bfloat16_pair(value, 0);
% else:
    ${words} word = as_${words}(value);
    ${words} rounded = (word + 0x7fffu + ((word >> 16) & 1u)) >> 16;
    return convert_${bits}(value == value ? rounded : (${words})(0x7fc0u));
% endif
}

% endif
% for operand in named.values():
% if operand.dtype.is_16_bit_float:
#define DECODE_${operand.name}(stored) convert_${scalar}${vector}(from_${operand.dtype.name}(stored))
#define ENCODE_${operand.name}(value) to_${operand.dtype.name}(convert_${floats}(value))
% else:
#define DECODE_${operand.name}(stored) convert_${scalar}${vector}(stored)
#define ENCODE_${operand.name}(value) ${f"convert_{floats}" if operand.dtype.name == "float32" else ""}(value)
% endif
% endfor
