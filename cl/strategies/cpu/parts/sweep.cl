## Runs the caller's body on the element `e` of each `step`. Whole vectors have a loop of their own, in
## which `count` is a constant. Along a marked row, so have those that no mark touches.
<%def name="sweep(begin, end)">\
    {
        index step = ${begin};
% if marked and not geometry.across:
        while (step < ${end}) {
            for (const index stop = fewer(${end}, unmarked_until(s, step)); step < stop; step++) {
                const int count = WIDTH;
                const bool is_read = true;
                const element e = adjusted(with_marks(load_inputs(s, step, count, is_read), ~(flag)(0), 0), c);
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
