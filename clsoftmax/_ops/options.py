"""Options that are one number for a call, or one for each row."""

import math
import operator
from functools import cache
from typing import Any

import numpy as np

from .._core.operands import Domain, Holds, Operand, Parameter, Span
from .._core.operation import Operation, extended
from .._runtime.arguments import checked_number
from .._runtime.temperature import is_per_row

_TINY, _HUGE = float(np.finfo(np.float32).tiny), float(np.finfo(np.float32).max)

_LOW_CAP = 64

FRACTION = Domain("from 0 to 1", lambda value: 0 <= value <= 1)
FINITE = Domain("finite in float32", lambda value: abs(value) <= _HUGE)
POSITIVE = Domain("positive and finite in float32", lambda value: _TINY <= value <= _HUGE)
NOT_NEGATIVE = Domain("0, or positive and finite in float32", lambda value: 0 <= value <= _HUGE)
CAP = Domain("from 1e-18 to 1e18", lambda value: 1e-18 <= value <= 1e18)
LOGIT = Domain(
    "finite in float32, or -inf", lambda value: abs(value) <= _HUGE or value == -math.inf
)
NUMBER = Domain("a number", lambda _: True)
COUNT = Domain("an int from 0 on", lambda value: 0 <= value < 2**63)
WORD = Domain("an int of 64 bits", lambda value: -(2**63) <= value < 2**64)


def option(name: str, domain: Domain) -> Operand:
    holds = Holds.COLUMNS if domain in (COUNT, WORD) else Holds.REALS
    return Operand(name, Span.ROW, holds, broadcasts=True, domain=domain)


def with_options(
    operation: Operation, arrays: list[Any], options: tuple[Operand, ...], given: tuple[Any, ...]
) -> tuple[Operation, tuple[Any, ...]]:
    """The operation that takes those that are not None, and their numbers. Arrays join `arrays`."""
    operands, parameters, numbers = [], [*operation.parameters], []
    lead = arrays[operation.lead]
    for each, value in zip(options, given, strict=True):
        if value is None:
            continue
        if type(value) in (float, int) or not is_per_row(each.name, value, lead):
            parameters.append(Parameter(each.name, each.holds is Holds.COLUMNS))
            numbers.append(_number_for(each, value))
        else:
            operands.append(each)
            arrays.append(_as_words(value) if each.domain is WORD else value)
    return extended(operation, *operands, parameters=(*parameters,)), (*numbers,)


def with_cap(operation: Operation, name: str, given: Any) -> tuple[Operation, tuple[float, ...]]:
    """The operation whose last parameter is this cap, and its number. None changes nothing."""
    if given is None:
        return operation, ()
    cap = checked_number(name, given, *CAP)
    return _with_cap(operation, name, cap <= _LOW_CAP), (cap,)


@cache
def _with_cap(operation: Operation, name: str, is_low: bool) -> Operation:
    # A slope needs the element, which in place a term might have overwritten.
    reuses_terms = operation.reuses_terms and not operation.is_gradient
    parameters = (*operation.parameters, Parameter(name))
    return extended(operation, parameters=parameters, low_cap=is_low, reuses_terms=reuses_terms)


def _as_words(given: Any) -> Any:
    """NumPy makes floats of a list that has ints on both sides of 2^63."""
    if not isinstance(given, list | tuple):
        return given
    numbers = np.array(given, object)
    are_words = all(type(each) is int and WORD.suits(each) for each in numbers.flat)
    return (numbers % 2**64).astype(np.uint64) if are_words else given


def _number_for(option: Operand, given: Any) -> Any:
    """An integer comes as the int64 that has its bits."""
    name, domain = option.name, option.domain or FINITE
    if option.holds is not Holds.COLUMNS:
        return checked_number(name, given, *domain)
    try:
        number = None if isinstance(given, bool) else operator.index(given)
    except TypeError:
        number = None
    if number is None or not domain.suits(number):
        error = TypeError if number is None else ValueError
        raise error(f"{name} must be {domain.wanted}, not {given!r:.80}")
    return number - 2**64 if number >= 2**63 else number
