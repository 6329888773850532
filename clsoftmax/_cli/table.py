"""What the command reads, computes on and writes."""

from typing import Any, NamedTuple

from numpy.typing import NDArray


class Table(NamedTuple):
    """An array, or rows of different `lengths` that lie end to end in a flat one."""

    values: NDArray[Any]
    lengths: NDArray[Any] | None = None

    @staticmethod
    def of_rows(values: NDArray[Any], lengths: NDArray[Any]) -> "Table":
        if len(lengths) and (lengths == lengths[0]).all():
            return Table(values.reshape(len(lengths), -1))
        return Table(values, lengths)
