"""The CUDA backend, on cuda-core and NVRTC, in each device's primary context."""

from __future__ import annotations

import ctypes
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from cuda import core
from cuda.bindings import driver
from cuda.core.utils import StridedMemoryView

from .._dtypes import BFLOAT16
from .._errors import DeviceError
from .base import (
    Adapter,
    Bytes,
    Context,
    DeviceView,
    Launch,
    Limits,
    Memory,
    Queue,
    Target,
    claim_drivers,
)
from .dlpack import relabel_as_bfloat16
from .scratch import KeptScratch

# The handle of the default stream in the driver and in DLPack. Frameworks often write it as 0.
LEGACY_STREAM = 1
_PER_THREAD_STREAM = 2

_MOST_KEPT_BYTES = 2**21  # More scratch memory than this comes from the pool, for each call.


def find_adapters() -> list[CudaAdapter]:
    _checked(driver.cuInit(0))
    return [adapter_at(ordinal) for ordinal in range(_checked(driver.cuDeviceGetCount()))]


def compile_cubin(source: str, capability: int) -> Any:
    """Needs no GPU."""
    options = core.ProgramOptions(arch=f"sm_{capability}")
    return core.Program(source, "c++", options).compile("cubin")


def _checked(returned: tuple[Any, ...]) -> Any:
    if returned[0]:  # Success is 0.
        raise RuntimeError(returned[0].name)
    return returned[-1]


class CudaAdapter(Adapter):
    backend = "cuda"
    kind = "gpu"

    def __init__(self, ordinal: int) -> None:
        claim_drivers()
        self.ordinal = ordinal
        self.device = core.Device(ordinal)
        properties = self.device.properties
        memory = _checked(driver.cuDeviceTotalMem(ordinal))
        major, minor = self.device.compute_capability
        self.name = self.device.name
        self.integrated = bool(properties.integrated)
        self.limits = limits = Limits(
            memory=memory,
            max_buffer=memory,
            local_memory=properties.max_shared_memory_per_block,
            max_group_size=properties.max_threads_per_block,
            compute_units=properties.multiprocessor_count,
            float64=True,
        )
        self.target = Target(
            "cuda",
            False,
            limits.max_group_size,
            limits.local_memory,
            limits.compute_units,
            limits.float64,
            wave=properties.warp_size,
            ptx=10 * major + minor,
            group_registers=properties.max_registers_per_block,
        )
        self.context = CudaContext(self)

    def own_queue(self) -> CudaQueue:
        return queue_at(self.ordinal)

    def synchronize(self) -> None:
        claim_drivers()
        _, _, active = driver.cuDevicePrimaryCtxGetState(self.ordinal)
        if not active:  # Then nothing runs there, and a context would cost time and memory.
            return
        with self.context:
            _checked(driver.cuCtxSynchronize())
            self.context.release_finished()


_adapters: dict[int, CudaAdapter] = {}


def adapter_at(ordinal: int) -> CudaAdapter:
    # Adapters are compared by identity, and setdefault gives racing threads the same one.
    return _adapters.get(ordinal) or _adapters.setdefault(ordinal, CudaAdapter(ordinal))


class CudaKernel:
    """Launches through the driver itself, which takes half the time that cuda-core does."""

    def __init__(self, handle: Any, max_group_size: int) -> None:
        self.max_group_size = max_group_size
        self._handle = handle  # It keeps the code loaded.
        self._function = driver.CUfunction(int(handle.handle))
        self._lock = threading.Lock()  # The arguments are shared state.
        self._packer: struct.Struct | None = None

    def enqueue(self, launch: Launch, stream: Any, addresses: list[int]) -> None:
        _, groups, group_size, scalars, _ = launch
        with self._lock:
            packer = self._packer or self._lay_out(len(addresses), len(scalars))
            packer.pack_into(self._arguments, 0, *addresses, scalars)
            grid = groups, 1, 1, group_size, 1, 1
            _checked(driver.cuLaunchKernel(self._function, *grid, 0, stream, self._table, 0))

    def _lay_out(self, arrays: int, scalar_bytes: int) -> struct.Struct:
        packer = struct.Struct("Q8x" * arrays + f"{scalar_bytes}s")  # The offsets are all 0.
        self._arguments = ctypes.create_string_buffer(packer.size)
        starts = [ctypes.addressof(self._arguments) + 8 * i for i in range(2 * arrays + 1)]
        self._pointers = (ctypes.c_void_p * len(starts))(*starts)
        self._table = ctypes.addressof(self._pointers)
        self._packer = packer
        return packer


class CudaContext(Context):
    adapter: CudaAdapter

    def __init__(self, adapter: CudaAdapter) -> None:
        super().__init__(adapter)
        self._held: list[tuple[Any, list[Any]]] = []
        self._held_lock = threading.Lock()

    @cached_property
    def _primary(self) -> Any:
        primary = _checked(driver.cuDevicePrimaryCtxRetain(self.adapter.ordinal))
        _checked(driver.cuCtxPushCurrent(primary))
        self.adapter.device.set_current()  # cuda-core wants this once before it allocates.
        driver.cuCtxPopCurrent()
        return primary

    @cached_property
    def pool(self) -> Any:
        return self.adapter.device.memory_resource

    # `with context:` enters it, and afterwards gives the thread back the caller's.
    def __enter__(self) -> None:
        claim_drivers()
        try:
            _checked(driver.cuCtxPushCurrent(self._primary))
        except Exception as error:
            raise self._failure(error) from error

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        driver.cuCtxPopCurrent()
        if isinstance(error, Exception):  # cuda-core's errors have no public base class.
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> DeviceError:
        return DeviceError(f"CUDA failed on {self.adapter.name}: {error}")

    def build(self, source: str, name: str) -> CudaKernel:
        with self:
            kernel = compile_cubin(source, self.target.ptx).get_kernel(name)
        # Launch bounds make the compiler fit each kernel to its group size.
        return CudaKernel(kernel, self.target.max_group_size)

    def new_queue(self) -> CudaQueue:
        with self:
            stream = self.adapter.device.create_stream()
        return CudaQueue(self, int(stream.handle), stream)

    def hold_until(self, event: Any, loans: list[Any]) -> None:
        with self._held_lock:
            self._held.append((event, loans))

    def release_finished(self) -> None:
        with self._held_lock:
            self._held = [(event, loans) for event, loans in self._held if not event.is_done]


class CudaQueue(Queue):
    """Here a view's `tracker` is a DLPack loan, held until the kernel has finished with it."""

    context: CudaContext

    def __init__(self, context: CudaContext, handle: int, owned: Any = None) -> None:
        self.context = context
        self.handle = handle
        self._raw = driver.CUstream(self.handle)
        self.scratch_lock = threading.Lock()
        self._kept = KeptScratch(self)
        self._owned = [owned]  # What must last as long as this queue.

    @cached_property
    def _stream(self) -> Any:
        return _stream_at(self.handle)

    def allocate(self, size: int) -> Memory:
        with self.context:
            buffer = self.context.pool.allocate(max(size, 1), stream=self._stream)
        return Memory(buffer, int(buffer.handle))

    def pinned(self, size: int) -> Bytes:
        with self.context:
            buffer = core.LegacyPinnedMemoryResource().allocate(size)
        self._owned.append(buffer)
        return np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(int(buffer.handle)))

    def write(self, memory: Memory, data: Bytes) -> None:
        if data.size:
            self._copy(memory.address, data.ctypes.data, data.size)

    def scratch(self, size: int, zeroed: bool) -> DeviceView:
        # A graph may be replayed on any stream, and the per-thread handle stands for many.
        if size <= _MOST_KEPT_BYTES and self.handle != _PER_THREAD_STREAM and not self._captures():
            return self._kept.take(size, zeroed)
        view = DeviceView.flat(self, self.allocate(size), size)
        if zeroed:
            self.clear(view)
        return view

    def _captures(self) -> bool:
        return self.handle != LEGACY_STREAM and bool(driver.cuStreamIsCapturing(self._raw)[-1])

    def new_scratch(self, size: int) -> DeviceView:
        # The pool would reserve tens of megabytes. Freeing this would wait for the device, so it
        # stays, and sizes double to keep the sum small.
        size = 1 << (size - 1).bit_length()
        with self.context:
            address = int(_checked(driver.cuMemAlloc(size)))
        return DeviceView.flat(self, Memory(None, address), size)

    def clear(self, view: DeviceView) -> None:
        with self.context:
            _checked(driver.cuMemsetD8Async(view.address, 0, view.shape[0], self._raw))

    @contextmanager
    def sent(self, data: Bytes) -> Iterator[Memory]:
        memory = self.allocate(data.size)  # The pool takes it back in the stream's order.
        with self.context:  # It returns once pageable memory has been read.
            _checked(driver.cuMemcpyAsync(memory.address, data.ctypes.data, data.size, self._raw))
        yield memory

    def download(self, view: DeviceView, offset: int, data: Bytes) -> None:
        self._copy(data.ctypes.data, view.memory.address + offset, data.size)

    def _copy(self, destination: int, source: int, size: int) -> None:
        with self.context:
            _checked(driver.cuMemcpyAsync(destination, source, size, self.handle))
            _checked(driver.cuStreamSynchronize(self.handle))
            self.context.release_finished()

    @contextmanager
    def ordering(self, views: list[DeviceView]) -> Iterator[None]:
        queues: list[Any] = [view.queue for view in views]
        others = [_stream_at(other) for other in {q.handle for q in queues} - {self.handle}]
        loans = [view.tracker for view in views if view.tracker is not None]
        with self.context:
            for other in others:
                self._stream.wait(other)
        yield
        with self.context:
            for other in others:
                other.wait(self._stream)
            self.context.release_finished()
            if loans:
                self.context.hold_until(self._stream.record(), loans)

    def place_of(self, view: DeviceView) -> int:
        return view.address

    def enqueue(self, launch: Launch, places: list[Any]) -> None:
        with self.context:
            launch.kernel.enqueue(launch, self._raw, places)

    def hand_over(self, consumer: int) -> None:
        """Makes the `consumer` stream wait for the work that is on this one."""
        if consumer != self.handle:
            with self.context:
                _stream_at(consumer).wait(self._stream)

    def borrow(self, array: Any) -> Any:
        """A DLPack array's memory, which its producer orders before this stream."""
        return StridedMemoryView.from_dlpack(array, self.handle)

    def lend(self, view: DeviceView, **options: Any) -> Any:
        """A DLPack capsule for a whole array from `allocate`."""
        with self.context:
            buffer = view.memory.handle
            exporter = StridedMemoryView.from_buffer(buffer, view.shape, dtype=view.dtype.storage)
        capsule = exporter.__dlpack__(**options)
        if view.dtype is BFLOAT16:
            relabel_as_bfloat16(capsule)
        return capsule


def _stream_at(handle: int) -> Any:
    if handle == LEGACY_STREAM:
        return core.LEGACY_DEFAULT_STREAM
    return core.Stream.from_handle(handle)


_queues: dict[tuple[int, int], CudaQueue] = {}


def queue_at(ordinal: int, stream: int = LEGACY_STREAM) -> CudaQueue:
    # A stream has one queue, which keeps its scratch memory.
    key = ordinal, stream or LEGACY_STREAM
    return _queues.get(key) or _queues.setdefault(
        key, CudaQueue(adapter_at(ordinal).context, key[1])
    )
