"""NumPy's accurate sums, over any axes of an array in any order."""

from itertools import combinations, permutations

import numpy as np
import pytest

from clsoftmax._host.numpy.sums import total

SHAPES = [(2, 1, 3), (17, 23, 31), (5, 9001, 3), (3, 2, 20001), (700, 1, 300), (4, 0, 20)]


def every_sum(terms):
    for order in permutations(range(3)):
        laid_out = terms.transpose(order).copy().transpose(np.argsort(order))
        for count in range(4):
            for axes in combinations(range(3), count):
                yield axes, total(laid_out, axes)
                yield axes, total(laid_out[::-1].copy("K")[::-1], axes)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_each_term_counts_once_and_in_its_own_sum(shape):
    terms = np.random.default_rng(0).integers(1, 1000, shape)
    for axes, sums in every_sum(terms.astype(np.float64)):
        assert np.array_equal(sums, terms.sum(axes, keepdims=True))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_additions_that_all_round_the_same_way(shape, dtype):
    term = dtype(0.1)
    for axes, sums in every_sum(np.full(shape, term)):
        exact = np.longdouble(term) * np.prod([shape[axis] for axis in axes])
        assert sums.dtype == dtype
        assert (abs(sums - exact) <= 4 * np.finfo(dtype).eps * exact).all()
