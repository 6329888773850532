## A stretch is VALUES consecutive columns that one lane holds. `row` points at the first of them.
<%include file="packs.cl"/>

FUNCTION void prefetch_stretch(arrays row)
{
% for operand in element_inputs:
    PREFETCH(row.${operand.name}, 0);
% endfor
}

// Only the first `count` exist.
FUNCTION void load_stretch(element* at, arrays row, int count)
{
% if geometry.packs:
    if (count >= VALUES) {
% for name in (operand.name for operand in element_inputs):
        ${name}_pack ${name}_packs[PACKS];
        UNROLL for (int p = 0; p < PACKS; p++) ${name}_packs[p].whole = ((GLOBAL const ${name}_carrier*)row.${name})[p];
% endfor
% for name in (operand.name for operand in element_inputs):
        UNROLL for (int i = 0; i < VALUES; i++) at[i].${name} = unpack_${name}(${name}_packs[i / WIDTH], i % WIDTH);
% endfor
        return;
    }
% endif
% for operand in element_inputs:
<% name = operand.name %>\
    ${operand.dtype.c_name} ${name}_singles[VALUES];
    UNROLL for (int i = 0; i < VALUES; i++) ${name}_singles[i] = i < count ? row.${name}[${name}_column(row, i)] : 0;
% endfor
% for name in (operand.name for operand in element_inputs):
    UNROLL for (int i = 0; i < VALUES; i++) at[i].${name} = DECODE_${name}(${name}_singles[i]);
% endfor
}

// Only those from `begin` to `end` are written.
FUNCTION void store_stretch(real* results, arrays row, int begin, int end)
{
% if geometry.packs:
    if (begin <= 0 && end >= VALUES) {
        UNROLL for (int i = 0; i < VALUES; i += WIDTH) store_pack(row.out + i, results + i);
        return;
    }
    if (begin >= VALUES || end <= 0) return;
% endif
    UNROLL for (int i = 0; i < VALUES; i++)
        if (i >= begin && i < end) store_single(row.out + out_column(row, i), results[i]);
}
