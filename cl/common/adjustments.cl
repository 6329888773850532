## Strategies pass every element through `adjusted`. So operations see only logits, and padding in place of
## what is removed.
% if "label" in named or "target" in named:
<%include file="targets.cl"/>
% endif
% if operation.cap:
<%include file="cap.cl"/>
% endif
#define REMOVED ((real)(${{"nan": "NAN", "-inf": "-INFINITY"}.get(str(operation.removed), 0)}))

% if "mask" in named:
## PyOpenCL's comparisons give int8, and its ~ turns their 1 and 0 into -2 and -1.
#define IS_TRUE(flag) (${"(flag != 0) & (flag != -2)" if named["mask"].dtype.name == "int8" else "flag != 0"})
% endif
<% tests = ["e.within"] * bounded + ["IS_TRUE(e.mask)"] * ("mask" in named) + ["(e.b != 0)"] * ("b" in named) %>\
% if tests:
#define IF_KEPT(e, value, otherwise) ((${" & ".join(tests)}) ? (value) : (otherwise))
% else:
#define IF_KEPT(e, value, otherwise) (value)
% endif

FUNCTION element adjusted(element e, constants c)
{
% if operation.cap:
    e = with_cap(e, c);
% endif
% if "label" in named or "target" in named:
    return with_targets(e, c);  // Only whole rows are removed, and their statistics do not matter.
% else:
% if "bias" in named:
    e.x = ${"e.x + e.bias" if operation.cap else "biased(e.x, e.bias, c)"};
% elif "logit_bias" in named:
    e.x += e.logit_bias;
% endif
% for name in (operand.name for operand in element_inputs if operand.sets_type or (operand.name == "b" and len(tests) > 1)):
    e.${name} = IF_KEPT(e, e.${name}, PADDING_${name});
% endfor
    return e;
% endif
}

// Takes a result back through the adjustments. A removed position has the same one even in a row of NaN.
FUNCTION real if_kept(element e, real value)
{
    return IF_KEPT(e, value${" * e.slope" * operation.has_slopes}, REMOVED);
}
