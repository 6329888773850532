"""What an activation is, to kernels and to NumPy alike, whatever its parameters' values."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Function = Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Definition:
    """Each function takes float64 values and then the parameters. None need pass NaN on."""

    name: str  # What its functions in cl/activations/ begin with.
    value: Function
    slope: Function
    slope_from_y: Function | None = None
    parameter_count: int = 0
    y_tells_slope: Callable[..., bool] = lambda *_: True  # Under these parameters.
    divides_by_parameter: bool = False
    clamps: bool = False  # Its parameters are its least and its greatest output.
    # A traced formula has steps for its "value" and its "slope", which may use named activations.
    steps: dict[str, Any] = field(default_factory=dict)
    uses: tuple[str, ...] = ()

    @property
    def templates(self) -> tuple[str, ...]:
        return (*self.uses, self.name)

    def computed(self, role: str, at: Any, *parameters: Any) -> Any:
        """`role` names one of the three functions."""
        return np.where(np.isnan(at), at, getattr(self, role)(at, *parameters))


def product(a: Any, b: Any) -> Any:
    """Zero times infinity is 0, and a NaN passes on."""
    plain = np.multiply(a, b)
    return np.where(np.isnan(plain) & ~np.isnan(a) & ~np.isnan(b), 0, plain)
