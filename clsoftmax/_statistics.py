"""The statistics of cl/statistics/, as the host merges them for rows that come in parts."""

from collections.abc import Callable
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Statistic(Enum):
    """Each is a peak and these sums."""

    SUM = "rounded", "lost"
    WEIGHTS = ("weights",)
    LOG_WEIGHTS = "at_peak", "rest"
    WITH_TARGETS = "at_peak", "rest", "mass", "shortfall"

    @property
    def sums(self) -> tuple[str, ...]:
        return tuple(self.value)

    @property
    def fields(self) -> tuple[str, ...]:
        return ("peak", *self.sums)

    def record(self, real: Any) -> np.dtype[Any]:
        return np.dtype([(name, real) for name in self.fields])


def scale_for(peak: Any) -> Any:
    """What cl/statistics/scaled_sum.cl multiplies terms of up to this magnitude by."""
    return np.where(peak < 2.0**48, 2.0**40, np.where(peak < 2.0**88, 1.0, 2.0**-40))


def merged(
    parts: NDArray[Any], axes: tuple[int, ...], below_peak: Callable[[Any, Any], Any]
) -> NDArray[Any]:
    """Merges records along `axes`, which it keeps. `below_peak` gives (x - peak) / temperature."""
    # As in kernels, a part with only -inf has a finite peak.
    peaks = np.maximum(parts["peak"], np.finfo(parts["peak"].dtype).min).astype(np.longdouble)
    peak = peaks.max(axes, keepdims=True)
    whole = np.empty(peak.shape, parts.dtype)
    statistic = Statistic(tuple(parts.dtype.names or ())[1:])
    sums = {name: parts[name].astype(np.longdouble) for name in statistic.sums}

    with np.errstate(all="ignore"):
        factor, has_peak = np.exp(below_peak(peaks, peak)), peaks == peak
        if "lost" in sums:  # An infinite sum has a NaN for its error.
            sums["rounded"] += np.where(np.isnan(sums["lost"]), 0, sums["lost"])
            sums["rounded"] *= scale_for(peak) / scale_for(peaks)
            sums["lost"][...] = 0
        if "weights" in sums:
            sums["weights"] *= factor
        if "rest" in sums:
            lowered = (sums["at_peak"] + sums["rest"]) * factor
            sums["rest"] = np.where(has_peak, sums["rest"], lowered)
            sums["at_peak"] *= has_peak
        if "shortfall" in sums:
            sums["shortfall"] += sums["mass"] * (peak / 2 - peaks / 2)

        whole["peak"] = peak
        for name, terms in sums.items():
            whole[name] = terms.sum(axes, keepdims=True)
    return whole
