"""What the library needs from each kind of array."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from .._backends.base import DeviceView
from .._dtypes import DType
from .host import HostView

View = HostView | DeviceView

# An array's queue, or None on the host, and then all else that checks and plans depend on.
Form = tuple[Any, ...]


class Kind(ABC):
    @abstractmethod
    def view(self, name: str, array: Any) -> View:
        """The array's memory, without a copy. `name` is the argument's, for messages."""

    def view_to_write(self, name: str, array: Any) -> View:
        return self.view(name, array)

    @abstractmethod
    def form(self, array: Any) -> Form:
        """Quickly. A TypeError says that it has none, as for an array of another kind."""

    @abstractmethod
    def empty(self, like: Any, view: Any, shape: tuple[int, ...], dtype: DType) -> Any:
        """A new array for the result of a call on `like`, whose view is `view`."""

    def empty_like(self, like: Any, view: Any, shape: tuple[int, ...], dtype: DType) -> Any:
        """The same, with its axes in `like`'s order where the owner's own activations keep that."""
        return self.empty(like, view, shape, dtype)

    def as_result(self, new: Any) -> Any:
        """What the caller gets for an array from `empty`."""
        return new

    def why_not_constant(self, array: Any) -> str | None:
        """Why it may not be taken as a constant, if so: a phrase such as `is being traced`."""
        return None

    def pin(self, array: Any) -> None:  # noqa: B027
        """Keeps the array's host memory where it is, for a view that outlives the call."""

    def note_written(self, array: Any) -> None:  # noqa: B027
        """Tells the owner that the array was changed in place."""


class DeviceKind(Kind):
    """What replaying a call on a device needs besides. These take arrays that have a form."""

    place: Callable[[Any], Any]  # What `Queue.enqueue` takes for an array.

    @abstractmethod
    def maker(self, model: Any, like: Any) -> Callable[[Any], Any]:
        """Makes, for inputs of the form of `like`, what `empty` made for it: `model`."""

    def distance(self, a: Any, b: Any) -> float:
        """Between the first elements, in bytes."""
        return abs(self.place(a) - self.place(b))  # type: ignore[no-any-return]


def is_from_python(view: View) -> bool:
    return isinstance(view, HostView) and view.from_python


def element_strides(name: str, array: Any, dtype: DType) -> tuple[int, ...]:
    """For an array whose strides are in bytes. One that leads to no element may be anything."""
    used = [stride for stride, n in zip(array.strides, array.shape, strict=True) if n > 1]
    if array.size and any(stride % dtype.itemsize for stride in used):
        raise ValueError(
            f"{name} has strides {array.strides}, which are not whole {dtype.name} elements"
        )
    return tuple([int(stride) // dtype.itemsize for stride in array.strides])


@lru_cache(maxsize=1024)
def reach_of(shape: tuple[int, ...], strides: tuple[int, ...], itemsize: int) -> tuple[int, int]:
    """Where an array's memory starts and ends, from its first element. Strides are in bytes."""
    spans = [(int(extent) - 1) * int(stride) for extent, stride in zip(shape, strides, strict=True)]
    return sum(span for span in spans if span < 0), sum(s for s in spans if s > 0) + itemsize


def type_name(value: Any) -> str:
    """As its library's users know it, such as pyopencl.Buffer."""
    library = type(value).__module__.partition(".")[0]
    return f"{library}.{type(value).__name__}".removeprefix("builtins.")


@lru_cache(maxsize=1024)
def contiguous_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    strides, step = [], 1
    for extent in reversed(shape):
        strides.append(step)
        step *= extent
    return tuple(reversed(strides))
