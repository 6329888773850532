"""An activation with its parameters' values, and the ways to make one."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from ..._core.dtypes import FLOAT32, FLOAT64
from ..._kernels.standalone import standalone_source
from ..._runtime.arguments import checked_dtype, checked_number
from .definition import Definition
from .formulas import definition_of, text_of
from .named import ALIASES, DEFINITIONS, LEAST_DIVISOR
from .tracing import Tape, Traced

_LARGEST = 3.4028234663852886e38  # Parameters reach most kernels as float32.


@dataclass(frozen=True, repr=False)
class Activation:
    """What `activation` gives. It compares, hashes and pickles by its formula and parameters.

    Calling it is `activate`, with this activation.
    """

    __module__ = "clsoftmax"

    _formula: str
    _names: tuple[str, ...]
    _values: tuple[Any, ...]
    _label: str = field(default="", compare=False)

    def __repr__(self) -> str:
        given = "".join(f", {n}={v!r}" for n, v in zip(self._names, self._values, strict=True))
        return f"activation({self._label}{given})"

    def __call__(self, x: Any, **options: Any) -> Any:
        from . import activate  # That module is built on this one.

        return activate(x, self, **options)

    def source(self, dtype: Any = "float32", name: str = "activation") -> str:
        """OpenCL C that defines this activation and its slope, for your own kernels.

        Parameters
        ----------
        dtype : dtype
            "float32" gives functions of a `float`, and "float64" of a `double`. The 16-bit types
            are computed in `float`.
        name : str
            An identifier that OpenCL C does not have built in. The functions are `name(x)` and
            `name_slope(x)`.

        Returns
        -------
        str
            Source that stands alone, with the parameters as constants. Several with different
            names fit in one program.

        Examples
        --------
        >>> source = cs.activation("leaky", slope=0.2).source("float32", name="act")
        >>> "float act(float x)" in source and "float act_slope(float x)" in source
        True
        """
        real = FLOAT64 if checked_dtype(dtype) is FLOAT64 else FLOAT32
        return standalone_source(definition_for(self), self._values, real, name)


def _named(name: str) -> Activation:
    formula, own = ALIASES.get(name, (name, {}))
    defaults = DEFINITIONS[formula].defaults | own
    return Activation(formula, (*defaults,), (*defaults.values(),), repr(name))


ACTIVATIONS: tuple[str, ...] = (*DEFINITIONS, *ALIASES)
_NAMED = {name: _named(name) for name in ACTIVATIONS}


def activation(
    function: str | Activation | Callable[..., Any], /, **parameters: float
) -> Activation:
    """An activation with values for its parameters, or one traced from your own function.

    Parameters
    ----------
    function : str, Activation or callable
        One of `ACTIVATIONS`, an earlier result, or a function of `x` and of parameters that have
        numbers as defaults. It is called once, on stand-ins, and its slope is derived. It may use
        arithmetic, powers and comparisons, NumPy's exp, expm1, log, log1p, sqrt, sin, cos, tanh,
        abs, minimum, maximum, where and clip, and `activate`. Anything else is a TypeError.
    **parameters : float
        New values for some of its parameters. Kernels take them as arguments, so a new value
        compiles nothing.

    Returns
    -------
    Activation
        It goes wherever an activation's name does.

    Examples
    --------
    >>> cs.activate([-1, 2], cs.activation("leaky", slope=0.25)).tolist()
    [-0.25, 2.0]
    >>> @cs.activation
    ... def squared_relu(x, scale=1.0):
    ...     return scale * np.maximum(x, 0) ** 2
    >>> cs.activate_backward([1, 1], cs.activation(squared_relu, scale=0.5), x=[-1, 3]).tolist()
    [0.0, 3.0]
    """
    is_new = callable(function) and not isinstance(function, Activation)
    base = _traced(function, parameters) if is_new else as_activation(function)
    for name in parameters:
        if name not in base._names:
            has = f"its parameters are {base._names}" if base._names else "it has none"
            raise TypeError(f"{base._label} has no parameter {name!r:.80}; {has}")
    given = [parameters.get(name, base._values[i]) for i, name in enumerate(base._names)]
    values = _checked(DEFINITIONS.get(base._formula), base._names, given)
    return Activation(base._formula, base._names, values, base._label)


def as_activation(given: Any) -> Activation:
    """A name gives the table's own entry, so that a caller's text goes no further."""
    if isinstance(given, Activation):
        return given
    wanted = given.lower() if isinstance(given, str) else ""
    if wanted in _NAMED:
        return _NAMED[wanted]
    if callable(given):
        raise TypeError(f"activation={given!r:.80} is a function; pass cs.activation(function)")
    from difflib import get_close_matches  # It is slow to import.

    nearest = get_close_matches(wanted[:80], ACTIVATIONS, n=1)
    advice = f"did you mean {nearest[0]!r}? It" if nearest else "it"
    raise ValueError(f"activation={given!r:.80} is unknown; {advice} must be one of {ACTIVATIONS}")


def parts_of(given: Activation) -> tuple[str, tuple[float, ...]]:
    """All that a call needs of it: its formula as text, and its parameters' values."""
    return given._formula, given._values


def from_parts(formula: str, values: Sequence[float]) -> Activation:
    names = (*definition_of(formula, len(values)).defaults,)
    return Activation(formula, names, (*values,), repr(formula))


def definition_for(given: Activation) -> Definition:
    return definition_of(given._formula, len(given._values))


def within_formula(given: Activation, x: Traced) -> Traced:
    """What `activate` does while a function is being traced."""
    definition, values = definition_for(given), [*map(x.tape.traced, given._values)]
    for name, value in zip(given._names, values, strict=True):
        if value.depends_on_x and not definition.steps:
            raise TypeError(f"{name} of {given._label} depends on x; write out its formula instead")
    if definition.steps:
        return Traced(x.tape, x.tape.replayed(definition.steps["value"], x, values)[-1].place)
    return x.tape.record(f"{definition.name}_value", x, *values)


def _traced(function: Any, given: dict[str, Any]) -> Activation:
    label = getattr(function, "__name__", "function")
    # A ufunc has no signature.
    later = [*inspect.signature(function).parameters.values()][1:] if _is_python(function) else []
    defaults = {}
    for each in later:
        is_number = isinstance(each.default, Real) and not isinstance(each.default, bool)
        if is_number or (each.default is each.empty and each.name in given):
            defaults[each.name] = each.default
        elif each.default is each.empty and each.kind not in (
            each.VAR_POSITIONAL,
            each.VAR_KEYWORD,
        ):
            raise TypeError(f"the parameter {each.name} of {label} needs a number as its default")

    tape = Tape()
    x, stand_ins = tape.arguments(len(defaults))
    result = function(x, **dict(zip(defaults, stand_ins, strict=True)))
    if result is None or isinstance(result, tuple):
        raise TypeError(f"{label} must return one value, not {result!r:.80}")
    return Activation(text_of(tape.leading_to(result)), (*defaults,), (*defaults.values(),), label)


def _is_python(function: Any) -> bool:
    return not (hasattr(function, "nin") or inspect.isbuiltin(function))


def _checked(named: Definition | None, names: tuple[str, ...], given: list[Any]) -> tuple[Any, ...]:
    """`named` is None for a traced formula. Its parameters may stand for those of one within it."""
    wanted, suits = "a finite number within float32's range", _is_in_range
    if named is None or named.clamps:
        wanted, suits = "an infinity or a number within float32's range", _is_a_bound
    elif named.divides_by_parameter:
        wanted, suits = "a number other than 0 within float32's range", _is_a_divisor
    values = [  # Adding 0 turns -0 into 0, so that equal activations give equal results.
        value if isinstance(value, Traced) else checked_number(names[i], value, wanted, suits) + 0
        for i, value in enumerate(given)
    ]
    if named is not None and named.clamps and all(isinstance(each, float) for each in values):
        low, high = values
        if low > high:
            raise ValueError(f"low={low} must not be above high={high}")
    return (*values,)


def _is_in_range(value: float) -> bool:
    return abs(value) <= _LARGEST


def _is_a_divisor(value: float) -> bool:
    return LEAST_DIVISOR <= abs(value) <= _LARGEST


def _is_a_bound(value: float) -> bool:
    return abs(value) <= _LARGEST or abs(value) == math.inf
