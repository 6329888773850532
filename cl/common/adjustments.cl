## Bias, masks and targets. Strategies pass every element through `adjusted`, so that operations see only
## logits, padding in place of what is removed, and targets that are smoothed and weighted.
<% tests = ["e.within"] * marked + ["(e.mask != 0)"] * ("mask" in named) %>\
#define REMOVED ((real)(${"-INFINITY" if operation.removed else 0}))

% if tests:
FUNCTION flag is_kept(element e)
{
    return ${" & ".join(tests)};
}

% endif
FUNCTION element adjusted(element e, constants c)
{
% if "bias" in named:
    e.x = biased(e.x, e.bias, c);
% endif
% for name in (operand.name for operand in element_inputs if tests and operand.sets_type and not operation.of_loss):
    e.${name} = is_kept(e) ? e.${name} : PADDING_${name};
% endfor
<% weighted = " * e.weight" if "weight" in named and named["weight"].per_element else "" %>\
% if operation.smoothed:
    e.target = e.within ? (${"e.target * c.on_target + " if "target" in named else ""}c.off_target)${weighted} : (real)(0);
% elif "target" in named:
    e.target = e.target${weighted};
% endif
% if "label" in named:
    e.extra_target = ${"c.on_target" if operation.smoothed else "1"}${weighted};
% endif
    return e;
}

// A removed position has the same result even in a row of NaN.
FUNCTION real if_kept(element e, real value)
{
    return ${"is_kept(e) ? value : REMOVED" if tests else "value"};
}
