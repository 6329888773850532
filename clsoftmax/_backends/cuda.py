"""The CUDA backend, on cuda-core and NVRTC, in each device's primary context."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from cuda import core
from cuda.bindings import driver
from cuda.core.utils import StridedMemoryView

from .._dtypes import BFLOAT16, UINT8
from .._errors import DeviceError
from .base import Adapter, Bytes, Context, DeviceView, Limits, Memory, Queue, Target, claim_drivers
from .dlpack import relabel_as_bfloat16

# The handle of the default stream in the driver and in DLPack. Frameworks often write it as 0.
LEGACY_STREAM = 1


def find_adapters() -> list[CudaAdapter]:
    _checked(driver.cuInit(0))
    return [adapter_at(ordinal) for ordinal in range(_checked(driver.cuDeviceGetCount()))]


def compile_cubin(source: str, capability: int) -> Any:
    """Needs no GPU."""
    options = core.ProgramOptions(arch=f"sm_{capability}")
    return core.Program(source, "c++", options).compile("cubin")


def _checked(returned: tuple[Any, ...]) -> Any:
    status, *values = returned
    if status != driver.CUresult.CUDA_SUCCESS:
        raise RuntimeError(status.name)
    return values[0] if values else None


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
        return CudaQueue(self.context, LEGACY_STREAM)

    def synchronize(self) -> None:
        claim_drivers()
        _, _, active = driver.cuDevicePrimaryCtxGetState(self.ordinal)
        if not active:  # Then nothing runs there, and a context would cost time and memory.
            return
        with self.context.current():
            _checked(driver.cuCtxSynchronize())
            self.context.release_finished()


_adapters: dict[int, CudaAdapter] = {}


def adapter_at(ordinal: int) -> CudaAdapter:
    # Adapters are compared by identity, and setdefault gives racing threads the same one.
    return _adapters.get(ordinal) or _adapters.setdefault(ordinal, CudaAdapter(ordinal))


class CudaKernel(NamedTuple):
    handle: Any
    max_group_size: int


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

    @contextmanager
    def current(self) -> Iterator[None]:
        """Enters this context, and afterwards gives the thread back the caller's."""
        claim_drivers()
        try:
            _checked(driver.cuCtxPushCurrent(self._primary))
            try:
                yield
            finally:
                driver.cuCtxPopCurrent()
        except Exception as error:  # cuda-core's errors have no public base class.
            raise DeviceError(f"CUDA failed on {self.adapter.name}: {error}") from error

    def build(self, source: str, name: str) -> CudaKernel:
        with self.current():
            kernel = compile_cubin(source, self.target.ptx).get_kernel(name)
        # Launch bounds make the compiler fit each kernel to its group size.
        return CudaKernel(kernel, self.target.max_group_size)

    def hold_until(self, event: Any, loans: list[Any]) -> None:
        with self._held_lock:
            self._held.append((event, loans))

    def release_finished(self) -> None:
        with self._held_lock:
            self._held = [(event, loans) for event, loans in self._held if not event.is_done]


class CudaQueue(Queue):
    """Here a view's `tracker` is a DLPack loan, held until the kernel has finished with it."""

    context: CudaContext

    def __init__(self, context: CudaContext, handle: int) -> None:
        self.context = context
        self.handle = handle or LEGACY_STREAM

    @property
    def _stream(self) -> Any:
        return _stream_at(self.handle)

    def allocate(self, size: int) -> Memory:
        with self.context.current():
            buffer = self.context.adapter.device.allocate(max(size, 1), stream=self._stream)
        return Memory(buffer, int(buffer.handle))

    def upload(self, data: Bytes) -> Memory:
        memory = self.allocate(data.size)
        if data.size:
            self._copy(memory.address, data.ctypes.data, data.size)
        return memory

    @contextmanager
    def scratch(self, size: int) -> Iterator[DeviceView]:
        # The driver's pool gives memory out, and takes it back, in the stream's order.
        memory = self.allocate(size)
        try:
            yield DeviceView(self, memory, 0, (size,), (1,), UINT8)
        finally:
            with self.context.current():
                memory.handle.close(self._stream)

    @contextmanager
    def sent(self, data: Bytes) -> Iterator[Memory]:
        with self.scratch(data.size) as view:
            with self.context.current():  # It returns once pageable memory has been read.
                _checked(
                    driver.cuMemcpyAsync(view.address, data.ctypes.data, data.size, self.handle)
                )
            yield view.memory

    def download(self, view: DeviceView, offset: int, data: Bytes) -> None:
        self._copy(data.ctypes.data, view.memory.address + offset, data.size)

    def _copy(self, destination: int, source: int, size: int) -> None:
        with self.context.current():
            _checked(driver.cuMemcpyAsync(destination, source, size, self.handle))
            _checked(driver.cuStreamSynchronize(self.handle))
            self.context.release_finished()

    def launch(
        self,
        kernel: CudaKernel,
        groups: int,
        group_size: int,
        read: Sequence[DeviceView],
        written: Sequence[DeviceView],
        scalars: Sequence[int | np.floating[Any]],
    ) -> None:
        views = [*read, *written]
        arguments = [argument for view in views for argument in (view.address, 0)]
        queues: list[Any] = [view.queue for view in views]
        others = {queue.handle for queue in queues} - {self.handle}
        loans = [view.tracker for view in views if view.tracker is not None]
        with self.context.current():
            stream = self._stream
            for other in others:
                stream.wait(_stream_at(other))
            config = core.LaunchConfig(grid=groups, block=group_size)
            core.launch(stream, config, kernel.handle, *arguments, *scalars)
            for other in others:
                _stream_at(other).wait(stream)
            self.context.release_finished()
            if loans:
                self.context.hold_until(stream.record(), loans)

    def hand_over(self, consumer: int) -> None:
        """Makes the `consumer` stream wait for the work that is on this one."""
        if consumer != self.handle:
            with self.context.current():
                _stream_at(consumer).wait(self._stream)

    def borrow(self, array: Any) -> Any:
        """A DLPack array's memory, which its producer orders before this stream."""
        return StridedMemoryView.from_dlpack(array, self.handle)

    def lend(self, view: DeviceView, **options: Any) -> Any:
        """A DLPack capsule for a whole array from `allocate`."""
        with self.context.current():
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


def queue_at(ordinal: int, stream: int = LEGACY_STREAM) -> CudaQueue:
    return CudaQueue(adapter_at(ordinal).context, stream)
