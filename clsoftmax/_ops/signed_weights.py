"""Sums with coefficients of any sign and size, held as in cl/statistics/signed_weights.cl."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._core.operation import Statistic
from .._host.numpy.rows import Rows, Table
from .statistics import Fields, sink_height


class _Scales(NamedTuple):
    root_unit: float
    large_term: float
    huge_sum: float


_OF_FLOAT32, _OF_FLOAT64 = _Scales(2.0**32, 2.0**24, 2.0**56), _Scales(2.0**64, 2.0**512, 2.0**544)


class SignedSum(NamedTuple):
    """The whole sum is `exp(top + lift) * (at_top + rest)`. A term is `b * root**2` of that."""

    top: Any
    lift: Any
    at_top: Any
    rest: Any
    roots: Table


def signed_sum(rows: Rows, x: Table, b: Table, sink: Any) -> SignedSum:
    (unit, _, huge_sum), maximum = _scales(rows), rows.maximum(x)
    fourth_roots = np.exp(rows.below_max(x, maximum) / 4)
    roots = fourth_roots * unit * fourth_roots
    sums = _sums(rows, b, roots, x == maximum, x == np.inf)
    top, decay_root = rows.as_logit(maximum), np.ones(())
    if sink is not None:
        is_lowest = maximum <= np.finfo(rows.real).min
        height = sink_height(sink, top, is_lowest & (sums["at_max"] == 0) & (sums["large"] == 0))
        root, leads = np.exp(-np.abs(height) / 2), height > 0
        sums = _decayed(rows, sums, leads, root)
        sums["at_max"] = np.where(leads, unit**2, sums["at_max"])
        sums["rest"] = sums["rest"] + np.where(leads, 0, (root * unit) ** 2)
        top, decay_root = np.where(leads, sink, top), np.where(leads, root, 1)

    at_max, rest, large = (sums[name] for name in SIGNED_WEIGHTS.sums)
    size = np.abs(at_max + large * unit**4 + rest) / unit**2
    side = (size > huge_sum) * 1.0 - (size < unit**-2)
    scale = unit ** (-1 - side)
    at_top = at_max * scale**2 + large * (scale * unit**2) ** 2
    lift = side * 2 * math.log(unit)
    return SignedSum(top, lift, at_top, rest * scale**2, roots * (scale * decay_root))


def signed_log(at_top: Any, rest: Any) -> tuple[Any, Any]:
    """`log |at_top + rest|`, in which a tiny `rest` keeps its digits beside 1, and the sign."""
    sign, size = np.sign(at_top + rest), np.abs(at_top + rest)
    return np.where(size < 0.5, np.log(size), np.log1p((sign * at_top - 1) + sign * rest)), sign


def _scales(rows: Rows) -> _Scales:
    return _OF_FLOAT32 if rows.real == np.float32 else _OF_FLOAT64


def _sums(rows: Rows, b: Table, roots: Table, is_max: Any, is_infinite: Any) -> Fields:
    unit, large_term, _ = _scales(rows)
    roots = np.where(is_infinite, np.inf, roots)  # Such terms of opposite signs make a NaN.
    raised, large = b * roots * roots, np.zeros((len(roots), 1))
    if (is_large := np.abs(raised) > large_term * unit**2).any():
        large = np.where(is_large, b * (roots / unit**2) * (roots / unit**2), 0)
        raised[is_large] = 0
    terms = np.where(is_max, raised, 0), np.where(is_max, 0, raised), large
    return dict(zip(SIGNED_WEIGHTS.sums, map(rows.sum, SIGNED_WEIGHTS.sums, terms), strict=True))


def _decayed(rows: Rows, sums: Fields, is_below: Any, root: Any) -> Fields:
    """Where `is_below`, the sums times the square of `root`."""
    unit, large_term, _ = _scales(rows)
    at_max, rest, large = (sums[name] for name in SIGNED_WEIGHTS.sums)
    raised = large * (root * unit**2) * (root * unit**2)
    stays_large = np.abs(raised) > large_term * unit**2
    small = (at_max + rest) * root * root + np.where(stays_large, 0, raised)
    return {
        "at_max": np.where(is_below, 0, at_max),
        "rest": np.where(is_below, small, rest),
        "large": np.where(is_below, np.where(stays_large, large * root * root, 0), large),
    }


def _rebase(rows: Rows, chunks: Fields, maximum: Any) -> Fields:
    root = np.exp(rows.below_max(chunks["maximum"], maximum) / 2)
    return _decayed(rows, chunks, chunks["maximum"] != maximum, root)


SIGNED_WEIGHTS = Statistic(("at_max", "rest", "large"), _rebase)
