"""Checks a call's shapes, and gives every operand the axes of its leading one."""

from math import prod

from .._core.call import AffineIndex
from .._core.dtypes import BOOL
from .._core.operands import OFFSETS, Operand, Span
from .._core.overlap import overlaps_itself
from .._core.views import (
    Axes,
    Shape,
    Strides,
    broadcast_strides,
    contiguous_strides,
    in_fortran_order,
)
from .arguments import only_axis, reduced_shape
from .spec import CallSpec
from .values import advice_on_offsets

Affine = tuple[AffineIndex, ...]

MOST_TOKENS = 2**31 - 2**10  # Kernels number a row's columns, and some past its end, in 32 bits.


def shape_of(operand: Operand, spec: CallSpec, shapes: list[Shape]) -> Shape:
    """For an operand that does not broadcast, in a call whose inputs have these shapes."""
    shape = shapes[spec.operation.lead]
    if operand.per_segment:
        offsets, (axis,) = shapes[spec.operation.inputs.index(OFFSETS)], spec.axes
        _check_offsets(offsets, shape[axis], least=2 if shape[axis] else 1)
        return _with_length(shape, axis, offsets[0] - 1)
    if operand.is_list and spec.options.k is not None:
        return _with_length(shape, spec.axes[0], spec.options.k)
    if operand.per_element:
        return shape
    return reduced_shape(shape, spec.axes, spec.options.keepdims and operand.per_row)


def _with_length(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


def fit(spec: CallSpec, shapes: list[Shape], strides: list[Strides]) -> tuple[Axes, Affine]:
    """Changes the operands' shapes and strides in place, and gives the call's axes and indices.

    An operand then has a stride of 0 wherever it repeats. A table keeps its one axis.
    """
    operation, options, shape = spec.operation, spec.options, shapes[spec.operation.lead]
    affine = _for_tokens(spec, shapes) if operation.on_tokens else ()
    for i in spec.full:
        if shapes[i] != shape:
            _check_shape(spec.names[i], shapes[i], shape)
    for i in spec.outs:
        if overlaps_itself(shapes[i], strides[i]):
            raise ValueError(f"{spec.names[i]} overlaps itself, as a broadcast view does")
    for i in spec.fitted:
        if operation.operands[i] == OFFSETS:
            _check_offsets(shapes[i], shape[spec.axes[0]])
        elif operation.operands[i].is_list:
            strides[i] = _of_lists(spec, i, shapes, strides[i])
        elif not operation.operands[i].is_table:
            shapes[i], strides[i] = _with_every_axis(spec, i, shapes, strides[i])
        if spec.queue and operation.operands[i].name == "mask" and spec.dtypes[i] is not BOOL:
            _check_order_of_mask(spec, (shapes[i], strides[i]), (shape, strides[operation.lead]))

    if options.causal:
        lengths = [shapes[i] for i in spec.fitted if operation.operands[i].name == "lengths"]
        affine = _causal_indices(spec, shape, lengths[0] if lengths else None)
    elif options.batch_size is not None:
        affine = (_used_slots(spec, shape, options.batch_size),)
    elif options.skipped and operation.bounded:
        affine = (AffineIndex("skipped", options.skipped, (0,) * len(shape)),)
    if options.groups == 1:
        return spec.axes, affine
    return _in_groups(spec, shapes, strides, affine)


def _check_shape(name: str, shape: Shape, wanted: Shape) -> None:
    if shape != wanted:
        raise ValueError(f"{name} has shape {shape}, but must have shape {wanted}")


def _check_offsets(shape: Shape, length: int, least: int = 1) -> None:
    if len(shape) != 1 or shape[0] < least:
        advice = advice_on_offsets(shape, length)
        raise ValueError(
            f"offsets has shape {shape}, but must list starts from 0 to {length}{advice}"
        )


def _with_every_axis(
    spec: CallSpec, i: int, shapes: list[Shape], strides: Strides
) -> tuple[Shape, Strides]:
    own, shape = shapes[i], shapes[spec.operation.lead]
    name, operand, rank = spec.names[i], spec.operation.operands[i], len(shape)
    wanted = reduced_shape(shape, spec.axes, True) if operand.per_row else shape
    if operand.span is Span.COLUMN:
        axes = [*spec.axes]
    elif operand.per_row and len(own) != rank:
        axes = [axis for axis in range(rank) if axis not in spec.axes]
    else:
        axes = [*range(rank)]
    if not operand.broadcasts or i >= spec.first_output:
        _check_shape(name, own, shape_of(operand, spec, shapes))
    elif operand.per_row and len(own) < len(axes):
        refuse_two_readings(name, own, reduced_shape(shape, spec.axes, False))

    extents, steps = [1] * rank, [0] * rank
    for axis, extent, stride in zip(axes[::-1], own[::-1], strides[::-1], strict=False):
        if extent != 1:
            extents[axis], steps[axis] = extent, stride
    if len(own) > len(axes) or not broadcasts_to(tuple(extents), wanted):
        whole = reduced_shape(shape, spec.axes, False) if operand.per_row else shape
        raise ValueError(f"{name} has shape {own}, which does not broadcast to {whole}")
    if operand.broadcasts and i < spec.first_output:  # A copy must not repeat what the caller has.
        extents = [n if step else min(n, 1) for n, step in zip(extents, steps, strict=True)]
    return tuple(extents), tuple(steps)


def _for_tokens(spec: CallSpec, shapes: list[Shape]) -> Affine:
    """Checks the rows' length, and numbers the rows that share each seed."""
    operation, (axis,), k = spec.operation, spec.axes, spec.options.k
    shape = shapes[operation.lead]
    if shape[axis] > MOST_TOKENS:
        raise ValueError(f"{operation.name} takes rows of up to {MOST_TOKENS}, not {shape[axis]}")
    if k is not None:
        check_k(k, shape[axis])
    if not operation.has("seed"):
        return ()
    sharing = _with_length(shape, axis, 1)
    for i in [i for i in spec.fitted if spec.names[i] == "seed"]:
        seeds, _ = _with_every_axis(spec, i, shapes, (1,) * len(shapes[i]))
        sharing = tuple([n if own == 1 else 1 for n, own in zip(sharing, seeds, strict=True)])
    return (AffineIndex("sharer", 0, broadcast_strides(sharing, contiguous_strides(sharing))),)


def check_k(k: int, length: int) -> None:
    if not 0 <= k <= length:
        raise ValueError(f"k={k} must be from 0 to {length}, the length of the axis")


def _of_lists(spec: CallSpec, i: int, shapes: list[Shape], strides: Strides) -> Strides:
    """Lists that broadcast lie along the last axis. A list of one may lack its axis."""
    name, own, shape = spec.names[i], shapes[i], shapes[spec.operation.lead]
    if not (operand := spec.operation.operands[i]).broadcasts:
        _check_shape(name, own, shape_of(operand, spec, shapes))
        if spec.options.k is None and not operand.per_segment:
            (axis,) = spec.axes
            shapes[i], strides = _with_length(shape, axis, 1), (*strides[:axis], 0, *strides[axis:])
        return broadcast_strides(shapes[i], strides)
    if spec.axes != (len(shape) - 1,):
        raise ValueError(f"{name} needs the last axis, not axis {spec.axes[0]} of shape {shape}")
    missing = len(shape) - len(own)
    shapes[i] = (1,) * missing + own
    if not own or missing < 0 or not broadcasts_to(shapes[i][:-1], shape[:-1]):
        raise ValueError(
            f"{name} has shape {own}, but must have a list along its last axis for the rows "
            f"{shape[:-1]}"
        )
    refuse_two_readings(name, own[:-1], shape[:-1], own[-1:])
    return broadcast_strides(shapes[i], (0,) * missing + strides)


def refuse_two_readings(name: str, shape: Shape, rows: Shape, rest: Shape = ()) -> None:
    """A value for each sequence must not pass as one for each query, where they are as many."""
    missing = (1,) * (len(rows) - len(shape))
    left, right = shape + missing, missing + shape
    if left != right and broadcasts_to(left, rows) and broadcasts_to(right, rows):
        raise ValueError(
            f"{name} has shape {shape + rest}, which fits the rows {rows} from either end; "
            f"reshape it to {left + rest} or {right + rest}"
        )


def broadcasts_to(shape: Shape, whole: Shape) -> bool:
    if len(shape) > len(whole):
        return False
    pairs = zip(shape, whole[len(whole) - len(shape) :], strict=True)
    return all([own == 1 or own == needed for own, needed in pairs])


def _check_order_of_mask(
    spec: CallSpec, mask: tuple[Shape, Strides], lead: tuple[Shape, Strides]
) -> None:
    """PyOpenCL compares a Fortran-order array by address, yet labels the result as in C order."""
    name, has_an_order = spec.names[spec.operation.lead], sum(n > 1 for n in mask[0]) > 1
    if has_an_order and in_fortran_order(*lead) and not in_fortran_order(*mask):
        raise ValueError(
            f"mask is int8 in C order, and {name} is in Fortran order. PyOpenCL's comparisons "
            f"scramble such an array: write ({name}.T > 0).T for {name} > 0, or pass booleans"
        )


def _causal_indices(spec: CallSpec, shape: Shape, lengths: Shape | None) -> Affine:
    rank, causal = len(shape), spec.options.causal
    if rank < 2 or spec.axes != (rank - 1,):
        raise ValueError(
            f"causal={causal!r} needs the last of two or more axes, not the axes {spec.axes} "
            f"of shape {shape}"
        )
    *_, queries, keys = shape
    if causal is True and lengths and lengths[-2] == 1 and 1 < queries < keys:
        raise ValueError(
            f"causal=True is ambiguous for {queries} queries and {keys} keys with lengths. Write "
            'causal="lengths" if the last query is the last key that lengths keeps, as in a '
            'padded cache, or causal="end" if it is the last key of the axis'
        )
    matrices = (0,) * (rank - 2)
    diagonal = AffineIndex("limit", keys - queries + 1, (*matrices, 1, 0))
    indices = [diagonal]
    if causal == "lengths" and lengths:
        indices.append(AffineIndex("lag", queries - 1, (*matrices, -1, 0)))
    if window := spec.options.window:
        indices.append(AffineIndex("window", min(window, keys), (0,) * rank))
    return (*indices,)


def _used_slots(spec: CallSpec, shape: Shape, used: int) -> AffineIndex:
    """A limit that is beyond any row in the used slots, and keeps nothing in the others."""
    if not shape or 0 in spec.axes:
        raise ValueError(f"batch_size={used} needs an axis 0 that is not summed over")
    if not 0 <= used <= shape[0]:
        raise ValueError(f"batch_size={used} must be from 0 to {shape[0]}, the length of axis 0")
    beyond = prod(shape[1:])
    return AffineIndex("limit", used * beyond, (-beyond, *[0] * (len(shape) - 1)))


def _in_groups(
    spec: CallSpec, shapes: list[Shape], strides: list[Strides], affine: Affine
) -> tuple[Axes, Affine]:
    """Groups are rows too, along a new axis."""
    groups, shape = spec.options.groups, shapes[spec.operation.lead]
    axis = only_axis(spec.axes, f"groups={groups}")
    if groups < 1 or shape[axis] % groups:
        raise ValueError(
            f"groups={groups} must be positive and divide {shape[axis]}, the length of axis {axis}"
        )
    each = shape[axis] // groups
    for i, (own, steps) in enumerate(zip(shapes, strides, strict=True)):
        split = (groups, each) if own[axis] == shape[axis] else (1, 1)
        shapes[i] = (*own[:axis], *split, *own[axis + 1 :])
        steps = (*steps[:axis], each * steps[axis], *steps[axis:])
        strides[i] = broadcast_strides(shapes[i], steps)
    # Only `causal` has made any, and its axis is the last.
    affine = tuple([index._replace(steps=(*index.steps, 0)) for index in affine])
    if spec.operation.shortens_rows:
        steps = tuple([each if other == axis else 0 for other in range(len(shape) + 1)])
        affine += (AffineIndex("skipped", 0, steps),)
    return (axis + 1,), affine
