"""Devices, their contexts, and the one object that stands for each device and each stream."""

from __future__ import annotations

import threading
from functools import cached_property
from typing import Any

from cuda import core
from cuda.bindings import driver

from ..._core.errors import BuildError, DeviceError, OutOfMemoryError
from ..base import Adapter, Context, Limits, Target
from ..forks import claim_drivers
from .binaries import cubin_for
from .errors import checked
from .kernel import CudaKernel
from .queue import LEGACY_STREAM, CudaQueue


def find_adapters() -> list[CudaAdapter]:
    checked(driver.cuInit(0))
    return [adapter_at(ordinal) for ordinal in range(checked(driver.cuDeviceGetCount()))]


class CudaAdapter(Adapter):
    backend = "cuda"
    kind = "gpu"

    def __init__(self, ordinal: int) -> None:
        claim_drivers()
        self.ordinal = ordinal
        self.device = core.Device(ordinal)
        properties = self.device.properties
        memory = checked(driver.cuDeviceTotalMem(ordinal))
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
            checked(driver.cuCtxSynchronize())
            self.context.release_finished()


_adapters: dict[int, CudaAdapter] = {}


def adapter_at(ordinal: int) -> CudaAdapter:
    # Adapters are compared by identity, and setdefault gives racing threads the same one.
    return _adapters.get(ordinal) or _adapters.setdefault(ordinal, CudaAdapter(ordinal))


class CudaContext(Context):
    adapter: CudaAdapter

    def __init__(self, adapter: CudaAdapter) -> None:
        super().__init__(adapter)
        self._held: list[tuple[Any, list[Any]]] = []
        self._held_lock = threading.Lock()

    def __str__(self) -> str:
        return "its primary context"

    @cached_property
    def _primary(self) -> Any:
        primary = checked(driver.cuDevicePrimaryCtxRetain(self.adapter.ordinal))
        checked(driver.cuCtxPushCurrent(primary))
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
            checked(driver.cuCtxPushCurrent(self._primary))
        except Exception as error:
            raise self._failure(error) from error

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        driver.cuCtxPopCurrent()
        if isinstance(error, Exception):  # cuda-core's errors have no public base class.
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> DeviceError:
        if "OUT_OF_MEMORY" in str(error):
            return OutOfMemoryError(f"{self.adapter.name} is out of memory: {error}")
        return DeviceError(f"CUDA failed on {self.adapter.name}: {error}")

    def build(self, source: str, name: str) -> CudaKernel:
        try:
            cubin = cubin_for(source, self.target.ptx)
        except Exception as error:  # cuda-core's errors have no public base class.
            raise BuildError(f"CUDA failed on {self.adapter.name}: {error}") from error
        with self:  # Launch bounds make the compiler fit each kernel to its group size.
            return CudaKernel(cubin, name, source, self.target.max_group_size)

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


_queues: dict[tuple[int, int], CudaQueue] = {}


def queue_at(ordinal: int, stream: int = LEGACY_STREAM) -> CudaQueue:
    # A stream has one queue, which keeps its scratch memory.
    key = ordinal, stream or LEGACY_STREAM
    return _queues.get(key) or _queues.setdefault(
        key, CudaQueue(adapter_at(ordinal).context, key[1])
    )
