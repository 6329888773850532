"""`groups=` cuts an axis into equal runs, and each is a row."""

import numpy as np
import pytest
from engines import POISON
from reference import assert_right, inputs_for, logits
from thinning import on_cpu_drivers

import clsoftmax as cs

GROUPED = ["softmax", "log_softmax", "softmax_backward", "log_softmax_backward"]
SHAPES = {"along": (5, 7, 203), "across": (2, 3, 21, 37)}


@on_cpu_drivers("name walk", both=[*(f"{name} along" for name in GROUPED), "softmax across"])
@pytest.mark.parametrize("walk", SHAPES)
@pytest.mark.parametrize("name", GROUPED)
def test_each_group_is_a_row(engine, name, walk):
    shape, axis = SHAPES[walk], 2
    groups = inputs_for(name, logits(shape), axis, 0.7)
    whole = [array.reshape(shape[0], -1, *shape[3:]) for array in groups]
    result = engine.call(name, whole, 1, groups=shape[1], temperature=0.7)
    assert_right(name, result.reshape(shape), groups, axis, 0.7)


def test_a_strided_host_array_in_place(device):
    base = logits((12, 10))
    x, before = base[::-1, ::2], base.copy()
    assert cs.softmax(x, 0, groups=3, out=x, device=device) is x
    assert_right("softmax", x.reshape(3, 4, 5), [before[::-1, ::2].reshape(3, 4, 5)], 1)
    assert np.array_equal(base[:, 1::2], before[:, 1::2])


def test_groups_of_one_and_of_none(device):
    assert cs.softmax([3.0, -2.0], groups=2, device=device).tolist() == [1, 1]
    assert cs.softmax(np.empty((2, 0), np.float32), groups=4, device=device).shape == (2, 0)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"groups": 4}, ValueError, "groups=4 .* divide 6"),
        ({"groups": 0}, ValueError, "groups=0"),
        ({"groups": -2}, ValueError, "groups=-2"),
        ({"groups": 2.0}, TypeError, "groups.*2.0"),
        ({"groups": True}, TypeError, "groups.*True"),
        ({"groups": 2, "axis": None}, ValueError, "groups=2 needs exactly one axis"),
    ],
)
def test_bad_groups(options, error, message):
    x = np.full((2, 6), POISON)
    with pytest.raises(error, match=message):
        cs.softmax(x, out=x, **options)
    assert (x == POISON).all()
