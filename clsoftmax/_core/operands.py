"""What an operation expects of each of its arrays, and the operands that any call may add."""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import NamedTuple


class Span(IntEnum):
    """What an operand has one value for."""

    ELEMENT = auto()
    ROW = auto()
    COLUMN = auto()  # It is read beside each element of that column.
    TABLE = auto()  # It is only looked up, and keeps its one axis.
    LIST = auto()  # Each row has one, along the rows' axis, with a length of its own.
    SEGMENT = auto()  # A list in memory, and to an operation what a row has.


class Holds(IntEnum):
    VALUES = auto()
    LOGITS = auto()
    LABELS = auto()  # They are read as values, by the operation that counts them.
    REALS = auto()  # An input leaves the result's type alone, and an output is at least float32.
    FLAGS = auto()
    COLUMNS = auto()  # Integers, which stay exact.


class Domain(NamedTuple):
    """The values that an option may have. They form one interval."""

    wanted: str
    suits: Callable[[float], bool]


class Operand(NamedTuple):
    name: str  # In templates and formulas.
    span: Span = Span.ELEMENT
    holds: Holds = Holds.VALUES
    broadcasts: bool = False
    argument: str = ""  # Its name in messages, where that differs.
    small: bool = False  # It has a value for each element, but as a rule broadcasts from few.
    domain: Domain | None = None  # An option's, which the host checks where it has the values.

    @property
    def per_row(self) -> bool:
        return self.span in (Span.ROW, Span.SEGMENT)

    @property
    def per_segment(self) -> bool:
        return self.span is Span.SEGMENT

    @property
    def per_element(self) -> bool:
        return self.span in (Span.ELEMENT, Span.COLUMN)

    @property
    def is_table(self) -> bool:
        return self.span is Span.TABLE

    @property
    def is_list(self) -> bool:
        return self.span in (Span.LIST, Span.SEGMENT)

    @property
    def sets_type(self) -> bool:
        return self.holds in (Holds.VALUES, Holds.LOGITS, Holds.LABELS)

    @property
    def may_be_sent(self) -> bool:
        """Whether it is small beside the logits, and so may be on the host while they are not."""
        large = self.sets_type or self.span is Span.ELEMENT
        return self.small or self.holds is Holds.LABELS or not large


class Parameter(NamedTuple):
    """A number that each call passes to its kernel. A new value prepares and compiles nothing."""

    name: str
    is_integer: bool = False


def real_per_row(name: str) -> Operand:
    return Operand(name, Span.ROW, Holds.REALS, broadcasts=True)


_WORDS = Domain("words of 32 bits", lambda word: -(2**31) <= word < 2**32)

OUT = Operand("out")
BIAS = Operand("bias", holds=Holds.REALS, broadcasts=True)
COEFFICIENTS = Operand("b", holds=Holds.REALS, broadcasts=True)
MASK = Operand("mask", holds=Holds.FLAGS, broadcasts=True)
LENGTHS = Operand("lengths", Span.ROW, Holds.COLUMNS, broadcasts=True)
OFFSETS = Operand("offsets", Span.TABLE, Holds.COLUMNS)
BITMASK = Operand("bitmask", Span.LIST, Holds.COLUMNS, broadcasts=True, domain=_WORDS)
TEMPERATURE = real_per_row("temperature")
