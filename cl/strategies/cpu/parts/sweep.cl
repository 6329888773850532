## Runs the caller's body on the element `e` of each `step`. Whole vectors have a loop of their own, in
## which `count` is a constant.
<%def name="sweep(begin, end)">\
    {
        index step = ${begin};
% for stop, count in (f"fewer({end}, s.whole_steps)", "WIDTH"), (end, "s.remainder"):
        for (; step < ${stop}; step++) {
            const int count = ${count};
            const element e = load_element(s, step, count, c);
            ${caller.body()}
        }
% endfor
    }
</%def>
