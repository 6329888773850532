"""What is measured: the suites, and their cells."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import clsoftmax as cs
from clsoftmax._backends.numpy.activations import DEFINITIONS

ROW_LENGTHS = [10, 16, 128, 1000, 1024, 4096, 32768, 50257, 131072, 151936, 262144]
SHAPES = [str(length) for length in ROW_LENGTHS] + ["32x65536"]
GROUPS = 4
SAMPLES = 16
SAMPLE_VALUES = 4096


class Cell(NamedTuple):
    """One call. `compute` takes the operands, and the keywords `out` and `device`.

    The operands are `inputs` arrays of `shape`, and then any `offsets`. `task` tells the peers what
    is computed, where they can do the same.
    """

    name: str
    shape: tuple[int, ...]
    compute: Callable[..., object]
    inputs: int = 1
    offsets: Any = None
    task: str | None = None
    sums: int = 0

    def bytes_moved(self, itemsize: int) -> int:
        """The fewest: each operand and result once."""
        values = (self.inputs + 1) * math.prod(self.shape) + self.sums
        return values * itemsize + (0 if self.offsets is None else int(self.offsets.nbytes))

    def samples(self) -> Iterator[tuple[int, "Cell"]]:
        """Small cells that are part of this one, first to last, and where in memory each starts."""
        if self.offsets is None:
            for row in np.linspace(0, self.shape[0] - 1, SAMPLES).astype(int).tolist():
                yield row * math.prod(self.shape[1:]), self._replace(shape=(1, *self.shape[1:]))
            return
        for column in np.linspace(0, self.shape[0] - 1, SAMPLES):
            first = np.searchsorted(self.offsets, int(column), "right") - 1
            offsets = self.offsets[first : first + 1 + SAMPLE_VALUES // 64]
            start, stop = int(offsets[0]), int(offsets[-1])
            yield start, self._replace(shape=(stop - start,), offsets=offsets - start)


def softmax(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """Over axis 1. A choice is what follows axis 0, as in 1024 or 32x65536."""
    for text in chosen or SHAPES:
        shape = _filling(values, *map(int, text.split("x")))
        yield Cell(text, shape, lambda x, **where: cs.softmax(x, 1, **where), task="softmax")


def relatives(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """Softmax, and normalize and grouped softmax with rows of the same length."""

    def grouped(x: Any, **where: Any) -> object:
        return cs.softmax(x, 1, groups=GROUPS, **where)

    def normalize(x: Any, **where: Any) -> object:
        return cs.normalize(x, 1, **where)

    for cell in softmax(values, chosen):
        length, *rest = cell.shape[1:]
        yield cell._replace(name=f"softmax {cell.name}", task=None)
        yield Cell(f"groups {cell.name}", _filling(values, GROUPS * length, *rest), grouped)
        rows = math.prod(cell.shape) // length
        yield Cell(f"normalize {cell.name}", cell.shape, normalize, sums=rows)


def activations(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """Each activation, and its gradient from x and from y."""
    for name in chosen or DEFINITIONS:
        yield from _activation(name, _filling(values, SAMPLE_VALUES))


def _activation(name: str, shape: tuple[int, ...]) -> Iterator[Cell]:
    def from_x(x: Any, dy: Any, **where: Any) -> object:
        return cs.activate_backward(dy, name, x=x, **where)

    def from_y(y: Any, dy: Any, **where: Any) -> object:
        return cs.activate_backward(dy, name, y=y, **where)

    yield Cell(name, shape, lambda x, **where: cs.activate(x, name, **where), task=name)
    yield Cell(f"{name}' from x", shape, from_x, inputs=2)
    if DEFINITIONS[name].slope_from_y:
        yield Cell(f"{name}' from y", shape, from_y, inputs=2)


def _skewed(_: Any, values: int) -> Any:
    """A million segments of 3 beside one of a million, over and over."""
    return np.tile(np.append(np.full(10**6, 3), 10**6), values // (4 * 10**6) + 1)


SEGMENT_SIZES: dict[str, Callable[[Any, int], Any]] = {
    "uniform": lambda rng, values: rng.integers(1, 128, values // 60),
    "geometric": lambda rng, values: rng.geometric(1 / 64, values // 60),
    "skewed": _skewed,
}


def segments(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """Segment softmax and its gradient. Uniform and geometric sizes average 64."""

    def backward(y: Any, dy: Any, offsets: Any, **where: Any) -> object:
        return cs.segment_softmax_backward(dy, y, offsets, **where)

    for name in chosen or SEGMENT_SIZES:
        ends = np.cumsum(SEGMENT_SIZES[name](np.random.default_rng(0), values))
        offsets = np.append(0, ends[ends <= values])
        shape = (int(offsets[-1]),)
        yield Cell(name, shape, cs.segment_softmax, offsets=offsets)
        yield Cell(f"{name}, gradient", shape, backward, inputs=2, offsets=offsets)


def _filling(values: int, *inner: int) -> tuple[int, ...]:
    return values // math.prod(inner), *inner


SUITES = {suite.__name__: suite for suite in (softmax, relatives, activations, segments)}
