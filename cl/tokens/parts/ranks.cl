## Tokens rank by their logits, and then by their lower column. A rank holds both as integers, so no two are equal,
## and the range between two can be cut into bins.
<%
    is_double, plain = scalar == "double", not (operation.has("logit_bias") or operation.has("logit_softcap"))
    stored = named["x"].dtype.name
    dropped = {"bfloat16": 16, "float16": 13}.get(stored, 0) if plain and not is_double else 0
    fraction, bits = (52, 64) if is_double else (23, 32)
%>\
// A logit's key has its sign, and the bits of its magnitude less the low ones that are always 0.
typedef ${"i64" if is_double else "int"} key;
#define INFINITE_KEY ((key)${2047 if is_double else 255} << ${fraction - dropped})
#define NAN_KEY (INFINITE_KEY + 1)

FUNCTION key key_of(scalar x)
{
    const key word = as_${"long" if is_double else "int"}(x);
    key size = (word & ${hex(2 ** (bits - 1) - 1)}) >> ${dropped};
% if target.flushes and not is_double:
    if (size < 1 << ${fraction - dropped}) size = 0;  // As in the comparisons that find a block's maximum.
% endif
    return size > INFINITE_KEY ? NAN_KEY : word < 0 ? -size : size;
}

FUNCTION scalar value_of(key k)
{
    return copysign(as_${scalar}((k < 0 ? -k : k) << ${dropped}), (scalar)k);
}

#define LAST_COLUMN 0x7fffffff
% if is_double:
typedef struct {
    key of_logit;
    int column;
} rank;

FUNCTION rank rank_of(key k, int column)
{
    rank r;
    r.of_logit = k;
    r.column = column;
    return r;
}

FUNCTION key key_in(rank r) { return r.of_logit; }
FUNCTION int column_in(rank r) { return r.column; }
FUNCTION bool before(rank a, rank b) { return a.of_logit > b.of_logit || (a.of_logit == b.of_logit && a.column < b.column); }
% else:
typedef i64 rank;

FUNCTION rank rank_of(key k, int column) { return (rank)((u64)k << 32 | (uint)(LAST_COLUMN - column)); }
FUNCTION key key_in(rank r) { return (key)(r >> 32); }
FUNCTION int column_in(rank r) { return LAST_COLUMN - (int)r; }
FUNCTION bool before(rank a, rank b) { return a > b; }
% endif

// No token has the last column, so these come after every token, and after every finite one.
#define LAST_RANK rank_of(-INFINITE_KEY, LAST_COLUMN)
#define LAST_FINITE rank_of(1 - INFINITE_KEY, LAST_COLUMN)
#define FIRST_RANK rank_of(NAN_KEY, 0)

FUNCTION scalar logit_in(rank r) { return value_of(key_in(r)); }

FUNCTION rank earlier(rank a, rank b)
{
    if (before(b, a)) a = b;
    return a;
}

FUNCTION rank later(rank a, rank b)
{
    if (before(a, b)) a = b;
    return a;
}

// For a cut, which is the last rank that stays.
FUNCTION flag stays(real x, flag column, rank cut)
{
    return (x > logit_in(cut)) | ((x == logit_in(cut)) & (column <= column_in(cut)));
}
