"""Records what a function does with NumPy, by calling it with stand-ins for its arguments."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

MOST_STEPS = 1000  # A slope has several times as many, and compilers are slow on long functions.
_MOST_FACTORS = 16  # A whole power up to this one is multiplied out.

_COMPARISONS = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
_CONDITIONS = {*_COMPARISONS, "logical_and", "logical_or", "logical_xor"}
UFUNCS = _CONDITIONS | {
    *("add", "subtract", "multiply", "divide", "negative", "power", "sqrt", "absolute"),
    *("exp", "expm1", "log", "log1p", "sin", "cos", "minimum", "maximum"),
}
_SYNONYMS = {"fabs": "absolute", "float_power": "power", "tanh": "tanh_value"}
# What NumPy makes of these where every operand is a boolean.
_ON_CONDITIONS = {
    **dict.fromkeys(["bitwise_and", "multiply", "minimum"], "logical_and"),
    **dict.fromkeys(["bitwise_or", "add", "maximum"], "logical_or"),
    "bitwise_xor": "logical_xor",
    "invert": "logical_not",
}
_TRACEABLE = (
    "arithmetic, powers and comparisons, NumPy's exp, expm1, log, log1p, sqrt, sin, cos, tanh, "
    "abs, minimum, maximum, where and clip, and clsoftmax.activate"
)


class Step(NamedTuple):
    """A primitive is a ufunc's name, "where", "product", a named activation's "NAME_value" or
    "NAME_slope", or one of "x", "parameter" and "constant", which have no inputs.
    """

    primitive: str
    inputs: tuple[int, ...] = ()  # Earlier steps.
    number: str = ""  # A constant, or a parameter's place. As text, -0 is not 0, and NaN is NaN.


class Tape:
    """The steps so far, each of them once."""

    def __init__(self, most_steps: float = MOST_STEPS) -> None:
        self.steps: list[Step] = []
        self.depends_on_x: list[bool] = []
        self._places: dict[Step, int] = {}
        self._most_steps = most_steps

    def record(self, primitive: str, *inputs: Any, number: str = "") -> Traced:
        step = Step(primitive, tuple([self.traced(each).place for each in inputs]), number)
        if step not in self._places:
            if len(self.steps) >= self._most_steps:
                raise ValueError(f"an activation's formula may have at most {MOST_STEPS} steps")
            self._places[step] = len(self.steps)
            self.steps.append(step)
            varies = primitive == "x" or any(self.depends_on_x[i] for i in step.inputs)
            self.depends_on_x.append(varies)
        return Traced(self, self._places[step])

    def traced(self, value: Any) -> Traced:
        if isinstance(value, Traced) and value.tape is self:
            return value
        number = value[()] if isinstance(value, np.ndarray) else value
        if not isinstance(number, Real | np.bool_):
            raise TypeError(
                f"an activation computes on x, its parameters and real numbers, not on "
                f"{value!r:.80}; pass an array as bias=, or multiply by it outside the activation"
            )
        return self.record("constant", number=repr(float(number)))

    def replayed(self, steps: Sequence[Step], x: Any, parameters: Sequence[Any]) -> list[Traced]:
        """The results of another tape's steps, on these arguments."""
        results: list[Traced] = []
        for primitive, inputs, number in steps:
            if primitive in ("x", "parameter"):
                results.append(self.traced(parameters[int(number)] if number else x))
            else:
                results.append(self.record(primitive, *[results[i] for i in inputs], number=number))
        return results

    def arguments(self, parameter_count: int) -> tuple[Traced, list[Traced]]:
        x = self.record("x")
        return x, [self.record("parameter", number=str(i)) for i in range(parameter_count)]

    def leading_to(self, result: Any) -> tuple[Step, ...]:
        """Only the steps that `result` needs. It is the last of them."""
        needed = {self.traced(result).place}
        for place in reversed(range(len(self.steps))):
            needed.update(self.steps[place].inputs if place in needed else ())
        places = {old: new for new, old in enumerate(sorted(needed))}
        steps = [self.steps[place] for place in places]
        return tuple([s._replace(inputs=tuple([places[i] for i in s.inputs])) for s in steps])


class _NoAttribute(TypeError, AttributeError):
    """Users get the one error for all that cannot be traced, and `hasattr` gets its own."""


class Traced(NDArrayOperatorsMixin):
    """Stands for a value in a formula."""

    def __init__(self, tape: Tape, place: int) -> None:
        self.tape, self.place = tape, place

    def __repr__(self) -> str:
        return "a traced value"

    @property
    def step(self) -> Step:
        return self.tape.steps[self.place]

    @property
    def depends_on_x(self) -> bool:
        return self.tape.depends_on_x[self.place]

    @property
    def constant(self) -> float | None:
        return float(self.step.number) if self.step.primitive == "constant" else None

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Traced:
        name, (out,) = ufunc.__name__, options.pop("out", (None,))
        if method != "__call__" or options or not isinstance(out, Traced | None):
            _refuse(f"np.{name} with {', '.join(options) or method.replace('__call__', 'out')}")
        result = _applied(self.tape, name, *map(self.tape.traced, inputs))
        if out is None or not out.depends_on_x:  # A parameter is a float, which `+=` leaves alone.
            return result
        out.place = result.place
        return out

    def __array_function__(self, function: Any, types: Any, given: Any, named: Any) -> Traced:
        if function is np.where and len(given) == 3:
            return self.tape.record("where", *given)
        if function is np.clip and not {*named} - {"a", "a_min", "a_max", "min", "max"}:
            return self._clipped(*given, **{k.removeprefix("a_"): v for k, v in named.items()})
        _refuse(f"np.{function.__name__}")

    def _clipped(self, a: Any, min: Any = None, max: Any = None) -> Traced:
        """By `where`, so that the slope at a bound is 1, as in PyTorch."""
        value, record = self.tape.traced(a), self.tape.record
        for beyond, bound in ("less", min), ("greater", max):
            if bound is not None:
                value = record("where", record(beyond, value, bound), bound, value)
        return Traced(self.tape, value.place)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "an activation cannot branch on x or a parameter, as `if`, `and`, `or`, `min` and "
            "`max` do; write np.where(condition, a, b), & and |, np.minimum or np.maximum"
        )

    def __float__(self) -> NoReturn:
        raise TypeError(
            "x and the parameters are not Python numbers while an activation is traced; write "
            "np.exp(x) for math.exp(x), and so on"
        )

    def __index__(self) -> NoReturn:
        raise TypeError(
            "an argument with a number as its default is a parameter, which is not known while an "
            "activation is traced; take a count from a variable outside the function"
        )

    __int__ = __index__

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        _refuse("converting x to an array")

    def __getitem__(self, *_: Any) -> NoReturn:
        raise TypeError("an activation cannot index x; write np.where(condition, a, b)")

    __setitem__ = __len__ = __getitem__

    def __getattr__(self, name: str) -> NoReturn:
        advice = "write np.clip(x, low, high)" if name == "clip" else f"use {_TRACEABLE}"
        raise _NoAttribute(f"the method or attribute .{name} cannot be traced; {advice}")


def _applied(tape: Tape, name: str, *inputs: Traced) -> Traced:
    first, name = inputs[0], _SYNONYMS.get(name, name)
    adds_pythons = name == "add" and not any(each.depends_on_x for each in inputs)  # They count.
    if all(each.step.primitive in _CONDITIONS for each in inputs) and not adds_pythons:
        name = _ON_CONDITIONS.get(name, name)
    if name == "logical_not":
        return tape.record("equal", first, 0)
    if name == "power" and (exponent := inputs[1].constant) is not None:
        return _power(first, exponent)
    if name in ("positive", "square", "reciprocal"):
        return _power(first, {"positive": 1.0, "square": 2.0, "reciprocal": -1.0}[name])
    if name not in UFUNCS and name != "tanh_value":
        _refuse(f"the ufunc {name}")
    return tape.record(name, *inputs)


def _power(base: Traced, exponent: float) -> Traced:
    """A driver's `pow` takes dozens of instructions."""
    record = base.tape.record
    if exponent == 1:
        return record("multiply", base, 1)
    if exponent == 0.5:
        return record("sqrt", base)
    if not (exponent.is_integer() and 0 < abs(exponent) <= _MOST_FACTORS):
        return record("power", base, exponent)
    if exponent < 0:
        return record("divide", 1, _power(base, -exponent))
    result = base
    for bit in f"{int(exponent):b}"[1:]:
        result = record("multiply", result, result)
        result = record("multiply", result, base) if bit == "1" else result
    return result


def _refuse(what: str) -> NoReturn:
    raise TypeError(f"{what} cannot be traced; an activation may use {_TRACEABLE}")
