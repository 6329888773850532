## Moves runs of adjacent values between the arrays and local memory, where they are `scalar`s. There is room
## there for a whole vector at the end of a run.
% if geometry.streaming:
<%include file="kept.cl"/>
<%include file="deferred_stores.cl"/>
% endif

% for name in (operand.name for operand in element_inputs):
FUNCTION void read_run_${name}(LOCAL scalar* values, GLOBAL const stored_${name}* place, int count)
{
% if name in geometry.repeating:
    for (int i = 0; i < count; i += WIDTH) put_vector(values + i, load_repeated_${name}(place));
% else:
    int i = 0;
    for (; i + WIDTH <= count; i += WIDTH) put_vector(values + i, load_adjacent_${name}(place + i, WIDTH));
    if (i < count) put_vector(values + i, load_adjacent_${name}(place + i, count - i));
% endif
}

% endfor
% if not out.per_row:
FUNCTION void write_run(GLOBAL stored_out* place, LOCAL const scalar* values, int count)
{
% if geometry.streaming:
    deferred_stores rest = defer_run(place, values, count);
    drain(&rest, rest.lines);
% else:
    int i = 0;
    for (; i + WIDTH <= count; i += WIDTH) store_adjacent_out(place + i, WIDTH, take_vector(values + i));
    if (i < count) store_adjacent_out(place + i, count - i, take_vector(values + i));
% endif
}
% endif
