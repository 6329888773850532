"""`vmap` over a primitive: one call with one more axis, wherever the examples allow that."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from .._runtime.arguments import checked_axes, reduced_shape
from .._runtime.shapes import refuse_two_readings
from ._rows import label_weights, real_type
from ._schema import FOR_EACH_ROW, READ_ON_THE_HOST, Arguments

if TYPE_CHECKING:
    from ._primitive import Primitive

_BROADCAST = "bias", "b", "mask", "weight", "pos_weight", "dloss"
_PER_ROW = "lengths", "dloss", *FOR_EACH_ROW


def batched(primitive: Primitive, arguments: Arguments, mapped: Collection[str], size: int) -> Any:
    """The `mapped` operands have their examples along axis 0, and so have the results."""
    shape = arguments[primitive.lead].shape[1 if primitive.lead in mapped else 0 :]
    has_rows = "axis" in arguments
    # A call takes only one of each of these.
    shared = {"offsets", *READ_ON_THE_HOST, *(["weight"] if has_rows else [])}
    # The new axis would pass for the examples' own axis 0, or for one that they lack.
    too_few_axes = has_rows and len(shape) < (2 if arguments.get("causal") else 1)
    if (
        shared.intersection(mapped)
        or too_few_axes
        or "batch_size" in arguments
        or not primitive.joins_examples
    ):
        return _one_by_one(primitive, arguments, mapped, size)

    axes = checked_axes(arguments["axis"], len(shape)) if has_rows else ()
    joined = (
        {**arguments, "axis": tuple([axis + 1 for axis in axes])} if has_rows else {**arguments}
    )
    for name, value in arguments.items():
        is_one_for_all = name in shared or (name in FOR_EACH_ROW and _is_a_number(value))
        if isinstance(value, Tensor) and (name in mapped or not is_one_for_all):
            value = value if name in mapped else value.expand(size, *value.shape)
            joined[name] = _with_every_axis(name, value, shape, axes)
    if arguments.get("reduction", primitive.schema.defaults.get("reduction")) in ("mean", "sum"):
        return _reduced_apart(primitive, joined)
    return primitive(joined)


def _is_a_number(value: Any) -> bool:
    return isinstance(value, Tensor) and not value.ndim


def _with_every_axis(name: str, examples: Tensor, shape: Any, axes: tuple[int, ...]) -> Tensor:
    """Broadcasting adds axes on the left, where the examples now lie."""
    own = examples.shape[1:]
    if axes and name in _PER_ROW:
        shape = reduced_shape(shape, axes, keepdims=False)
        if len(own) < len(shape):
            refuse_two_readings(name, (*own,), shape)
    elif name not in _BROADCAST:
        return examples
    return examples.reshape(examples.shape[0], *[1] * (len(shape) - len(own)), *own)


def _reduced_apart(primitive: Primitive, arguments: Arguments) -> Tensor:
    """A loss's mean or sum is each example's own, so the kernel must leave it out."""
    logits, target, divisors = arguments["logits"], arguments["target"], 1
    if arguments.get("reduction", "mean") == "mean":
        divisors = logits.shape[1:].numel()
        if target.ndim < logits.ndim:
            divisors = _flattened(label_weights(primitive.with_defaults(arguments))).sum(1, True)
        elif "axis" in arguments:
            divisors //= logits.shape[arguments["axis"][0]]

    unreduced = {**arguments, "reduction": "none"}
    if (dloss := arguments.get("dloss")) is not None:
        shares = _flattened(dloss).to(real_type(logits, dloss)) / divisors
        return primitive({**unreduced, "dloss": shares.reshape(dloss.shape)})
    dtype = unreduced.pop("dtype", None)
    losses = primitive({**unreduced, "dtype": dtype} if dtype is torch.float64 else unreduced)
    shares = _flattened(losses) / divisors
    of_nothing = arguments.get("reduction", "mean") == "mean" and not shares.shape[1]
    return (shares.mean(1) if of_nothing else shares.sum(1)).to(dtype or losses.dtype)


def _flattened(examples: Tensor) -> Tensor:
    return examples.reshape(examples.shape[0], examples.shape[1:].numel())


def _one_by_one(
    primitive: Primitive, arguments: Arguments, mapped: Collection[str], size: int
) -> Any:
    results = [primitive(arguments | {n: arguments[n][i] for n in mapped}) for i in range(size)]
    if not size:  # A blank example gives the results their shapes.
        results = [primitive.blank(arguments | {n: arguments[n].sum(0) for n in mapped})]
    if isinstance(results[0], Tensor):
        return torch.stack(results)[:size]
    return tuple([torch.stack(each)[:size] for each in zip(*results, strict=True)])
