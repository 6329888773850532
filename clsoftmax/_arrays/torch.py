"""PyTorch tensors, on the CPU or on CUDA."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch.autograd import forward_ad

from .._core.dtypes import DType, dtype_of
from .._core.views import (
    WIDEST_ACCESS,
    DeviceView,
    HostView,
    Memory,
    Shape,
    View,
    contiguous_strides,
)
from .cuda import cuda_queue
from .kind import DeviceKind, Lead, Maker, NeedsView, Signature

# As Triton finds it: torch.cuda.current_stream takes as long as a launch. CPU builds lack it.
_current_stream: Any = getattr(torch._C, "_cuda_getCurrentRawStream", None)
_current_device: Any = getattr(torch._C, "_cuda_getDevice", None)

_modes_are_on, _dispatch_modes = (
    torch._C._is_torch_function_mode_enabled,
    torch._C._len_torch_dispatch_stack,
)
_is_jit_tracing, _grad_is_on = torch._C._is_tracing, torch.is_grad_enabled
_HAS_ROCM = bool(torch.version.hip)
_PRE_DISPATCH, _PROXY = torch._C.DispatchKey.PreDispatch, torch._C._TorchDispatchModeKey.PROXY
_INTEGERS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


class NotPlainError(TypeError):
    """A tensor has no memory that a kernel could read as it is."""


class TorchKind(DeviceKind):
    place = staticmethod(torch.Tensor.data_ptr)

    def view(self, name: str, array: Any) -> View:
        if why := why_not_constant(array):
            raise ValueError(
                f"{name} {why}, and PyTorch would not see this function; use clsoftmax.torch"
                + ("" if _is_traced() else f", or pass {name}.detach()")
            )
        _check_memory(name, array)
        dtype = dtype_of(name, array.dtype)

        if array.is_cuda:
            queue = cuda_queue(name, array.get_device(), _current_stream(array.get_device()))
            memory = Memory(array, array.data_ptr())
            return DeviceView(queue, memory, 0, tuple(array.shape), array.stride(), dtype)
        return HostView(_as_ndarray(array, dtype), dtype)

    def signature(self, array: Any) -> Signature:
        if (
            (array.requires_grad and _grad_is_on())
            or _modes_are_on()
            or _dispatch_modes()
            or _is_jit_tracing()
            or forward_ad._current_level >= 0
        ) and why_not_constant(array):
            raise NeedsView
        return signature_of_memory(array)

    def maker(self, queue: Any, shape: Shape, dtype: DType, like: Lead, alike: bool) -> Maker:
        strides, stored = contiguous_strides(shape), getattr(torch, dtype.name)
        if alike and like[1] != strides:
            strides = torch.empty_like(torch.empty_strided(*like, device="meta")).stride()
        # As compiled graphs allocate, on the current device, in half the time of `torch.empty`.
        ordinal = queue.context.adapter.ordinal
        allocate, plain = torch._C._dynamo.guards._empty_strided_cuda, torch.Tensor

        def make(like: Any) -> Any:
            if type(like) is plain and _current_device() == ordinal:
                return allocate(shape, strides, stored)
            return like.new_empty_strided(shape, strides, dtype=stored)

        return strides, make

    def empty(self, like: Any, view: Any, shape: Shape, dtype: DType, elementwise: bool) -> Any:
        stored = getattr(torch, dtype.name)
        if elementwise:
            return torch.empty_like(like, dtype=stored)
        return like.new_empty(shape, dtype=stored)

    def why_not_constant(self, array: Any) -> str | None:
        return why_not_constant(array)

    def pin(self, array: Any) -> None:
        array.detach().view(_INTEGERS[array.element_size()]).numpy()  # It forbids resizing.

    def before_writing(self, name: str, array: Any) -> None:
        # Autograd then notices if it had saved the old values.
        torch.autograd.graph.increment_version(array)


def signature_of_memory(tensor: Any) -> Signature:
    """For a caller that knows that the tensor may be taken as a constant."""
    try:
        address, shape, strides = tensor.data_ptr(), tensor.shape, tensor.stride()
    except RuntimeError:  # It is sparse, nested, or a wrapper with no storage.
        raise NeedsView from None
    if tensor.is_neg() or address <= 8 * tensor.storage_offset():
        raise NeedsView
    if not tensor.is_cuda or _HAS_ROCM:
        return None, shape, strides, tensor.dtype, tensor.is_cpu
    ordinal = tensor.get_device()
    queue = cuda_queue("a tensor", ordinal, _current_stream(ordinal))
    return queue, shape, strides, tensor.dtype, address % WIDEST_ACCESS


def why_not_constant(tensor: Any) -> str | None:
    """PyTorch does not see what a kernel of ours does with a tensor."""
    if tensor.requires_grad and torch.is_grad_enabled():
        return "requires a gradient"
    if forward_ad._current_level >= 0 and _has_tangent(tensor):
        return "has a forward-mode tangent"
    return "is being traced" if _is_traced() else None


def _has_tangent(tensor: Any) -> bool:
    """Inside an operator it has been dealt with, and asking would fail an assertion."""
    in_operator = torch._C._dispatch_tls_is_dispatch_key_excluded(
        torch._C.DispatchKey.AutogradOther
    )
    return not in_operator and forward_ad.unpack_dual(tensor).tangent is not None


def _check_memory(name: str, tensor: Any) -> None:
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_neg():
        raise NotPlainError(
            f"{name} is sparse, nested or lazily negated; it must be a plain tensor"
        )
    if not (tensor.is_cpu or (tensor.is_cuda and not torch.version.hip)):
        place = "ROCm" if tensor.is_cuda else tensor.device  # Its tensors claim to be on CUDA.
        raise NotPlainError(f"{name} is on {place}; tensors must be on the CPU or on NVIDIA's CUDA")
    if tensor.numel() and _address(tensor) <= tensor.storage_offset() * tensor.element_size():
        remedy = f"{name}.to_local()" if hasattr(tensor, "to_local") else "a plain tensor"
        raise NotPlainError(f"{name} is a {type(tensor).__name__} with no storage; pass {remedy}")


def _is_traced() -> bool:
    """By torch.jit.trace or make_fx."""
    if _is_jit_tracing() or torch._C._dispatch_tls_is_dispatch_key_included(_PRE_DISPATCH):
        return True
    return _dispatch_modes() > 0 and torch._C._get_dispatch_mode(_PROXY) is not None


def _address(tensor: Any) -> int:
    try:
        return int(tensor.data_ptr())
    except RuntimeError:  # The wrappers of torch.func have none.
        return 0


def _as_ndarray(tensor: Any, dtype: DType) -> Any:
    """For the length of a call. After `tensor.numpy()`, the tensor could never be resized."""
    if not tensor.numel():
        return np.empty(tensor.shape, dtype.storage)
    interface = {
        "data": (tensor.data_ptr(), False),
        "shape": tuple(tensor.shape),
        "strides": tuple([stride * dtype.itemsize for stride in tensor.stride()]),
        "typestr": dtype.storage.str,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=tensor))
