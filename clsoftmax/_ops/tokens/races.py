"""Draws on NumPy, with the same noise as cl/tokens/parts/races.cl and cl/ops/sample.cl."""

from typing import Any

import numpy as np

from ..._core.draws import ATTEMPTS, BLOCK, LEAST_P_FOR_ATTEMPTS, TOO_LIGHT
from ..._host.numpy.rows import Table

_GAMMA, _FIRST, _SECOND = map(
    np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


def noise(seed: Any, number: Any) -> Any:
    """Output `number` of the generator SplitMix64, from the state `seed`."""
    seed, number = (np.array(each, ndmin=1).astype(np.uint64) for each in (seed, number))
    z = seed + (number + 1) * _GAMMA
    z = (z ^ z >> 30) * _FIRST
    z = (z ^ z >> 27) * _SECOND
    return z ^ z >> 31


def draw(weights: Table, kept: Any, is_light: Any, top_p: Any, seeds: Any) -> Any:
    """A token for each row. Every row keeps one at least, and `seeds` is a column."""
    tokens, too_light = np.full(len(weights), -1), np.zeros(len(weights), int)
    pending = np.flatnonzero(top_p >= LEAST_P_FOR_ATTEMPTS)
    for attempt in range(ATTEMPTS):
        if pending.size:
            drawn = _from_all(weights[pending], seeds[pending], attempt)
            accepted = kept[pending, drawn]
            tokens[pending[accepted]] = drawn[accepted]
            too_light[pending] += is_light[pending, drawn]
            pending = pending[~accepted & (too_light[pending] < TOO_LIGHT)]

    rest = np.flatnonzero(tokens < 0)
    row, column = np.nonzero(kept[rest])
    scores = np.zeros((len(rest), weights.shape[1]))
    scores[row, column] = _scores(weights[rest[row], column], noise(seeds[rest, 0], 0)[row], column)
    tokens[rest] = scores.argmax(1)
    return tokens


def _from_all(weights: Table, seeds: Any, attempt: int) -> Any:
    length = weights.shape[1]
    of_blocks = np.add.reduceat(weights, np.arange(0, length, BLOCK), 1)
    blocks = np.arange(of_blocks.shape[1])
    block = _scores(of_blocks, noise(seeds, 2 * attempt + 1), blocks).argmax(1)

    columns = block[:, None] * BLOCK + np.arange(min(BLOCK, length))
    within = np.take_along_axis(weights, np.minimum(columns, length - 1), 1) * (columns < length)
    return block * BLOCK + _scores(within, noise(seeds, 2 * attempt + 2), columns).argmax(1)


def _scores(weights: Any, race: Any, numbers: Any) -> Any:
    uniform = np.minimum((noise(race, numbers) >> 1 | 1) * 2.0**-63, 1 - 2.0**-24)
    return weights / -np.log1p(-uniform)
