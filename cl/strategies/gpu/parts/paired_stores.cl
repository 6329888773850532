## Two outputs that take every second place are most likely interleaved in one array. Stored apart, each would write
## half of every memory sector.
<%page args="first, second"/>\
<%namespace name="unrolled" file="unrolled.cl"/>\
<% size = first.dtype.itemsize; carrier = {2: "uint", 4: "uint2", 8: "uint4"}[size] %>\

// Whether the two share each aligned pair of places, in either order.
FUNCTION bool are_paired(row_span row)
{
    return ((size_t)row.start.${first.name} ^ (size_t)row.start.${second.name}) == ${size};
}

FUNCTION void store_pairs(real* firsts, real* seconds, row_span row, index number)
{
    const int swapped = (size_t)row.start.${first.name} / ${size} % 2;
    <%unrolled:each variable="i" count="${geometry.scalars}">
        union { ${carrier} whole; ${first.dtype.c_name} at[2]; } pair;
        pair.at[0] = ENCODE_${first.name}(swapped ? seconds[i] : firsts[i]);
        pair.at[1] = ENCODE_${first.name}(swapped ? firsts[i] : seconds[i]);
        GLOBAL ${carrier}* place = (GLOBAL ${carrier}*)(${first.name}_scalar_place(row, number, i) - swapped);
        if (has_scalar(row, number, i)) STORE_STREAMING(${carrier}, place, pair.whole);
    </%unrolled:each>
}
