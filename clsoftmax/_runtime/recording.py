"""Lets a caller watch the launches that its calls make."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from .._kernels.program import observers
from .devices import Device, device_of


@dataclass(frozen=True)
class RecordedLaunch:
    """One kernel's launch. `event` is pyopencl's, and None on CUDA."""

    operation: str
    strategy: str
    device: Device
    source: str = field(repr=False)
    global_size: tuple[int]
    local_size: tuple[int]
    event: Any


@contextmanager
def record() -> Iterator[list[RecordedLaunch]]:
    """Lists the launches that this thread's calls make in a `with` block.

    Recording changes nothing about how a call runs. A call on NumPy makes no launch.

    Returns
    -------
    context manager
        It gives a list, which gets each launch in order. A launch has `operation` and `strategy`,
        which are names; `device`; `source`, the kernel's text; `global_size` and `local_size`, in
        work-items; and `event`, which is pyopencl's, and None on CUDA.

    Examples
    --------
    >>> with cs.record() as launches:
    ...     p = cs.softmax(np.ones((4, 1000), np.float32), device=0)
    >>> [launch.operation for launch in launches]
    ['softmax']
    """
    launches: list[RecordedLaunch] = []

    def observe(program: Any, step: Any, launch: Any, event: Any) -> None:
        what = program.work.operation.name, step.geometry.strategy, device_of(program.queue)
        sizes = (launch.groups * launch.group_size,), (launch.group_size,)
        launches.append(RecordedLaunch(*what, launch.kernel.source, *sizes, event))

    token = observers.set((*observers.get(), observe))
    try:
        yield launches
    finally:
        observers.reset(token)
