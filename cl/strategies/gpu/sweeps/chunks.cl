## Which part of which row block a group takes, and where the chunks' statistics lie. In both, neighbours in memory come next to each other.
typedef struct {
    index block, part;
} unit;

FUNCTION unit unit_of(arrays all, uint number, index parts)
{
% if geometry.across:
    const uint blocks = (uint)GROUP_COUNT / (uint)parts;
    const unit u = {number % blocks, number / blocks};
% else:
    const unit u = {number / (uint)parts, number % (uint)parts};
% endif
    return u;
}

FUNCTION index chunk_step(arrays all)
{
    return ${"all.rows" if geometry.across else 1};
}

FUNCTION GLOBAL statistic* stored_statistic(arrays all, index row, index chunk)
{
    return (GLOBAL statistic*)all.scratch + ${"chunk * all.rows + row" if geometry.across else "row * all.chunks + chunk"};
}
