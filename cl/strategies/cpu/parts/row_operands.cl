## The operands that have a value for each row, in vectors whose components are `count` rows, `step` apart.
FUNCTION constants with_inputs_of_rows(constants c, arrays all, index first, int step, int count)
{
% for name in (operand.name for operand in row_inputs):
    components_${name} ${name};
    for (int i = 0; i < WIDTH; i++) ${name}.at[i] = i < count ? *row_among(all, first, step, i).${name} : 0;
    c.${name} = DECODE_${name}(${name}.whole);
% endfor
% for name in label_values:
    union { real whole; scalar at[WIDTH]; } ${name};
    for (int i = 0; i < WIDTH; i++) ${name}.at[i] = i < count ? ${name}_of(row_among(all, first, step, i)) : 0;
    c.${name} = ${name}.whole;
% endfor
    return with_temperature(c);
}

FUNCTION void write_summaries_of_rows(summary s, arrays all, index first, int step, int count)
{
% for name in (operand.name for operand in row_outputs):
    components_${name} ${name};
    ${name}.whole = ENCODE_${name}(s.${name});
    for (int i = 0; i < count; i++) *row_among(all, first, step, i).${name} = ${name}.at[i];
% endfor
}
