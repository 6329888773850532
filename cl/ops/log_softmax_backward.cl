## dx = (dy - e^y sum(dy)) / temperature. A sum of 0 takes nothing away, even where y is NaN.
<%include file="/statistics/sum.cl"/>

typedef real summary;

FUNCTION real term_of(element e, real maximum, constants c)
{
    return e.dy;
}

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    return sum_of_terms(row);
}

FUNCTION real result(element e, real term, summary total_dy, constants c)
{
    const real y = total_dy == 0 ? (real)(0) : e.y;  // Choosing after the exponential would be a branch.
    return if_kept(e, over_temperature(e.dy - exp_full(y) * total_dy, c));
}
