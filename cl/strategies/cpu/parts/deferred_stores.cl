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

// Writes the two ends at once, since they share their lines.
FUNCTION deferred_stores defer_run(GLOBAL scalar* place, KEPT const scalar* values, int count)
{
    const int head = min(values_before_line(place), count);
    const deferred_stores rest = {(GLOBAL real*)(place + head), values + head, (count - head) / WIDTH};
    for (int i = 0; i < head; i++) place[i] = values[i];
    for (int i = head + rest.lines * WIDTH; i < count; i++) place[i] = values[i];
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
