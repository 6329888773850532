## Runs the caller's body on the element `e` of each `step`. Whole vectors have a loop of their own, in
## which `count` is a constant. Along a row with bounds, so have those that hold neither its label nor its end.
<%def name="sweep(begin, end)">\
    {
        index step = ${begin};
% if bounded and not geometry.across:
        while (step < ${end}) {
            for (const index stop = fewer(${end}, interior_until(s, step)); step < stop; step++) {
                const int count = WIDTH;
                const bool is_read = true;
                const element e = adjusted(with_position(load_inputs(s, step, count, is_read), ~(flag)(0), 0), c);
                ${caller.body()}
            }
            if (step < ${end}) {
                const int count = step < s.whole_steps ? WIDTH : s.remainder;
                const bool is_read = IS_READ(s, step);
                const element e = load_element(s, step, count, c);
                ${caller.body()}
                step++;
            }
        }
% else:
% for stop, count in (f"fewer({end}, s.whole_steps)", "WIDTH"), (end, "s.remainder"):
        for (; step < ${stop}; step++) {
            const int count = ${count};
            const bool is_read = IS_READ(s, step);
            const element e = load_element(s, step, count, c);
            ${caller.body()}
        }
% endfor
% endif
    }
</%def>
