"""What the command reads, computes on and writes."""

from typing import Any, NamedTuple

from numpy.typing import NDArray


class Labels(NamedTuple):
    """The cells around a table's numbers, which CSV and TSV carry through."""

    header: list[list[str]]
    computed: list[int]  # The columns that hold the numbers.
    carried: list[int]  # All the others.
    cells: NDArray[Any]  # Those others' text, with a row for each row of numbers.


class Table(NamedTuple):
    """An array, or rows of different `lengths` that lie end to end in a flat one."""

    values: NDArray[Any]
    lengths: NDArray[Any] | None = None
    labels: Labels | None = None
    is_one_vector: bool = False  # Then its rows are only a layout for the output.

    @staticmethod
    def of_rows(values: NDArray[Any], lengths: NDArray[Any]) -> "Table":
        if len(lengths) and (lengths == lengths[0]).all():
            return Table(values.reshape(len(lengths), -1))
        return Table(values, lengths)
