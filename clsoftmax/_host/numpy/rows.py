"""The reductions that formulas compute with."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._core.operation import Operation
from ..._core.views import Axes
from .sums import total

Table = NDArray[np.float64]

_LOWEST = np.finfo(np.float64).min


@dataclass
class Rows:
    """Reduces each row, or each segment of it, to something that broadcasts against the rows.

    Each reduction is a field of the operation's statistic. A chunk's are noted in `fields`, and
    where that holds the whole row's, they are used instead. So one formula serves every phase.
    """

    operation: Operation
    temperature: Any = 1.0  # A number, or one for each row.
    offsets: NDArray[np.int64] | None = None
    skipped: int = 0  # How many columns come before this chunk.
    real: Any = np.float64  # What a kernel would compute in.
    fields: dict[str, Any] = field(default_factory=dict)

    def maximum(self, x: Table, name: str = "maximum") -> Any:
        return self.fields.setdefault(name, self._reduce(np.maximum, x, _LOWEST))

    def sum(self, name: str, terms: NDArray[Any]) -> Any:
        sums = total(terms, (1,)) if self.offsets is None else self._reduce(np.add, terms, 0)
        return self.fields.setdefault(name, sums)

    def signed_sum(self, terms: Table) -> Any:
        """In extended precision where there is any, since the terms may cancel."""
        sums = self._reduce(np.add, terms, 0, np.longdouble).astype(np.float64)
        if not self.operation.phase:
            return sums
        # In two parts, which keep its digits where they are stored as float32.
        fraction, exponent = np.frexp(sums)
        rounded = np.ldexp(np.trunc(fraction * 2**24), exponent - 24)
        own = {"maximum": np.zeros_like(sums), "rounded": rounded, "lost": sums - rounded}
        self.fields = own | self.fields
        return self.fields["rounded"] + self.fields["lost"]

    def scaled_sum(self, terms: Table) -> tuple[Any, Any]:
        """`signed_sum` times a scale that keeps it from overflowing, and that scale."""
        if self.operation.phase:
            scale = scale_for(self.maximum(np.abs(terms)))
        elif np.isfinite(sums := self.signed_sum(terms)).all():
            return sums, 1.0
        else:
            scale = np.where(np.isfinite(sums), 1.0, scale_for(np.inf))
        return self.signed_sum(terms * scale), scale

    def as_logit(self, x: Table) -> Any:
        return x if self.operation.tempers_first else x / self.temperature

    def below_max(self, x: Table, maximum: Table) -> Any:
        temperature = self.temperature
        if self.operation.tempers_first or (type(temperature) is float and temperature == 1):
            return x - maximum
        if type(temperature) is float and temperature < 1:
            return (x - maximum) / temperature
        half = np.where(temperature > 1, 0.5, 1)  # x - maximum may overflow, and the quotient not.
        return (x * half - maximum * half) / (temperature * half)

    def one_for_each_segment(self, results: Table) -> Table:
        """From a result that each segment repeats. An empty one has that of a removed position."""
        assert self.offsets is not None
        is_filled = np.diff(self.offsets) > 0
        found = np.full((len(results), len(is_filled)), self.operation.removed, np.float64)
        found[:, is_filled] = results[:, self.offsets[:-1][is_filled]]
        return found

    def merged(self, chunks: NDArray[Any], axes: Axes) -> NDArray[Any]:
        """Merges the records of chunks' statistics along `axes`, which it keeps."""
        statistic = self.operation.statistic
        fields = {name: chunks[name].astype(np.longdouble) for name in statistic.fields}
        for name in statistic.maxima:  # As in kernels, a chunk with only -inf has a finite one.
            fields[name] = np.maximum(fields[name], np.finfo(chunks[name].dtype).min)
        maxima = [fields[name].max(axes, keepdims=True) for name in statistic.maxima]
        whole = np.empty(maxima[0].shape, chunks.dtype)
        rows = replace(self, real=chunks.dtype[0])  # How a sum is scaled may depend on its type.
        with np.errstate(all="ignore"):
            rebased = statistic.rebase(rows, fields, *maxima)
            for name, maximum in zip(statistic.maxima, maxima, strict=True):
                whole[name] = maximum
            for name in statistic.sums:  # One that `rebase` has left out is an error.
                whole[name] = rebased[name].sum(axes, keepdims=True)
        return whole

    def _reduce(self, function: np.ufunc, x: NDArray[Any], initial: Any, dtype: Any = None) -> Any:
        if self.offsets is None:
            return function.reduce(x, 1, dtype, keepdims=True, initial=initial)
        sizes = np.diff(self.offsets)
        starts = self.offsets[:-1][sizes > 0]  # reduceat has no empty segments.
        return function(function.reduceat(x, starts, 1, dtype), initial).repeat(sizes[sizes > 0], 1)


def scale_for(maximum: Any) -> Any:
    """What cl/statistics/scaled_sum.cl multiplies terms of up to this magnitude by."""
    return np.where(maximum < 2.0**48, 2.0**40, np.where(maximum < 2.0**88, 1.0, 2.0**-40))


def finite_or_nan(sums: Any) -> Any:
    """For a divisor. If it has overflowed, it must not turn its quotients into zeros."""
    return np.where(np.isinf(sums), np.nan, sums)
