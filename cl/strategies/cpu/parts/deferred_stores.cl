## Streaming stores pass the caches by, and so save reading the output's old bytes. A core stalls on a burst of
## them, so results are kept, and leave a cache line at a time between later arithmetic.
typedef struct {
    GLOBAL real* place;
    KEPT const scalar* values;
    int lines;
} deferred_stores;

FUNCTION int values_before_line(GLOBAL const scalar* place)
{
    return (int)(-(size_t)place % sizeof(real) / sizeof(scalar));
}

// Less than a vector, in pieces of a half, a quarter and so on. A loop over single values would be hard to predict.
FUNCTION void copy_few(GLOBAL scalar* restrict place, KEPT const scalar* restrict values, int count)
{
    UNROLL for (int size = WIDTH / 2; size; size /= 2) {
        const int done = count & -2 * size;
        if (count & size) UNROLL for (int i = 0; i < size; i++) place[done + i] = values[done + i];
    }
}

// Writes the two ends at once, since they share their lines.
FUNCTION deferred_stores defer_run(GLOBAL scalar* place, KEPT const scalar* values, int count)
{
    const int head = min(values_before_line(place), count);
    const deferred_stores rest = {(GLOBAL real*)(place + head), values + head, (count - head) / WIDTH};
    const int tail = head + rest.lines * WIDTH;
    copy_few(place, values, head);
    copy_few(place + tail, values + tail, count - tail);
    return rest;
}

FUNCTION void drain(deferred_stores* b, int most_lines)
{
    for (int i = 0; i < most_lines && b->lines; i++, b->lines--, b->values += WIDTH)
        STORE_STREAMING(real, b->place++, RECALL(b->values, WIDTH));
}

// A load waits for a recent store to the same offset in any page. So stores that would drain in step with the
// reading of `source` get a lead.
FUNCTION void drain_apart_from(deferred_stores* b, size_t source)
{
    const int page_bytes = 4096, near_lines = 6;
    if (((size_t)(b->place + near_lines) - source) % page_bytes < 2 * near_lines * sizeof(real))
        drain(b, 2 * near_lines);
}
