"""PyTorch tensors, on the CPU or on CUDA."""

from typing import Any

import torch

from .._backends.base import DeviceView, Memory
from .._dtypes import BFLOAT16, DType, dtype_of
from .cuda import cuda_queue
from .host import HostView
from .kind import Kind, View


class TorchKind(Kind):
    def view(self, name: str, array: Any) -> View:
        if array.requires_grad and torch.is_grad_enabled():
            raise ValueError(
                f"{name} requires a gradient, which this function would not record; "
                f"pass {name}.detach(), or call it under torch.no_grad()"
            )
        if array.layout != torch.strided or array.is_nested or array.is_neg():
            raise TypeError(
                f"{name} is sparse, nested or lazily negated; it must be a plain tensor"
            )
        dtype = dtype_of(name, array.dtype)

        if array.is_cuda:
            stream = torch.cuda.current_stream(array.device).cuda_stream
            queue = cuda_queue(name, array.device.index, stream)
            memory = Memory(array, array.data_ptr())
            return DeviceView(queue, memory, 0, tuple(array.shape), array.stride(), dtype)
        if not array.is_cpu:
            raise TypeError(f"{name} is on {array.device}; tensors must be on the CPU or on CUDA")
        if dtype is BFLOAT16:
            return HostView(array.detach().view(torch.int16).numpy().view(dtype.storage), dtype)
        return HostView(array.detach().numpy(), dtype)

    def empty(self, like: Any, view: View, shape: tuple[int, ...], dtype: DType) -> Any:
        return like.new_empty(shape, dtype=getattr(torch, dtype.name))

    def empty_like(self, like: Any, view: View, shape: tuple[int, ...], dtype: DType) -> Any:
        return torch.empty_like(like, dtype=getattr(torch, dtype.name))

    def note_written(self, array: Any) -> None:
        # Autograd then notices if it had saved the old values.
        torch.autograd.graph.increment_version(array)
