"""The classes that labels and tokens count, which several processes may share out."""

from typing import Any

import numpy as np

from .._core.operation import Operation
from .._runtime.arguments import Options, checked_int
from .._runtime.dispatch import dispatch


class Share:
    """The run of each row's classes that a call holds. This one is all of them."""

    first = 0

    def along_rows(
        self, operation: Operation, arrays: list[Any], out: Any, options: Options, *scalars: Any
    ) -> Any:
        """As `dispatch`, with the statistics of whole rows."""
        return dispatch(operation, arrays, out, options, *scalars)

    def classes(self, own: int) -> int:
        return own

    def summed(self, array: Any) -> Any:
        """Over the shares."""
        return array


WHOLE = Share()


def checked_ignore_index(ignore_index: int) -> int:
    value = checked_int("ignore_index", ignore_index)
    if not -(2**63) <= value < 2**63:
        raise ValueError(f"ignore_index={value} must fit in 64 bits")
    return value


def count_labels(name: str, labels: Any, classes: int, ignore_index: int) -> int:
    """How many are not ignored. Those must all be classes."""
    is_class = labels.astype(np.uint64) < classes  # A negative one becomes huge.
    if np.count_nonzero(is_class) == labels.size and not 0 <= ignore_index < classes:
        return int(labels.size)
    counted = labels != ignore_index
    if np.count_nonzero(wrong := counted > is_class):
        at = [int(i) for i in np.unravel_index(wrong.argmax(), labels.shape)]
        raise ValueError(
            f"{name}{at or ''} is the label {labels[tuple(at)]}, which is neither one of the "
            f"{classes} classes nor ignore_index={ignore_index}"
        )
    return int(np.count_nonzero(counted))
