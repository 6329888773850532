## The total weight of the labels that are not ignored. One that is no class counts as 1, and so spoils no other row.
<%include file="/statistics/sum.cl"/>

typedef struct {
    real out;
} summary;

FUNCTION scalar weight_of(scalar label, arrays all)
{
    const bool counted = label == label && label != (scalar)all.ignore_index;  // Padding is NaN.
    return counted ? looked_up_weight(fabs(label) < 0x1p62f ? (index)label : -1, all, 1) : 0;
}

FUNCTION real term_of(element e, real maximum, constants c)
{
    union { real whole; scalar at[sizeof(real) / sizeof(scalar)]; } each = {e.labels};
    for (int i = 0; i < sizeof(real) / sizeof(scalar); i++) each.at[i] = weight_of(each.at[i], c.all);
    return each.whole;
}

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const summary s = {sum_of_terms(row)};
    return s;
}
