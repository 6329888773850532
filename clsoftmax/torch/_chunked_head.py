"""A linear layer and its loss, a chunk of rows at a time. These are the operators' plain functions.

The rows lie along the first of two axes, and all three of the layer's operands have one type.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear

from .._ops.classes import count_labels
from .._ops.cross_entropy import cross_entropy, cross_entropy_with_grad
from .._runtime.devices import DeviceSpec
from ._rows import real_type
from ._schema import Arguments

LAYER = "hidden", "linear_weight", "linear_bias"
_OPTIONS = "logit_softcap", "weight", "ignore_index", "label_smoothing", "z_loss", "device"

_LEAST_CHUNK = 2048  # With fewer rows, adding to the weight's gradient would set the pace.
_CHUNK_VALUES = 2**26
_BLOCK_VALUES = 2**24


def linear_cross_entropy(
    hidden: Tensor,
    linear_weight: Tensor,
    target: Tensor,
    linear_bias: Tensor | None = None,
    temperature: Any = 1.0,
    logit_softcap: Any = None,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    label_smoothing: Any = 0.0,
    z_loss: Any = 0.0,
    chunk: int | None = None,
    device: DeviceSpec = None,
) -> Any:
    """Each row's loss."""
    given = {**locals()}
    losses = _blank_losses(given)
    with torch.autocast(hidden.device.type, enabled=False):
        for rows, options in chunks_of(given):
            cross_entropy(
                linear(hidden[rows], linear_weight, linear_bias), **options, out=losses[rows]
            )
    return losses


def linear_cross_entropy_backward(
    dloss: Tensor,
    hidden: Tensor,
    linear_weight: Tensor,
    target: Tensor,
    linear_bias: Tensor | None = None,
    temperature: Any = 1.0,
    logit_softcap: Any = None,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    label_smoothing: Any = 0.0,
    z_loss: Any = 0.0,
    chunk: int | None = None,
    device: DeviceSpec = None,
    wrt: str = "",
) -> Any:
    """The sum of the rows' losses times `dloss`, and that sum's gradient for each of `LAYER`.

    `wrt` lists those that are wanted, and the others are empty.
    """
    given, wanted, real = {**locals()}, wrt.split(), real_type(hidden)
    losses, (dhidden, *sums) = _blank_losses(given), blank_gradients(given, real)
    dweight, dbias = (each.zero_() for each in sums)
    with torch.autocast(hidden.device.type, enabled=False):
        for rows, options in chunks_of(given):
            logits = linear(hidden[rows], linear_weight, linear_bias)
            options |= {"dloss": of_rows(dloss, rows), "out": logits}
            losses[rows], _ = cross_entropy_with_grad(logits, **options)
            if "hidden" in wanted:
                torch.mm(logits, linear_weight, out=dhidden[rows])
            if "linear_weight" in wanted:
                _add_product(dweight, logits.T, hidden[rows])
            if "linear_bias" in wanted:
                dbias += logits.sum(0, dtype=real)
            del logits, options, _  # Or the next chunk would be made beside this one.
    total = (losses * dloss).sum() if dloss.ndim else losses.sum() * dloss
    return total.to(real), dhidden, dweight.to(hidden.dtype), dbias.to(hidden.dtype)


def chunks_of(given: Arguments) -> Iterator[tuple[slice, Arguments]]:
    """Each chunk's rows, and the arguments of its `cross_entropy` besides the logits."""
    target, classes = given["target"], len(given["linear_weight"])
    size = given["chunk"] or max(_LEAST_CHUNK, _CHUNK_VALUES // max(classes, 1))
    for start in range(0, max(len(target), 1), size):  # Even with no rows, options are checked.
        rows, options = slice(start, start + size), {name: given[name] for name in _OPTIONS}
        own = {"target": target[rows], "temperature": of_rows(given["temperature"], rows)}
        yield rows, options | own | {"reduction": "none"}


def of_rows(option: Any, rows: slice) -> Any:
    return option[rows] if isinstance(option, Tensor) and option.ndim else option


def blank_gradients(given: Arguments, summed_in: torch.dtype) -> list[Tensor]:
    hidden, wanted = given["hidden"], given["wrt"].split()
    shapes = [given[name].shape if name in wanted else (0,) for name in LAYER]
    return [
        hidden.new_empty(shapes[0]),
        *[hidden.new_empty(s, dtype=summed_in) for s in shapes[1:]],
    ]


def _blank_losses(given: Arguments) -> Tensor:
    """A bad label on the host is refused first, by its place among all the rows."""
    hidden, target = given["hidden"], given["target"]
    if target.is_cpu and not target.is_floating_point():
        count_labels("target", target.numpy(), len(given["linear_weight"]), given["ignore_index"])
    return hidden.new_empty(len(hidden), dtype=real_type(hidden))


def _add_product(total: Tensor, left: Tensor, right: Tensor) -> None:
    """`total` is float32 beside 16-bit factors, so that its error does not grow with the chunks."""
    if total.dtype == left.dtype:
        total.addmm_(left, right)
    elif _widens_products(total.device, left.dtype):
        torch.addmm(total, left, right, out_dtype=total.dtype, out=total)
    else:
        rows = max(_BLOCK_VALUES // max(total.shape[1], 1), 1)
        for block, part in zip(total.split(rows), left.split(rows), strict=True):
            block += part @ right


@cache
def _widens_products(device: torch.device, dtype: torch.dtype) -> bool:
    """Only some of PyTorch's versions and devices can add a 16-bit product to float32."""
    total = torch.zeros(8, 8, device=device, dtype=torch.float32)
    factor = total.to(dtype)
    try:
        torch.addmm(total, factor, factor, out_dtype=torch.float32, out=total)
    except (TypeError, RuntimeError):
        return False
    return True
