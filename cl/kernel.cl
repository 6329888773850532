## A kernel: one operation on one strategy. Rendering starts here.
<%include file="/dialect/${target.dialect}.cl"/>
<%include file="/common/real.cl"/>
<%include file="/common/storage.cl"/>
<%include file="/common/division.cl"/>
<%include file="/common/exponential.cl"/>
<%include file="/common/operands.cl"/>
<%include file="/common/temperature.cl"/>
% if "label" in named or "labels" in named:
<%include file="/common/labels.cl"/>
% endif
% if bounded:
<%include file="/common/bounds.cl"/>
% endif
<%include file="/common/adjustments.cl"/>
% if operation.on_tokens:
<%include file="/tokens/${geometry.strategy}.cl"/>
% elif operation.looks_up:
<%include file="/lookups/${operation.template}.cl"/>
% else:
<%include file="/${'phases' if operation.phase else 'ops'}/${operation.phase or operation.template}.cl"/>
<%include file="/strategies/${'cpu' if target.cpu else 'gpu'}/${geometry.strategy}.cl"/>
% endif

// One argument is quicker to pass than many. Offsets are in bytes, and a call's shapes settle the sizes.
typedef struct {
% for array in arrays:
    index ${array.name}_offset;
% endfor
% for size in sizes:
    index ${size};
% endfor
% for parameter in parameters:
    ${"index" if parameter.is_integer else "scalar"} ${parameter.name};
% endfor
} arguments;

KERNEL(${geometry.group_size}) ${kernel_name}(
% for array in arrays:
    ${array.pointer} ${array.name},
% endfor
    const arguments given)
{
    SHARED local_memory shared;

    arrays all;
% for array in arrays:
    all.${array.name} = (${array.pointer})((GLOBAL char*)${array.name} + given.${array.name}_offset);
% endfor
% for name in integers:
    all.${name} = given.${name};
% endfor
% if bounded and "skipped" not in affine:
    all.skipped = 0;
% endif

    constants c;
    c.temperature_exponent = (int)given.temperature_exponent;
% for name in reals:
    c.${name} = given.${name};
% endfor
% if "labels" in named:
    c.all = all;
% endif

    walk(all, c, &shared);
}
