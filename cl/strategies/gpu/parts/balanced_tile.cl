## Coefficients far from 1 are rare, so a lane first asks whether its tile has any. `c` has the constants of its rows.
FUNCTION void balance_tile(element* at, const constants* c)
{
% if "b" in named:
    bool are_usual = true;
    UNROLL for (int i = 0; i < VALUES; i++) are_usual &= is_usual(at[i].b);
    if (are_usual) return;
    UNROLL for (int i = 0; i < VALUES; i++) at[i] = balanced(at[i], c[i % DEPTH]);
% endif
}
