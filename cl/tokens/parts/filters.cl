## Top-k, top-p and min-p, each of which moves a row's cut forward.
## What a call leaves out is a constant, and so is compiled out.
% for name, neutral in ("top_k", 0), ("top_p", 1), ("min_p", 0), ("is_cold", 0):
% if not operation.has(name):
#define OPTION_${name}(a, c) ${neutral}
% endif
% endfor

typedef struct {
    int top_k;  // It is 0 where that keeps everything.
    scalar top_p, min_p;
    bool is_cold;  // Its temperature is 0.
    bool are_good;
} filters;

FUNCTION filters filters_of(const row* r)
{
    filters f;
    const index k = OPTION(top_k);
    f.top_p = OPTION(top_p);
    f.min_p = OPTION(min_p);
    f.are_good = k >= 0 && f.top_p >= 0 && f.top_p <= 1 && f.min_p >= 0 && f.min_p <= 1;
% if "temperature" in named:
    const scalar temperature = OPTION(temperature);
    f.is_cold = temperature == 0;
    f.are_good = f.are_good && temperature >= 0 && temperature < INFINITY;
% else:
    f.is_cold = OPTION(is_cold);
% endif
    f.top_k = k < r->a.length ? (int)k : 0;
    if (f.is_cold || f.top_p == 0 || k == 1) {
        f.top_k = 1;
        f.top_p = 1;
        f.min_p = 0;
    }
    return f;
}

// The last rank with this weight. Bisecting the keys is exact for any logits and temperature, as a formula is not.
FUNCTION rank last_weighing(const row* r, scalar weight)
{
    const scalar least = log(weight);
    key light = -INFINITE_KEY, heavy = key_of(r->maximum);
    while (light + 1 < heavy) {
        const key middle = (light >> 1) + (heavy >> 1) + (light & heavy & 1);
        if (log_weight(r, value_of(middle)) >= least) heavy = middle;
        else light = middle;
    }
    return rank_of(heavy, LAST_COLUMN);
}

// For a row whose maximum is finite.
FUNCTION rank cut_of(row* r, filters f)
{
    rank cut = LAST_FINITE;
    if (f.top_k) cut = kth_in_rank(r, f.top_k, cut);

    scalar whole = 0, least = f.min_p;
    if (f.top_p < 1) {
        whole = f.top_k ? weight_until(r, cut, NO_COLUMN, FOR_FILTER) : weight_of_blocks_until(r, cut, NO_COLUMN);
        // All the lighter tokens together weigh under half of what top-p removes.
        if (!r->listed) least = fmax(least, (1 - f.top_p) * whole / (2 * (scalar)r->a.length));
    }
    if (least > 0) cut = earlier(cut, last_weighing(r, least));
    if (f.top_p < 1) cut = cut_at(r, (u64)fmax(ceil(fixed_weight(r, f.top_p * whole)), (scalar)1), BY_WEIGHT, cut);
    return cut;
}
