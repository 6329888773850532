"""What is measured: the suites, and their cells."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import clsoftmax as cs
from clsoftmax._ops.activations.named import DEFINITIONS

ROW_LENGTHS = [10, 16, 128, 1000, 1024, 4096, 32768, 50257, 131072, 151936, 262144]
SHAPES = [str(length) for length in ROW_LENGTHS] + ["32x65536"]
GROUPS = 4
SAMPLES = 16
SAMPLE_VALUES = 4096
LARGE_SAMPLE_VALUES = 2**18
RANDOM_LENGTHS = RANDOM_SHAPES = 40
LONGEST_AXIS = 2**16
LONGEST_ROW = 2**20
VOCABULARIES = ["50257", "128256"]
TOKENS = 8192
CONTEXTS = ["2048"]
ATTENTION_TEMPERATURE = 8.0
LEAST_UNCANCELLED = 0.01


class Cell(NamedTuple):
    """One call. `compute` takes the operands, and the keywords `out` and `device`.

    The operands are `inputs` arrays of `shape`, and then any `row_input`, `offsets` or `labels`.
    Rows lie along axis 1, but for `causal` ones and segments. `task` tells the peers what is
    computed, where they can do the same, and `in_torch` is an elementwise cell's formula for
    PyTorch.
    """

    name: str
    shape: tuple[int, ...]
    compute: Callable[..., object]
    inputs: int = 1
    offsets: Any = None
    first_segment: int | None = None  # Where its results start, if each segment has one.
    task: str | None = None
    row_input: bool = False
    row_output: bool = False  # In place of a value for each element.
    real: bool = False  # Its result is at least float32, whatever the logits are.
    sums: int = 0
    labels: Any = None
    causal: bool = False
    bias: tuple[int, ...] | None = None  # The shape of a last operand, which broadcasts.
    half_input: bool = False  # A last operand has half of the columns, as a gate's gradient does.
    half_output: bool = False
    in_torch: Callable[..., Any] | None = None
    judged: Callable[..., Any] | None = None  # Tells from the operands which results to check.

    @property
    def integers(self) -> list[Any]:
        return [array for array in (self.offsets, self.labels) if array is not None]

    @property
    def out_shape(self) -> tuple[int, ...]:
        if self.first_segment is not None:
            return len(self.offsets) - 1, *self.shape[1:]
        if self.half_output:
            return self._half_shape
        return self._rows_shape if self.row_output else self.shape

    @property
    def _half_shape(self) -> tuple[int, ...]:
        return self.shape[0], self.shape[1] // 2

    @property
    def _rows_shape(self) -> tuple[int, ...]:
        return self.shape[:1] + self.shape[2:]

    def out_start(self, start: int) -> int:
        if self.first_segment is not None:
            return self.first_segment * math.prod(self.shape[1:])
        return start // self.shape[1] if self.row_output else start // (1 + self.half_output)

    def operands(self, flat_inputs: list[Any], start: int, part: Callable[..., Any]) -> list[Any]:
        """`part` takes a flat array, a start and a shape."""
        operands = [part(flat, start, self.shape) for flat in flat_inputs[: self.inputs]]
        if self.row_input:
            operands.append(part(flat_inputs[1], start // self.shape[1], self._rows_shape))
        if self.half_input:
            operands.append(part(flat_inputs[1], start // 2, self._half_shape))
        if self.bias:
            operands.append(part(flat_inputs[1], 0, self.bias))
        return operands

    def bytes_moved(self, itemsize: int) -> int:
        """The fewest: each operand and result once."""
        results = math.prod(self.out_shape)
        values = self.inputs * math.prod(self.shape) + (0 if self.real else results)
        values += self.row_input * math.prod(self._rows_shape)
        values += self.half_input * math.prod(self.shape) // 2
        if self.causal:
            values -= math.prod(self.shape[:-1]) * (self.shape[-1] - 1) // 2
        sum_bytes = max(itemsize, 4)  # They are float32 at least.
        sums = (results if self.real else self.sums) * sum_bytes
        return values * itemsize + sums + sum(int(array.nbytes) for array in self.integers)

    def samples(self) -> Iterator[tuple[int, "Cell"]]:
        """Small cells that are part of this one, first to last, and where in memory each starts."""
        if self.offsets is None:
            count = SAMPLES if math.prod(self.shape[1:]) <= LARGE_SAMPLE_VALUES else 2
            for row in np.unique(np.linspace(0, self.shape[0] - 1, count).astype(int)).tolist():
                yield row * math.prod(self.shape[1:]), self._row(row)
            return
        for column in np.linspace(0, self.shape[0] - 1, SAMPLES):
            first = np.searchsorted(self.offsets, int(column), "right") - 1
            offsets = self.offsets[first : first + 1 + SAMPLE_VALUES // 64]
            start, stop = int(offsets[0]), int(offsets[-1])
            sample = self._replace(shape=(stop - start, *self.shape[1:]), offsets=offsets - start)
            if self.first_segment is not None:
                sample = sample._replace(first_segment=int(first))
            yield start * math.prod(self.shape[1:]), sample

    def _row(self, row: int) -> "Cell":
        alone = self._replace(shape=(1, *self.shape[1:]))
        if self.labels is None:
            return alone
        share_of_mean = partial(cs.cross_entropy_backward, 1 / self.shape[0], axis=1)
        return alone._replace(labels=self.labels[row : row + 1], compute=share_of_mean)


def softmax(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """Over axis 1. A choice is what follows axis 0, as in 1024 or 32x65536."""
    for text in chosen or SHAPES:
        yield softmax_of(filling(values, *map(int, text.split("x"))))._replace(name=text)


def softmax_of(shape: tuple[int, ...]) -> Cell:
    return Cell(" x ".join(map(str, shape)), shape, partial(cs.softmax, axis=1), task="softmax")


def lengths(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """Softmax between the grid's lengths."""
    for cell in softmax(values, chosen or [*map(str, random_lengths(RANDOM_LENGTHS, values))]):
        yield cell._replace(task=None)


def random_lengths(count: int, values: int) -> list[int]:
    """All different, and as likely in any octave that has so many."""
    candidates = np.arange(2, min(LONGEST_ROW, values) + 1)
    chances = 1 / candidates / (1 / candidates).sum()
    return sorted(np.random.default_rng(0).choice(candidates, count, False, chances).tolist())


def axes(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """Softmax over the middle axis of three."""
    yield from softmax(values, chosen or random_shapes(RANDOM_SHAPES, values))


def random_shapes(count: int, values: int) -> list[str]:
    """Both extents are as likely in any octave. Two in five have a last that is a multiple of 8."""
    rng, shapes = np.random.default_rng(1), set[tuple[int, int]]()
    while len(shapes) < count:
        length, last = (2 ** rng.uniform(1, math.log2(LONGEST_AXIS), 2)).astype(int).tolist()
        last += -last % 8 if rng.random() < 0.4 else 0
        if length * last <= values // 8:
            shapes.add((length, last))
    return [f"{length}x{last}" for length, last in sorted(shapes)]


def family(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """The logarithmic forms, and the three gradients."""

    def logsumexp_backward(x: Any, dy: Any, **options: Any) -> object:
        return cs.logsumexp_backward(dy, x, **options)

    forms: dict[Callable[..., object], dict[str, Any]] = {
        cs.log_softmax: {},
        cs.logsumexp: {"row_output": True},
        cs.softmax_backward: {"inputs": 2},
        cs.log_softmax_backward: {"inputs": 2},
        logsumexp_backward: {"row_input": True},
    }
    for function, form in forms.items():
        for cell in softmax(values, chosen):
            name = f"{function.__name__} {cell.name}"
            yield Cell(name, cell.shape, partial(function, axis=1), **form)


def coefficients(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """`logsumexp` and its gradient, with a coefficient of either sign for each logit."""

    def forward(x: Any, b: Any, **where: Any) -> object:
        return cs.logsumexp(x, 1, b=b, **where)

    def backward(x: Any, b: Any, dy: Any, **where: Any) -> object:
        return cs.logsumexp_backward(dy, x, 1, b=b, **where)

    def keeps_its_digits(x: Any, b: Any, *dy: Any) -> Any:
        """Of many sums, a few cancel almost wholly."""
        terms, for_elements = b * np.exp(x), bool(dy)
        sums, sizes = (each.sum(1, keepdims=for_elements) for each in (terms, np.abs(terms)))
        return np.abs(sums) > LEAST_UNCANCELLED * sizes

    signed = partial(Cell, inputs=2, judged=keeps_its_digits)
    for cell in softmax(values, chosen):
        yield signed(cell.name, cell.shape, forward, row_output=True)
        yield signed(f"{cell.name}, gradient", cell.shape, backward, row_input=True)


def entropy(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    for cell in softmax(values, chosen):
        yield Cell(cell.name, cell.shape, partial(cs.entropy, axis=1), row_output=True, real=True)


def relatives(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """Softmax, and normalize and grouped softmax with rows of the same length."""

    def grouped(x: Any, **where: Any) -> object:
        return cs.softmax(x, 1, groups=GROUPS, **where)

    def normalize(x: Any, **where: Any) -> object:
        return cs.normalize(x, 1, **where)

    for cell in softmax(values, chosen):
        length, *rest = cell.shape[1:]
        yield cell._replace(name=f"softmax {cell.name}", task=None)
        yield Cell(f"groups {cell.name}", filling(values, GROUPS * length, *rest), grouped)
        rows = math.prod(cell.shape) // length
        yield Cell(f"normalize {cell.name}", cell.shape, normalize, sums=rows)


def loss(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """The mean cross-entropy with its gradient. A choice is as for softmax."""
    compute = partial(cs.cross_entropy_with_grad, axis=1)
    for text in chosen or VOCABULARIES:
        rows, *inner = filling(values, *map(int, text.split("x")))
        shape = rows if chosen else min(rows, TOKENS), *inner
        name = " x ".join(map(str, shape))
        yield Cell(name, shape, compute, task="loss", labels=labels_for(shape))


def labels_for(shape: tuple[int, ...]) -> Any:
    return np.random.default_rng(0).integers(0, shape[1], shape[:1] + shape[2:])


def attention(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """Scaled causal softmax. A choice is the side of the square matrices."""
    compute = partial(cs.softmax, temperature=ATTENTION_TEMPERATURE, causal=True)
    for side in map(int, chosen or CONTEXTS):
        shape = filling(values, side, side)
        yield Cell(" x ".join(map(str, shape)), shape, compute, task="attention", causal=True)


def activations(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """Each activation, and its gradient from x and from y."""
    for name in chosen or DEFINITIONS:
        yield from _activation(name, filling(values, SAMPLE_VALUES))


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
    "short": lambda rng, values: rng.integers(1, 30, values // 14),
}


def segments(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """Along axis 0. A choice is a mix of sizes, and any number of heads after it, as in shortx8."""

    def backward(y: Any, dy: Any, offsets: Any, **where: Any) -> object:
        return cs.segment_softmax_backward(dy, y, offsets, 0, **where)

    for name in chosen or [*SEGMENT_SIZES, "shortx8"]:
        sizes, _, heads = name.partition("x")
        length = values // int(heads or 1)
        ends = np.cumsum(SEGMENT_SIZES[sizes](np.random.default_rng(0), length))
        offsets = np.append(0, ends[ends <= length])
        cell = partial(Cell, shape=(int(offsets[-1]), int(heads or 1)), offsets=offsets)
        yield cell(name, compute=partial(cs.segment_softmax, axis=0))
        yield cell(f"{name}, gradient", compute=backward, inputs=2)
        yield cell(f"{name}, log_softmax", compute=partial(cs.segment_log_softmax, axis=0))
        logsumexp = partial(cs.segment_logsumexp, axis=0)
        yield cell(f"{name}, logsumexp", compute=logsumexp, first_segment=0)


def filling(values: int, *inner: int) -> tuple[int, ...]:
    if values < math.prod(inner):
        raise SystemExit(f"a cell of {math.prod(inner)} values needs a larger --mebibytes")
    return values // math.prod(inner), *inner
