## A row of several dimensions has adjacent values only within the innermost: a piece. Finding a place takes a division,
## so a step finds one for each piece that it spans, and not for each value.

// The first component after `i` that lies in another piece, or else `count`.
FUNCTION int piece_end(row_tile s, index step, int i, int count)
{
    const index length = s.start.column_extent${column_rank - 1};
    return (int)fewer(i + length - (step * WIDTH + i) % length, count);
}

% for operand in element_operands:
<% name = operand.name %>\
FUNCTION real load_pieces_${name}(row_tile s, index step, int count)
{
    real value = 0;
    for (int begin = 0, end; begin < count; begin = end) {
        end = piece_end(s, step, begin, count);
        ${operand.pointer} place = s.start.${name} + ${name}_column(s.start, step * WIDTH + begin);
        components_${name} stored;
        VECTORIZE for (int i = 0; i < WIDTH; i++) stored.at[i] = begin <= i && i < end ? place[i - begin] : 0;
        value = COMPONENT < (scalar)begin ? value : DECODE_${name}(stored.whole);
    }
    return value;
}

% if operand.written:
FUNCTION void store_pieces_${name}(row_tile s, index step, int count, components_${name} stored)
{
    for (int begin = 0, end; begin < count; begin = end) {
        end = piece_end(s, step, begin, count);
        ${operand.pointer} place = s.start.${name} + ${name}_column(s.start, step * WIDTH + begin);
        VECTORIZE for (int i = 0; i < WIDTH; i++) if (begin <= i && i < end) place[i - begin] = stored.at[i];
    }
}

% endif
% endfor
