"""PyTorch tensors, on the CPU or on CUDA."""

from collections.abc import Callable
from typing import Any

import torch

from .._backends.base import WIDEST_ACCESS, DeviceView, Memory
from .._dtypes import BFLOAT16, DType, dtype_of
from .cuda import cuda_queue
from .host import HostView
from .kind import DeviceKind, Form, View

# As Triton finds it: torch.cuda.current_stream takes as long as a launch. CPU builds lack it.
_current_stream: Any = getattr(torch._C, "_cuda_getCurrentRawStream", None)
_empty_like: Callable[[Any], Any] = torch.empty_like


class TorchKind(DeviceKind):
    place = staticmethod(torch.Tensor.data_ptr)

    def view(self, name: str, array: Any) -> View:
        if array.requires_grad and torch.is_grad_enabled():
            raise ValueError(
                f"{name} requires a gradient, which this function would not record; "
                f"use clsoftmax.torch, or pass {name}.detach()"
            )
        if array.layout != torch.strided or array.is_nested or array.is_neg():
            raise TypeError(
                f"{name} is sparse, nested or lazily negated; it must be a plain tensor"
            )
        dtype = dtype_of(name, array.dtype)

        if array.is_cuda:
            queue = cuda_queue(name, array.get_device(), _current_stream(array.get_device()))
            memory = Memory(array, array.data_ptr())
            return DeviceView(queue, memory, 0, tuple(array.shape), array.stride(), dtype)
        if not array.is_cpu:
            raise TypeError(f"{name} is on {array.device}; tensors must be on the CPU or on CUDA")
        if dtype is BFLOAT16:
            return HostView(array.detach().view(torch.int16).numpy().view(dtype.storage), dtype)
        return HostView(array.detach().numpy(), dtype)

    def form(self, array: Any) -> Form:
        if type(array) is not torch.Tensor or array.layout is not torch.strided or array.is_nested:
            raise TypeError
        flags = (array.requires_grad and torch.is_grad_enabled()) or array.is_neg()
        if not array.is_cuda:
            return None, array.shape, array.stride(), array.dtype, flags, array.is_cpu
        ordinal = array.get_device()
        queue = cuda_queue("a tensor", ordinal, _current_stream(ordinal))
        misalignment = array.data_ptr() % WIDEST_ACCESS
        return queue, array.shape, array.stride(), array.dtype, flags, misalignment

    def maker(self, model: Any, like: Any) -> Callable[[Any], Any]:
        shape, strides, options = model.shape, model.stride(), {"dtype": model.dtype}
        if (like.shape, like.stride(), like.dtype) == (shape, strides, model.dtype):
            return _empty_like  # It is quicker.
        return lambda like: like.new_empty_strided(shape, strides, **options)

    def empty(self, like: Any, view: View, shape: tuple[int, ...], dtype: DType) -> Any:
        return like.new_empty(shape, dtype=getattr(torch, dtype.name))

    def empty_like(self, like: Any, view: View, shape: tuple[int, ...], dtype: DType) -> Any:
        return torch.empty_like(like, dtype=getattr(torch, dtype.name))

    def note_written(self, array: Any) -> None:
        # Autograd then notices if it had saved the old values.
        torch.autograd.graph.increment_version(array)
