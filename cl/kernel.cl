## A kernel: one operation on one strategy. Rendering starts here.
<%include file="/dialect/${target.dialect}.cl"/>
<%include file="/common/real.cl"/>
<%include file="/common/storage.cl"/>
<%include file="/common/division.cl"/>
<%include file="/common/exponential.cl"/>
<%include file="/common/operands.cl"/>
<%include file="/common/temperature.cl"/>
% if operation.of_loss:
<%include file="/common/labels.cl"/>
% endif
% if marked:
<%include file="/common/marks.cl"/>
% endif
<%include file="/common/adjustments.cl"/>
% if operation.stage:
<%include file="/stages/${operation.stage}.cl"/>
% else:
<%include file="/ops/${operation.name}.cl"/>
% endif
<%include file="/strategies/${'cpu' if target.cpu else 'gpu'}/${geometry.strategy}.cl"/>

// As _kernels/launch.py packs them. One argument is quicker to pass than many.
typedef struct {
% for size in sizes:
    index ${size};
% endfor
    index temperature_exponent;
% for name in reals:
    scalar ${name};
% endfor
} scalars;

KERNEL(${geometry.group_size}) ${kernel_name}(
% for array in arrays:
    ${array.pointer} ${array.name}, index ${array.name}_offset,
% endfor
    const scalars given)
{
    SHARED local_memory shared;

    arrays all;
% for array in arrays:
    all.${array.name} = (${array.pointer})((GLOBAL char*)${array.name} + ${array.name}_offset);
% endfor
% for size in sizes:
    all.${size} = given.${size};
% endfor
% if marked and "skipped" not in ramps:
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
