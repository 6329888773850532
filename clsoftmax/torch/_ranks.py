"""The ranks of a process group, each of which holds a run of the classes.

A rank gathers the statistics of its rows, as for a chunk. All ranks merge those, and each then
finishes its own results. So only a few numbers for each row pass between them.
"""

import zlib
from typing import Any

import torch
from torch import Tensor, distributed

from .._core.dtypes import FLOAT64
from .._core.operands import Operand, Span
from .._core.operation import Operation, finishing, gathering
from .._ops.classes import Share
from .._runtime.arguments import Options, options_of
from .._runtime.dispatch import dispatch
from ._rows import Rows

_WITHDRAWN = -1


class Ranks(Share):
    """It serves one call, and keeps the rows' statistics for that call's backward pass."""

    def __init__(self, group: Any, logits: Tensor, axis: int, agreed: Any) -> None:
        """Every rank must give the same rows and the same `agreed`, or all of them raise."""
        self._group, self._axis, self._device = group, axis, logits.device
        self._whole: dict[str, Tensor] = {}
        rows = logits.shape[:axis] + logits.shape[axis + 1 :]
        digest = zlib.crc32(repr((tuple(rows), agreed)).encode())
        own = torch.tensor([logits.shape[axis], rows.numel(), digest], device=self._device)
        shares, counts, digests = _from_all(self._group, own).T.tolist()
        if _WITHDRAWN in shares:
            rank = shares.index(_WITHDRAWN)
            raise ValueError(
                f"process_group's rank {rank} has bad arguments; its own error says how"
            )
        if len({*counts}) > 1:
            raise ValueError(f"process_group's ranks must have the same rows, but have {counts}")
        if len({*digests}) > 1:
            raise ValueError(
                "process_group's ranks disagree on the function, the labels or the options; "
                f"this one has rows of shape {tuple(rows)} and {agreed}"
            )
        self.first, self._classes = sum(shares[: distributed.get_rank(group)]), sum(shares)

    def classes(self, own: int) -> int:
        return int(self._classes)

    def summed(self, array: Tensor) -> Tensor:
        total = array.to(self._device).contiguous()
        distributed.all_reduce(total, group=self._group)
        return total.to(array.device)

    def along_rows(
        self, operation: Operation, arrays: list[Any], out: Any, options: Options, *scalars: Any
    ) -> Any:
        place, keepdims = (self._axis, options.device), options.keepdims
        if not self._whole:
            wide = FLOAT64 if options.dtype is FLOAT64 else None
            own = options_of(*place, wide, keepdims=keepdims, skipped=self.first)
            fields = dispatch(gathering(operation), [*arrays], None, own, *scalars)
            stacked = torch.stack([each.unsqueeze(self._axis) for each in fields])
            chunks = dict(
                zip(
                    operation.statistic.fields,
                    _from_all(self._group, stacked).unbind(1),
                    strict=True,
                )
            )
            rows = Rows(stacked[0], {"axis": self._axis, "temperature": scalars[0]})
            self._whole = _merged(chunks, rows.temperature)
        if operation.outputs[0].per_row:  # It comes from the statistic alone.
            shape, pairs = arrays[operation.lead].shape, zip(operation.inputs, arrays, strict=True)
            arrays = [self._first_column(operand, array, shape) for operand, array in pairs]
        arrays += [self._whole[name] for name in operation.statistic.fields]
        own = options_of(*place, options.dtype, keepdims=keepdims, skipped=self.first)
        return dispatch(finishing(operation), arrays, out, own, *scalars)

    def _first_column(self, operand: Operand, array: Any, shape: Any) -> Any:
        if operand.span is Span.ELEMENT:
            return array.expand(shape).narrow(self._axis, 0, min(shape[self._axis], 1))
        return array[:1] if operand.span is Span.COLUMN else array


def withdraw(group: Any, device: Any) -> None:
    """In place of making `Ranks`, so that the other ranks raise too and do not wait."""
    _from_all(group, torch.full((3,), _WITHDRAWN, device=device))


def _from_all(group: Any, own: Tensor) -> Tensor:
    parts = own.new_empty(distributed.get_world_size(group), *own.shape)
    distributed.all_gather([*parts], own, group=group)
    return parts


def _merged(chunks: dict[str, Tensor], temperature: Any) -> dict[str, Tensor]:
    """As the host merges `LOG_WEIGHTS`, `MOMENT` and the loss's sums, but with no wait for it."""
    real = chunks["maximum"].dtype
    chunks = {name: each.double() for name, each in chunks.items()}
    maxima = chunks["maximum"].clamp(min=torch.finfo(real).min)
    maximum = maxima.amax(0)
    half_depth = maximum / 2 - maxima / 2
    depth = (half_depth / temperature * 2).clamp(max=torch.finfo(torch.float64).max)
    factor, has_max = (-depth).exp(), maxima == maximum
    weights = (chunks["at_max"] + chunks["rest"]) * factor

    sums = {"at_max": chunks["at_max"] * has_max, "rest": chunks["rest"].where(has_max, weights)}
    if "moment" in chunks:
        sums["moment"] = chunks["moment"] * factor + weights * depth
    if "mass" in chunks:
        sums |= {
            "mass": chunks["mass"],
            "shortfall": chunks["shortfall"] + chunks["mass"] * half_depth,
        }
    whole = {"maximum": maximum} | {name: each.sum(0) for name, each in sums.items()}
    return {name: each.to(real) for name, each in whole.items()}
