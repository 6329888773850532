## A loss's targets, smoothed and weighted. A label's own share is kept apart, since one element gets it.
FUNCTION element with_targets(element e, constants c)
{
    const real weight = ${"e.weight" if named.get("weight") in element_inputs else 1};
% if "label" in named and operation.smoothed:
    e.extra_target = c.on_target * weight;
    e.target = e.within ? c.off_target * weight : (real)(0);
% elif "label" in named:
    e.extra_target = weight;
% elif operation.smoothed:
    e.target = e.within ? (e.target * c.on_target + c.off_target) * weight : (real)(0);
% else:
    e.target *= weight;
% endif
    return e;
}
