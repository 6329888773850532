## Bias, masks and targets. Strategies pass every element through `adjusted`, so that operations see only
## logits, padding in place of what is removed, and weighted probabilities.
<% tests = ["e.within"] * operation.shortens_rows + ["(e.mask != 0)"] * ("mask" in named) %>\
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
% for name in (operand.name for operand in element_inputs if tests and operand.sets_type):
    e.${name} = is_kept(e) ? e.${name} : PADDING_${name};
% endfor
% if operation.smoothed:
    e.target = e.within ? e.target * c.on_target + c.off_target : (real)(0);
% endif
% if "weight" in named and named["weight"].per_element:
    e.target *= e.weight;
% endif
    return e;
}

// A removed position gives `otherwise` even in a row of NaN.
FUNCTION real if_kept(element e, real value, scalar otherwise)
{
    return ${"is_kept(e) ? value : (real)(otherwise)" if tests else "value"};
}
