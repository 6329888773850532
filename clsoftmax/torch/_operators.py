"""Registers a primitive with PyTorch's dispatcher, for compilers, tracers and torch.func."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from ._schema import READ_ON_THE_HOST, Arguments
from ._transforms import transformable

if TYPE_CHECKING:
    from ._primitive import Primitive

_LIBRARY = torch.library.Library("clsoftmax", "FRAGMENT")
_TAGS = [torch.Tag.pt2_compliant_tag, torch.Tag.needs_fixed_stride_order]
# Versions without this tag capture no graph that has a tensor on the host.
_NOT_IN_GRAPHS = [torch.Tag.cudagraph_unsafe] if hasattr(torch.Tag, "cudagraph_unsafe") else []


class Operator:
    """A second overload is for a GPU's calls that read an operand on the host. A CUDA graph would
    keep its first value, so `torch.compile` must leave that one out of its graphs.
    """

    def __init__(self, primitive: Primitive, results: int) -> None:
        self._primitive, self._schema, name = primitive, primitive.schema, primitive.plain.__name__
        declaration = f"({self._schema}) -> ({', '.join(['Tensor'] * results)})"
        _LIBRARY.define(name + declaration, tags=_TAGS)
        _LIBRARY.define(f"{name}.mixed{declaration}", tags=_TAGS + _NOT_IN_GRAPHS)
        overloads = getattr(torch.ops.clsoftmax, name)
        self._on_one_device, self._mixed = overloads.default, overloads.mixed

        for overload in self._on_one_device, self._mixed:
            _LIBRARY.impl(overload, self._compute, "CompositeExplicitAutograd")
            _LIBRARY.impl(overload, partial(self._differentiate, overload), "Autograd")
            _LIBRARY.impl(overload, self._transform, "FuncTorchDynamicLayerFrontMode")
            torch.library.register_fake(overload, self._blank, lib=_LIBRARY)

    def __call__(self, arguments: Arguments) -> Any:
        values = self._schema.encode(arguments)
        on_host = [value.is_cpu for value in values if isinstance(value, Tensor)]
        read_there = [isinstance(arguments.get(n), Tensor) for n in READ_ON_THE_HOST]
        is_mixed = any(on_host + read_there) and not all(on_host)
        return (self._mixed if is_mixed else self._on_one_device)(*values)

    @torch._disable_dynamo  # type: ignore[untyped-decorator]
    def _compute(self, *values: Any) -> Any:
        results = self._primitive.plain(**self._schema.decode(values))
        return results if isinstance(results, Tensor) else (*results,)

    def _blank(self, *values: Any) -> Any:
        return self._primitive.blank(self._schema.decode(values))

    def _differentiate(self, overload: Any, *values: Any) -> Any:
        if _has_derivatives(values):
            return self._transform(*values)
        with torch._C._AutoDispatchBelowAutograd():
            return overload(*values)

    @torch._disable_dynamo  # type: ignore[untyped-decorator]
    def _transform(self, *values: Any) -> Any:
        return transformable(self._primitive, self._schema.decode(values))


def _has_derivatives(values: Sequence[Any]) -> bool:
    tensors = [value for value in values if isinstance(value, Tensor)]
    if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors):
        return True
    return any(forward_ad.unpack_dual(tensor).tangent is not None for tensor in tensors)
