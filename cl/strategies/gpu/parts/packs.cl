## How a lane moves its VALUES between memory and registers: PACKS aligned runs of WIDTH values, each by one
## instruction, and SCALARS values one by one.
<%! CARRIERS = {2: "ushort", 4: "uint", 8: "uint2", 16: "uint4"} %>\
#define WIDTH ${geometry.width}
#define PACKS ${geometry.packs}
#define SCALARS ${geometry.scalars}
#define VALUES (PACKS * WIDTH + SCALARS)

% for output in element_outputs:
FUNCTION void store_${output.name}_scalar(${output.pointer} place, real value)
{
% if accumulate:
    value += DECODE_${output.name}(*place);
% endif
    *place = ENCODE_${output.name}(value);
}

% endfor
% if geometry.packs:
% for operand in element_operands:
<% size = geometry.width * operand.dtype.itemsize %>\
typedef ${CARRIERS[size]} ${operand.name}_carrier;
typedef union {
    ${operand.name}_carrier whole;
% if size >= 4:
    uint words[${size // 4}];
% endif
    ${operand.dtype.c_name} at[WIDTH];
} ${operand.name}_pack;

## Intel's compiler leaves a union in memory if it is used in parts of words too. NVIDIA's finds the best instructions for those.
<% name, stored, per_word = operand.name, operand.dtype.c_name, 4 // operand.dtype.itemsize %>\
% if per_word > 1 and size >= 4 and not target.ptx:
#define GET_${name}(pack, i) ((${stored})((pack).words[(i) / ${per_word}] >> (i) % ${per_word} * ${32 // per_word}))
#define APPEND_${name}(pack, i, value) ((pack).words[(i) / ${per_word}] = ((i) % ${per_word} ? (pack).words[(i) / ${per_word}] : 0) \
    | (uint)(${"ushort" if per_word == 2 else "uchar"})(value) << (i) % ${per_word} * ${32 // per_word})
% else:
#define GET_${name}(pack, i) ((pack).at[i])
#define APPEND_${name}(pack, i, value) ((pack).at[i] = (value))
% endif

FUNCTION real unpack_${operand.name}(${operand.name}_pack pack, int i)
{
% if operand.dtype.name == "bfloat16":
    // Either half of a word takes one instruction, which compilers do not see.
    return as_float(i % 2 ? pack.words[i / 2] & 0xffff0000u : pack.words[i / 2] << 16);
% else:
    return DECODE_${operand.name}(GET_${name}(pack, i));
% endif
}

% endfor
% for output in element_outputs:
<% name = output.name %>\
FUNCTION void store_${name}_pack(${output.pointer} first, real* values)
{
    GLOBAL ${name}_carrier* place = (GLOBAL ${name}_carrier*)first;
    ${name}_pack pack;
% if accumulate:
    pack.whole = *place;
    UNROLL for (int i = 0; i < WIDTH; i++) values[i] += unpack_${name}(pack, i);
% endif
% if output.dtype.is_16_bit_float and target.ptx >= 80:
    UNROLL for (int i = 0; i < WIDTH; i += 2)
        pack.words[i / 2] = ptx_to_${output.dtype.name}_pair(values[i], values[i + 1]);
% else:
    UNROLL for (int i = 0; i < WIDTH; i++) APPEND_${name}(pack, i, ENCODE_${name}(values[i]));
% endif
    STORE_STREAMING(${CARRIERS[geometry.width * output.dtype.itemsize]}, place, pack.whole);
}

% endfor
% endif
