"""Moving arrays to and from devices, and waiting for devices."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import kind_of, view_of
from .._arrays.cuda import CudaArray
from .._core.dtypes import FLOAT64
from .._core.views import DeviceView, HostView, contiguous_strides, reach_of
from .._host.staging import narrowed_for
from .devices import DeviceSpec, adapter_of, devices, get_device
from .placement import queue_for_host_data, shared_queue


def to_device(x: Any, device: DeviceSpec = None) -> Any:
    """A C-contiguous copy of host data on a device, with the same dtype.

    It is a `pyopencl.array.Array` on OpenCL, a small array with DLPack on CUDA, and an `ndarray`
    on NumPy. An array that is already on the device is returned as it is.
    """
    view = view_of("x", x)
    if isinstance(view, DeviceView):
        shared_queue([("x", view)], device)
        return x

    float64 = view.dtype is FLOAT64 and not view.from_python
    queue: Any = queue_for_host_data(device, float64, buffer_bytes=view.data.nbytes)
    if queue is None:
        return view.copied("C").data.view(view.dtype.numpy)
    view = narrowed_for(queue, view)
    data = np.ascontiguousarray(view.data, view.dtype.storage)
    memory = queue.upload(data.reshape(-1).view(np.uint8))
    if queue.context.adapter.backend == "cuda":
        strides = contiguous_strides(view.shape)
        return CudaArray(DeviceView(queue, memory, 0, view.shape, strides, view.dtype))
    return queue.array_in(memory, view.shape, view.dtype)


def to_numpy(x: Any) -> NDArray[Any]:
    """Any supported array as a NumPy array. Host data is not copied; device data is waited for."""
    view = view_of("x", x)
    if isinstance(view, HostView):
        kind_of(x).pin(x)
        return view.data.view(view.dtype.numpy.newbyteorder(view.data.dtype.byteorder))
    if prod(view.shape) == 0:
        return np.empty(view.shape, view.dtype.numpy)

    start, end = reach_of(view.shape, view.byte_strides, view.dtype.itemsize)
    span = np.empty(end - start, np.uint8)
    view.queue.download(view, view.offset + start, span)
    array: NDArray[Any] = np.ndarray(view.shape, view.dtype.numpy, span, -start, view.byte_strides)
    return np.asarray(array, order="C")


def synchronize(device: DeviceSpec = None) -> None:
    """Waits for the library's work on a device; with None, on every device."""
    for each in devices() if device is None else [get_device(device)]:
        if adapter := adapter_of(each):
            adapter.synchronize()
