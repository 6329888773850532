"""`clsoftmax.scipy`, with no device named, beside SciPy itself."""

from ast import literal_eval
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

import clsoftmax.scipy

from .measure import Figures, Setup, allocating, logits, median_seconds

TITLES = [*clsoftmax.scipy.__all__, "logsumexp with b"]
# Each is a shape, and after a colon any axes.
CASES = [
    *["3", "1024", "10x10:1", "100x100:0", "256x200", "10000x10:1", "200x1000:1", "250x1000:0"],
    *["1024x1024:1", "4000000", "1000000x4:1", "4000x1000:1", "4000x1000:0", "20x200000:1"],
    *["4x1000000:0", "100000x40:0", "16384x4096:1", "16384x4096:0"],
    *["1000x7x2:1,2", "100x100000:0", "64x32x56x56:0,2,3"],
]


def scipy(setup: Setup) -> Iterator[Figures]:
    from scipy import special

    types = np.float32, np.float64
    for title, dtype, case in product(TITLES, types, setup.only or CASES):
        name, (shape, _, axis) = title.removesuffix(" with b"), case.partition(":")
        x = logits((*map(int, shape.split("x")),), dtype)
        options: dict[str, Any] = {"axis": literal_eval(axis or "None")}
        if title != name:
            options["b"] = np.abs(x)
        computes: dict[str, Any] = {
            "default": partial(getattr(clsoftmax.scipy, name), x, **options),
            "scipy": partial(getattr(special, name), x, **options),
        }
        exact = getattr(special, name)(x.astype(np.float64), **options)
        is_right = np.allclose(computes["default"](), exact, 1e-4, 1e-6 * (name != "softmax"))
        del exact
        yield {
            "name": f"{title}, {dtype.__name__}, {case}",
            "seconds": median_seconds({who: allocating(each) for who, each in computes.items()}),
            "wrong": [] if is_right else ["default"],
        }
