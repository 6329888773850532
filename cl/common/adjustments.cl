## Strategies pass every element through `adjusted`. So operations see only logits, and padding in place of
## what is removed.
% if operation.name == "cross_entropy":
<%include file="targets.cl"/>
% endif
#define REMOVED ((real)(${"-INFINITY" if operation.removed else 0}))

% if marked and "mask" in named:
#define IF_KEPT(e, value, otherwise) ((e.within & (e.mask != 0)) ? (value) : (otherwise))
% elif marked:
#define IF_KEPT(e, value, otherwise) (e.within ? (value) : (otherwise))
% elif "mask" in named:
#define IF_KEPT(e, value, otherwise) (e.mask != 0 ? (value) : (otherwise))
% else:
#define IF_KEPT(e, value, otherwise) (value)
% endif

FUNCTION element adjusted(element e, constants c)
{
% if operation.name == "cross_entropy":
    return with_targets(e, c);  // Only whole rows are removed, and their statistics do not matter.
% else:
% if "bias" in named:
    e.x = biased(e.x, e.bias, c);
% endif
% for name in (operand.name for operand in element_inputs if operand.sets_type):
    e.${name} = IF_KEPT(e, e.${name}, PADDING_${name});
% endfor
    return e;
% endif
}

// A removed position has the same result even in a row of NaN.
FUNCTION real if_kept(element e, real value)
{
    return IF_KEPT(e, value, REMOVED);
}
