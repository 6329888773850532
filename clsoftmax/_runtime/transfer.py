"""Moving arrays to and from devices, the queues that carry them, and waiting for those."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import kind_of, view_of
from .._arrays.cuda import CudaArray
from .._core.docstrings import with_shared_parameters
from .._core.dtypes import FLOAT64
from .._core.errors import DeviceError
from .._core.views import DeviceView, HostView, contiguous_strides, reach_of
from .._host.staging import narrowed_for
from .devices import DeviceSpec, adapter_of, devices, get_device, plain_spec
from .placement import queue_for_host_data, shared_queue
from .spellings import NamedQueue


@with_shared_parameters
def to_device(x: Any, device: DeviceSpec = None) -> Any:
    """A C-contiguous copy of host data on a device, with the same dtype.

    Parameters
    ----------
    x : array
        One that is already on the device is not copied.
    device : int, str, Device or a library's device or queue, optional
        Any spelling of `get_device`. With a `pyopencl.CommandQueue`, the result has that queue.

    Returns
    -------
    array
        A `pyopencl.array.Array` on OpenCL, a small array with DLPack on CUDA, and an `ndarray` on
        NumPy.

    Examples
    --------
    >>> x = cs.to_device(np.float32([1, 2, 3]))
    >>> cs.to_numpy(x)
    array([1., 2., 3.], dtype=float32)
    """
    view = view_of("x", x)
    if isinstance(view, DeviceView):
        shared_queue([("x", view)], device)
        named = _named_queue(device)
        if not (named and (moved := kind_of(x).moved(x, named))):
            return x
        named.follow(view.queue)
        return moved[1]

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


@with_shared_parameters
def to_numpy(x: Any) -> NDArray[Any]:
    """Any supported array as a NumPy array.

    Parameters
    ----------
    x : array
        Data on a device is waited for and copied. Host data is not copied.

    Returns
    -------
    numpy.ndarray
        The same values, shape and dtype.

    Examples
    --------
    >>> cs.to_numpy(cs.to_device(np.int32([[1, 2], [3, 4]]))).tolist()
    [[1, 2], [3, 4]]
    """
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


@with_shared_parameters
def queue(device: DeviceSpec = None) -> Any:
    """The library's own queue on an OpenCL device: the one that `to_device` uses.

    Parameters
    ----------
    device : int, str, Device or a library's device or queue, optional
        Any spelling of `get_device`. A `pyopencl.CommandQueue` is returned as it is.

    Returns
    -------
    pyopencl.CommandQueue
        It runs in order, and is the same each time. Build your own kernels in its `context`.

    Raises
    ------
    DeviceError
        If the device is CUDA's or NumPy.

    Examples
    --------
    >>> cs.to_device(np.float32([1, 2]), "opencl").queue == cs.queue("opencl")
    True
    """
    if _named_queue(device):
        return device
    if (found := get_device(device)).backend != "opencl":
        if any(each.backend == "opencl" for each in devices()):
            advice = 'Name an OpenCL device, as in queue("opencl")'
        else:
            advice = "No OpenCL device was found; `softmax --check` says why"
        raise DeviceError(f"{found.name} ({found.backend}) has no pyopencl queue. {advice}")
    adapter: Any = adapter_of(found)
    return adapter.own_queue().handle


@with_shared_parameters
def synchronize(device: DeviceSpec = None) -> None:
    """Waits for the library's work, which calls on a device's arrays only enqueue.

    Parameters
    ----------
    device : int, str, Device or a library's device or queue, optional
        Any spelling of `get_device`. With a `pyopencl.CommandQueue`, it waits for that queue
        alone, and with None for every device.

    Returns
    -------
    None

    Examples
    --------
    >>> x = cs.to_device(np.float32([1, 2]))
    >>> cs.synchronize()
    >>> cs.to_numpy(x).tolist()
    [1.0, 2.0]
    """
    if named := _named_queue(device):
        named.finish()
        return
    for each in devices() if device is None else [get_device(device)]:
        if adapter := adapter_of(each):
            adapter.synchronize()


def _named_queue(device: DeviceSpec) -> Any:
    return spec.adopted() if isinstance(spec := plain_spec(device), NamedQueue) else None
