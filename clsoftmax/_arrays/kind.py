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


def element_strides(name: str, byte_strides: tuple[int, ...], dtype: DType) -> tuple[int, ...]:
    if any(stride % dtype.itemsize for stride in byte_strides):
        raise ValueError(
            f"{name} has strides {byte_strides}, which are not whole {dtype.name} elements"
        )
    return tuple([int(stride) // dtype.itemsize for stride in byte_strides])


@lru_cache(maxsize=1024)
def contiguous_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    strides, step = [], 1
    for extent in reversed(shape):
        strides.append(step)
        step *= extent
    return tuple(reversed(strides))
