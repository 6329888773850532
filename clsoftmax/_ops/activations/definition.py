"""What an activation is, to kernels and to NumPy alike, whatever its parameters' values."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from .tracing import Step

Function = Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Definition:
    """Each function takes float64 values and then the parameters. None need pass NaN on."""

    name: str  # What its functions in cl/activations/ begin with.
    value: Function
    slope: Function
    slope_from_y: Function | None = None
    # In the order in which these functions and the kernels' take them.
    defaults: dict[str, float] = field(default_factory=dict)
    y_tells_slope: Callable[..., bool] = lambda *_: True  # Under these parameters.
    divides_by_parameter: bool = False
    clamps: bool = False  # Its parameters are its least and its greatest output.
    # A traced formula has steps for its "value" and its "slope", which may use named activations.
    steps: dict[str, tuple[Step, ...]] = field(default_factory=dict)
    uses: tuple[str, ...] = ()

    @property
    def parameter_count(self) -> int:
        return len(self.defaults)

    @property
    def templates(self) -> tuple[str, ...]:
        return (*self.uses, self.name)

    def computed(self, role: str, real: Any, at: Any, *parameters: Any) -> Any:
        """`role` names one of the three functions, and `real` is a kernel's type of arithmetic.

        Parameters and a traced formula's steps are rounded to it, so that NumPy's result bends
        and overflows where a kernel's does.
        """
        rounded = [np.asarray(each, real).astype(np.float64) for each in parameters]
        function = partial(getattr(self, role), real) if self.steps else getattr(self, role)
        return np.where(np.isnan(at), at, function(at, *rounded))


def product(a: Any, b: Any) -> Any:
    """Zero times infinity is 0, and a NaN passes on."""
    plain = np.multiply(a, b)
    return np.where(np.isnan(plain) & ~np.isnan(a) & ~np.isnan(b), 0, plain)
