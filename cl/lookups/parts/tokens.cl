## What a token means. Those on a device are unchecked, so only a class leads to an address. The row has the classes from
## `first_class` on, and other processes may have the rest.
<%include file="entries.cl"/>

typedef struct {
    bool is_bad, is_here, is_kept;
    index column;
    element e;  // Adjusted.
} token;

FUNCTION token token_at(arrays row, index k, constants c)
{
    const index id = (index)*ENTRY(row, ids, k);
    const bool counts = id != row.ignore_index;
    token t;
    t.is_bad = counts && (id < 0 || id >= row.classes);
    t.column = counts && !t.is_bad ? id - row.first_class : -1;
    t.is_here = t.column >= 0 && t.column < row.length;
% for name in (operand.name for operand in element_inputs):
    t.e.${name} = t.is_here ? READ_${name}(row.${name} + ${name}_column(row, t.column)) : 0;
% endfor
    t.is_kept = t.is_here && ONE(IF_KEPT(t.e, (real)(1), (real)(0))) != 0;
    t.e = adjusted(t.e, c);
    return t;
}
