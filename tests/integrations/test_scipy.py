"""clsoftmax.scipy beside SciPy itself."""

import inspect

import numpy as np
import pytest
import scipy.special
from coefficients_reference import assert_signed_sum_right, beyond_the_range
from engines import OPENCL
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from processes import python
from reference import assert_right, logits

import clsoftmax.scipy as ours

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:scipy")

# Sums of these cancel exactly or hardly at all, so that both libraries' errors stay small.
LOGITS = [-np.inf, -3, -0.5, 0, 0, 1, 2.5, np.inf, np.nan]
COEFFICIENTS = [-2, -1, 0, 0.5, 1, 1, 3]
TYPES = [np.float16, np.float32, np.float64, np.longdouble, ">f4", np.int8, np.int16, np.int64]
seeded = settings(max_examples=600, derandomize=True, database=None, deadline=None)


@st.composite
def array_likes(draw, shape, values):
    dtype = np.dtype(draw(st.sampled_from(TYPES)))
    if dtype.kind == "i" or draw(st.booleans()):
        values = [each for each in values if np.isfinite(each)]
    array = draw(hnp.arrays(float, shape, elements=st.sampled_from(values), fill=st.nothing()))
    forms = [np.asarray, np.asfortranarray, lambda x: x[()], np.ndarray.tolist]
    return draw(st.sampled_from(forms[: 4 if array.size else 1]))(array.astype(dtype))


def axes_of(rank):
    one = st.integers(-rank, rank - 1) if rank else st.none()
    return st.none() | one | hnp.valid_tuple_axes(rank, min_size=min(rank, 1))


def assert_as_in_scipy(name, *arguments, device=None, **options):
    try:
        expected = getattr(scipy.special, name)(*arguments, **options)
    except IndexError:  # SciPy's logsumexp fails on several axes of an empty array.
        reject()
    except ValueError:
        with pytest.raises(ValueError, match="empty"):
            getattr(ours, name)(*arguments, **options)
        return
    found = getattr(ours, name)(*arguments, **options, device=device)
    assert type(found) is type(expected)
    pairs = zip(found, expected, strict=True) if type(found) is tuple else [(found, expected)]
    for own, theirs in pairs:
        assert type(own) is type(theirs)
        bound = 0.03 if theirs.dtype == np.float16 else 200 * np.finfo(theirs.dtype).eps
        np.testing.assert_allclose(own, theirs, rtol=bound, atol=bound, strict=True)


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
@seeded
@given(data=st.data())
def test_softmax_and_its_logarithm_are_scipys(name, data):
    x = data.draw(array_likes(hnp.array_shapes(min_dims=0, min_side=0, max_side=3), LOGITS))
    assert_as_in_scipy(name, x, data.draw(axes_of(np.ndim(x))))


@seeded
@given(st.data(), st.booleans(), st.booleans())
def test_logsumexp_is_scipys(data, keepdims, return_sign):
    sides = {"min_side": data.draw(st.sampled_from([1, 2, 0])), "max_side": 3}
    shapes = hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, **sides)
    of_a, of_b = data.draw(shapes).input_shapes
    a, b = (
        data.draw(array_likes(of_a, LOGITS)),
        data.draw(st.none() | array_likes(of_b, COEFFICIENTS)),
    )
    axis = data.draw(axes_of(max(np.ndim(a), np.ndim(b))))
    for device in None, "numpy":  # A small call takes another route when it names one.
        assert_as_in_scipy("logsumexp", a, axis, b, keepdims, return_sign, device=device)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_small_logsumexp_has_the_whole_range(dtype):
    for x, b in zip(*beyond_the_range(203, dtype), strict=True):
        assert_signed_sum_right(*ours.logsumexp(x, b=b, return_sign=True), x, b)


def test_a_small_logsumexp_is_accurate_across_rows():
    x = np.log(np.full((16000, 2), 0.1, np.float32))
    x[0] = 0
    assert_right("logsumexp", ours.logsumexp(x, 0), [x], 0)


@pytest.mark.parametrize("name", ours.__all__)
def test_an_axis_is_an_integer(name):
    with pytest.raises(TypeError, match="axis must be an int"):
        getattr(ours, name)(np.zeros((2, 3)), 1.5)


@pytest.mark.parametrize("name", ours.__all__)
def test_signatures_are_scipys_and_a_device(name):
    own, theirs = (
        [
            (each.name, each.default)
            for each in inspect.signature(getattr(m, name)).parameters.values()
        ]
        for m in (ours, scipy.special)
    )
    assert own == [*theirs, ("device", None)]


@pytest.mark.parametrize("name", ours.__all__)
def test_a_named_device_does_the_work(name, ran):
    x = logits((37, 203))
    assert_right(name, getattr(ours, name)(x, 1, device=OPENCL[0]), [x], 1)
    assert ran()
    x[3, 5], x[4] = np.inf, -np.inf
    expected = getattr(scipy.special, name)(x, 1)
    np.testing.assert_allclose(getattr(ours, name)(x, 1, device=OPENCL[0]), expected, 1e-5, 1e-6)


@pytest.mark.parametrize("name", ours.__all__)
def test_complex_numbers_are_refused(name):
    with pytest.raises(TypeError, match="complex128, but must hold real numbers"):
        getattr(ours, name)([1j, 2])


def test_an_empty_sum_with_coefficients_has_scipys_sign():
    assert ours.logsumexp([0.0], b=[], return_sign=True) == (-np.inf, -1)


def test_a_long_double_keeps_a_tiny_logarithm():
    np.testing.assert_allclose(ours.logsumexp(np.longdouble([0, -60])), np.exp(-60), rtol=1e-15)


def test_scipy_is_not_imported():
    python("import sys, clsoftmax.scipy as s; s.logsumexp([1]); assert 'scipy' not in sys.modules")
