"""A language model's head and its loss, without ever holding all the logits."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C import _are_functorch_transforms_active
from torch.nn.functional import linear

from .._core.docstrings import with_shared_parameters
from .._runtime.arguments import check_reduction, checked_int
from .._runtime.devices import DeviceSpec
from .._runtime.shapes import broadcasts_to, refuse_two_readings
from . import _chunked_head as head
from ._conversion import with_tensors
from ._primitive import PRIMITIVES, Primitive
from ._rows import label_weights, real_type
from ._schema import Arguments, Needs, as_torch_dtype


@with_shared_parameters
def linear_cross_entropy(
    hidden: Tensor,
    linear_weight: Tensor,
    target: Any,
    *,
    linear_bias: Tensor | None = None,
    temperature: Any = 1.0,
    logit_softcap: Any = None,
    weight: Any = None,
    ignore_index: int = -100,
    label_smoothing: Any = 0.0,
    z_loss: Any = 0.0,
    reduction: str = "mean",
    dtype: torch.dtype | None = None,
    chunk: int | None = None,
    device: DeviceSpec = None,
) -> Tensor:
    """`cross_entropy` of `hidden @ linear_weight.T + linear_bias`, with gradients.

    Parameters
    ----------
    hidden : tensor
        The features of each row, along the last axis.
    linear_weight : tensor
        Those of each class, as in `torch.nn.Linear`.
    linear_bias : tensor, optional
        A number for each class.
    dtype : torch.dtype, optional
        The result's type.
    chunk : int, optional
        How many rows of logits it holds at a time: 2,048, or more where the classes are few.

    Returns
    -------
    tensor
        The loss: one value, or with `reduction="none"` one for each row. It is float32 for 16-bit
        operands.

    Examples
    --------
    >>> import torch
    >>> from clsoftmax.torch import linear_cross_entropy
    >>> hidden, classes = torch.ones(2, 3), torch.zeros(4, 3)
    >>> print(f"{linear_cross_entropy(hidden, classes, [0, 3]):.3f}")
    1.386
    """
    check_reduction(reduction)
    ignore_index, dtype = checked_int("ignore_index", ignore_index), as_torch_dtype(dtype)
    if chunk is not None and checked_int("chunk", chunk) < 1:
        raise ValueError(f"chunk={chunk} must be at least 1")
    given = _layer(hidden, linear_weight, linear_bias)
    options = {"target": target, "temperature": temperature, "logit_softcap": logit_softcap}
    options.update({"weight": weight, "label_smoothing": label_smoothing, "z_loss": z_loss})
    options.update({"ignore_index": ignore_index, "chunk": chunk, "device": device})
    given = _in_rows(_ROW_LOSSES.converted({**given, **options}))

    learning = [
        name for name, each in given.items() if isinstance(each, Tensor) and each.requires_grad
    ]
    if reduction == "none":
        loss = _ROW_LOSSES(given).reshape(hidden.shape[:-1])
    elif _suits_one_pass(given["hidden"], learning):
        dloss = 1 / _divisor(given, reduction)
        loss = _WITH_GRADIENTS({**given, "dloss": dloss, "wrt": " ".join(learning)})[0]
    else:
        loss = _ROW_LOSSES(given).sum() / _divisor(given, reduction)
    return loss if dtype is None else loss.to(dtype)


linear_cross_entropy.__module__ = __package__


def _suits_one_pass(hidden: Tensor, learning: list[str]) -> bool:
    """Whether to make the gradients beside the loss, which saves computing the logits again.

    Those of float16 would underflow before a loss's scale could reach them.
    """
    is_layers = len(learning) > 0 and all([name in head.LAYER for name in learning])
    is_plain = torch.is_grad_enabled() and not _are_functorch_transforms_active()
    return is_layers and is_plain and hidden.dtype != torch.float16


def _layer(hidden: Any, linear_weight: Any, linear_bias: Any) -> Arguments:
    """The three, checked, and in the type that autocast gives a linear layer's."""
    layer = {"hidden": hidden, "linear_weight": linear_weight}
    if linear_bias is not None:
        layer["linear_bias"] = linear_bias
    for name, each in layer.items():
        if not (isinstance(each, Tensor) and each.is_floating_point()):
            raise TypeError(f"{name} must be a floating-point tensor")
    if linear_weight.ndim != 2 or hidden.shape[-1:] != linear_weight.shape[1:]:
        raise ValueError(
            f"linear_weight has shape {tuple(linear_weight.shape)}, but must have a row for each "
            f"class, as long as the last axis of hidden, which has shape {tuple(hidden.shape)}"
        )
    if linear_bias is not None and linear_bias.shape != linear_weight.shape[:1]:
        raise ValueError(
            f"linear_bias has shape {tuple(linear_bias.shape)}, but must have shape "
            f"{tuple(linear_weight.shape[:1])}"
        )
    where = "cuda" if hidden.is_cuda else "cpu"
    if torch.is_autocast_enabled(where):
        narrow = torch.get_autocast_dtype(where)
        layer = {n: t if t.dtype == torch.float64 else t.to(narrow) for n, t in layer.items()}
    for name, each in layer.items():
        if each.dtype != layer["hidden"].dtype:
            raise TypeError(
                f"{name} has dtype {each.dtype}, but hidden has {layer['hidden'].dtype}"
            )
    return layer


def _in_rows(given: Arguments) -> Arguments:
    """With one axis for the rows."""
    hidden, target, temperature = given["hidden"], given["target"], given["temperature"]
    rows, classes = tuple(hidden.shape[:-1]), given["linear_weight"].shape[0]
    if not isinstance(target, Tensor):
        raise TypeError("target must hold labels or probabilities, not None")
    wanted = (*rows, classes) if target.is_floating_point() else rows
    if tuple(target.shape) != wanted:
        raise ValueError(
            f"target has dtype {target.dtype} and shape {tuple(target.shape)}, but must hold "
            f"integer labels of shape {rows}, or probabilities of shape {(*rows, classes)}"
        )
    count = hidden.shape[:-1].numel()
    flat = {"hidden": hidden.reshape(count, hidden.shape[-1])}
    flat["target"] = target.reshape(count, *wanted[len(rows) :])
    if isinstance(temperature, Tensor) and temperature.ndim:
        if temperature.ndim < len(rows):
            refuse_two_readings("temperature", tuple(temperature.shape), rows)
        shape = rows if temperature.ndim <= len(rows) else (*rows, 1)
        if not broadcasts_to(tuple(temperature.shape), shape):
            raise ValueError(
                f"temperature has shape {tuple(temperature.shape)}, but the rows have {rows}"
            )
        flat["temperature"] = temperature.expand(shape).reshape(count)
    return {**given, **flat}


def _divisor(given: Arguments, reduction: str) -> Tensor:
    hidden = given["hidden"]
    if reduction == "mean" and given["target"].ndim == 1:
        return label_weights({**given, "logits": hidden}).sum()
    return hidden.new_full(
        (), hidden.shape[0] if reduction == "mean" else 1, dtype=real_type(hidden)
    )


class _OfHead(Primitive):
    joins_examples = False

    def converted(self, arguments: Arguments) -> Arguments:
        """The layer sets the type of the arithmetic, as it has in `linear`."""
        hidden, converted = arguments["hidden"], with_tensors(self.lead, self.operands, arguments)
        for name in "target", "weight":
            each = converted.get(name)
            if isinstance(each, Tensor) and each.dtype == torch.float64:
                converted[name] = each.to(real_type(hidden))
        return {**converted, "hidden": hidden}


class _RowLosses(_OfHead):
    """Its backward pass computes the logits again."""

    def blank(self, arguments: Arguments) -> Any:
        hidden = arguments["hidden"]
        return hidden.new_empty(hidden.shape[0], dtype=real_type(hidden))

    def kept(self, arguments: Arguments, results: Any, needs: Collection[str]) -> Arguments:
        return {**arguments}

    def pull_back(self, kept: Arguments, needs: Needs, cotangents: Sequence[Any]) -> Arguments:
        found: Arguments = {}
        if wrt := " ".join([name for name in head.LAYER if name in needs]):
            gradients = _WITH_GRADIENTS(kept | {"dloss": cotangents[0], "wrt": wrt})[1:]
            found.update(zip(head.LAYER, gradients, strict=True))
        if others := [name for name in needs if name not in head.LAYER]:
            found |= _gradients_of_options(self.with_defaults(kept), others, cotangents[0])
        return {name: found[name] for name in needs}


def _gradients_of_options(given: Arguments, names: list[str], dlosses: Tensor) -> Arguments:
    """From each chunk's `cross_entropy`."""
    loss, parts = PRIMITIVES["cross_entropy"], []
    for rows, options in head.chunks_of(given):
        with torch.autocast(dlosses.device.type, enabled=False):
            logits = linear(given["hidden"][rows], given["linear_weight"], given["linear_bias"])
        arguments = loss.converted({"logits": logits, "axis": -1, **options})
        needs = {name: arguments[name].shape for name in names}
        parts.append(loss.pull_back(loss.kept(arguments, None, names), needs, [dlosses[rows]]))
    by_rows = [name for name in ("target", "temperature") if name in names and given[name].ndim]
    of_chunks = {name: [part[name] for part in parts] for name in names}
    return {
        name: torch.cat(each) if name in by_rows else sum(each) for name, each in of_chunks.items()
    }


class _WithGradients(_OfHead):
    """Its first result's gradients are the other three, which have none themselves."""

    def blank(self, arguments: Arguments) -> Any:
        given, hidden = self.with_defaults(arguments), arguments["hidden"]
        return hidden.new_empty((), dtype=real_type(hidden)), *head.blank_gradients(
            given, hidden.dtype
        )

    def kept(self, arguments: Arguments, results: Any, needs: Collection[str]) -> Arguments:
        pairs = zip(head.LAYER, results[1:], strict=True)
        return {name: each for name, each in pairs if name in arguments["wrt"].split()}

    def pull_back(self, kept: Arguments, needs: Needs, cotangents: Sequence[Any]) -> Arguments:
        if needs.keys() - kept.keys() or any(each is not None for each in cotangents[1:]):
            raise NotImplementedError(
                "clsoftmax.torch.linear_cross_entropy has no second derivative and no forward mode"
            )
        return {name: kept[name] * cotangents[0] for name in needs}


_ROW_LOSSES = _RowLosses(head.linear_cross_entropy, "hidden", 1)
_WITH_GRADIENTS = _WithGradients(head.linear_cross_entropy_backward, "hidden", 4)
