"""What the library needs from each kind of array."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from .._core.dtypes import DType
from .._core.views import Shape, Strides, View

# An array's queue (None on the host), shape and strides, and then its traits: the type and all else
# that checks and plans depend on. Arrays with one signature differ only in address and contents.
Signature = tuple[Any, ...]
QUEUE = 0  # Its place in a signature, which is a plain tuple because that is quickest to make.

Lead = tuple[Shape, Strides]  # Of a call's leading input, in elements.
# A result's strides in elements, and what makes one from the input that it is to be like.
Maker = tuple[Strides, Callable[[Any], Any]]


class NeedsView(Exception):
    """An array is too unusual for a quick signature. Its view gives one, or says what is wrong."""


class Kind(ABC):
    @abstractmethod
    def signature(self, array: Any) -> Signature:
        """It must cost a fraction of a view, since every call takes one. May raise `NeedsView`."""

    @abstractmethod
    def view(self, name: str, array: Any) -> View:
        """The array's memory, without a copy. `name` is the argument's, for messages."""

    def check_writable(self, name: str, array: Any) -> None:  # noqa: B027
        """Refuses an `out` whose view does not show that it cannot be written."""

    def before_writing(self, name: str, array: Any) -> None:  # noqa: B027
        """Every call with an `out` does this last, and may tell its owner of the change."""

    def empty(self, like: Any, view: Any, shape: Shape, dtype: DType, elementwise: bool) -> Any:
        """A new array in host memory, for a call on `like`, whose view is `view`."""
        raise NotImplementedError

    def why_not_constant(self, array: Any) -> str | None:
        """Why it may not be taken as a constant, if so: a phrase such as `is being traced`."""
        return None

    def moved(self, array: Any, queue: Any) -> tuple[Any, Any] | None:
        """Its own queue and a view of it on `queue`, if those are two queues of one context."""
        return None

    def pin(self, array: Any) -> None:  # noqa: B027
        """Keeps the array's host memory where it is, for a view that outlives the call."""


class DeviceKind(Kind):
    place: Callable[[Any], Any]  # What `Queue.enqueue` takes for an array that has a signature.
    counts_bytes = False  # Whether its signatures' strides are in bytes, and not in elements.

    @abstractmethod
    def maker(self, queue: Any, shape: Shape, dtype: DType, like: Lead, alike: bool) -> Maker:
        """`alike` says that the result is elementwise, and so may keep the lead's order."""

    def distance(self, a: Any, b: Any) -> float:
        """Between the first elements, in bytes."""
        return abs(self.place(a) - self.place(b))  # type: ignore[no-any-return]


def element_strides(name: str, shape: Shape, strides: Strides, dtype: DType) -> Strides:
    """From strides in bytes. One that leads to no element may be anything."""
    whole: Strides = ()
    for axis, stride in enumerate(strides):
        if stride % dtype.itemsize and shape[axis] > 1 and 0 not in shape:
            raise ValueError(
                f"{name} has strides {strides}, which are not whole {dtype.name} elements"
            )
        whole += (int(stride) // dtype.itemsize,)
    return whole


def type_name(value: Any) -> str:
    """As its library's users know it, such as pyopencl.Buffer."""
    library = type(value).__module__.partition(".")[0]
    return f"{library}.{type(value).__name__}".removeprefix("builtins.")
