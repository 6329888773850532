"""`logsumexp` with `b=` and `return_sign`."""

import numpy as np
import pytest
from checks import some_mask
from coefficients_reference import (
    assert_signed_sum_right,
    beyond_the_range,
    check_signed_sum,
    check_signed_sum_backward,
    coefficients_for,
)
from numpy import e, inf, log, nan
from reference import BFLOAT16, logits
from thinning import on_cpu_drivers

import clsoftmax as cs


@on_cpu_drivers(
    "shape dtype",
    cpu=["(37, 203) float32", "(3, 70001) float64", "(2, 50, 70) bfloat16"],
    gpu=["(37, 203) float32", "(3, 70001) bfloat16", "(99, 7) float32"],
)
@pytest.mark.parametrize("dtype", [np.float32, BFLOAT16, np.float64])
@pytest.mark.parametrize("shape", [(99, 7), (37, 203), (3, 70001), (2, 50, 70)], ids=str)
def test_coefficients_of_any_sign_and_junk_where_they_are_zero(engine, shape, dtype):
    x, b = logits(shape, dtype), coefficients_for(shape, dtype)
    x[b == 0] = np.resize([nan, inf, 6e4], np.count_nonzero(b == 0))
    check_signed_sum(engine, x, b, 1, temperature=0.7)
    check_signed_sum_backward(engine, x, b, 1, temperature=0.7)


@on_cpu_drivers(cpu=[])
def test_shared_coefficients_with_a_mask_and_a_sink(engine):
    x, b, mask = logits((37, 203)), coefficients_for(203), some_mask((37, 203))
    mask[0] = False
    check_signed_sum(engine, x, b, mask=mask, sink=9.0)
    check_signed_sum_backward(engine, x, b, mask=mask, sink=9.0)


SPECIAL = [  # Logits, coefficients, the result and its sign.
    ([1, 1], [1, -1], -inf, 0),
    ([nan, inf], [0, 0], -inf, 0),
    ([-inf, -inf], [1, -2], -inf, 0),
    ([inf, 0], [-1, 5], inf, -1),
    ([inf, inf], [2, -1], nan, nan),
    ([nan, 0], [1, 1], nan, nan),
    ([0, 1], [nan, 1], nan, nan),
    ([0, 1], [-inf, 1], inf, -1),
    ([0, -50], [1, -1], -(e**-50), 1),
    ([0, -50], [-1, -1], e**-50, -1),
    ([0, 0], [1e-30, 1e-30], log(2e-30), 1),
    ([0, -110], [1e-30, 1e30], log(1e30) - 110, 1),
    ([0, -170], [2e-38, -3e38], log(3e38 * e**-170 - 2e-38), -1),
    ([0, 0], [2e38, 2e38], log(4e38), 1),
    ([7, 7], [2e38, -2e38], -inf, 0),
    ([3e38, -3e38], [1e30, 1e-30], 3e38, 1),
    ([3e38, 3e38], [-3e38, -3e38], 3e38, -1),
    ([2**31, 2**31 - 128], [1e-30, -1e30], 2**31, -1),
]


@pytest.mark.parametrize("length", [2, 203])
def test_special_sums(engine, length):
    *pairs, expected, signs = (np.float32(each) for each in zip(*SPECIAL, strict=True))
    x, b = (np.insert(each, [1] * (length - 2), 0, axis=1) for each in pairs)
    found = cs.logsumexp(x, b=b, return_sign=True, device=engine.device)
    np.testing.assert_allclose(found, [expected, signs], rtol=1e-5)


@on_cpu_drivers(
    "shape dtype",
    cpu=["(37, 203) float32", "(3, 70001) float64"],
    gpu=["(37, 203) float32", "(3, 70001) bfloat16"],
)
@pytest.mark.parametrize("dtype", [np.float32, BFLOAT16, np.float64])
@pytest.mark.parametrize("shape", [(37, 203), (3, 70001)], ids=str)
def test_coefficients_of_any_size_whose_logits_make_up_for_it(engine, shape, dtype):
    most = 706 if dtype == np.float64 else 86
    sizes = np.random.default_rng(0).uniform(-most, most, shape)
    sizes[0], sizes[1] = most, -most
    x = ((logits(shape) - sizes) * 0.7).astype(dtype)
    b = (coefficients_for(shape, np.float64) * np.exp(sizes)).astype(dtype)
    check_signed_sum(engine, x, b, 1, temperature=0.7)
    check_signed_sum_backward(engine, x, b, 1, temperature=0.7)


@on_cpu_drivers(
    "length dtype",
    cpu=["203 float32", "70001 float64"],
    gpu=["203 float32", "70001 bfloat16"],
)
@pytest.mark.parametrize("dtype", [np.float32, BFLOAT16, np.float64])
@pytest.mark.parametrize("length", [203, 70001])
def test_sums_beyond_both_ends_of_the_range(engine, length, dtype):
    x, b = beyond_the_range(length, dtype)
    check_signed_sum(engine, x, b)
    check_signed_sum_backward(engine, x, b)


@on_cpu_drivers(cpu=[])
@pytest.mark.parametrize("sink", [-150.0, 120.0])
def test_sums_beyond_the_range_beside_a_sink(engine, sink):
    x, b = beyond_the_range(203)
    check_signed_sum(engine, x, b, mask=b != 0, sink=sink)
    check_signed_sum_backward(engine, x, b, mask=b != 0, sink=sink)


@on_cpu_drivers("temperature", cpu=[str(2.0**120)], gpu=[])
@pytest.mark.parametrize("temperature", [2.0**120, 2.0**-122])
def test_sums_beyond_the_range_at_an_extreme_temperature(engine, temperature):
    x, b = (each[:4] for each in beyond_the_range(203))
    check_signed_sum(engine, x * np.float32(temperature), b, temperature=temperature)


@pytest.mark.parametrize("half", [5e4, 1e7])
def test_coefficients_at_the_maximum_cancel_exactly(engine, half):
    x, b = np.full((2, 37, 203), [[[-inf]], [[1]]], np.float32)
    x[:, :4], b[:, :3] = [0, 0, 0, -30], [2 * half, -half, -half]
    found = cs.logsumexp(x, b=b, return_sign=True, device=engine.device)[0]
    np.testing.assert_allclose(found, -30, rtol=1e-6)


@on_cpu_drivers(gpu=[])
@pytest.mark.parametrize("overwritten", ["x", "b"])
def test_a_gradient_in_place(engine, overwritten):
    x, b, dy = logits((64, 5001)), abs(coefficients_for((64, 5001))), np.ones(64, np.float32)
    terms = b * np.exp(x.astype(float))
    out = {"x": x, "b": b}[overwritten]
    cs.logsumexp_backward(dy, x, b=b, out=out, device=engine.device)
    np.testing.assert_allclose(out, terms / terms.sum(1, keepdims=True), rtol=2e-5)


@pytest.mark.parametrize("b", [1e60, -1e-60, [1, 1e39]])
def test_a_number_that_the_logits_type_cannot_hold_is_refused(device, b):
    x = np.zeros((37, 2), np.float32)
    for logits_there in x, cs.to_device(x, device):
        with pytest.raises(ValueError, match=r"b holds .*beyond the range of float32"):
            cs.logsumexp(logits_there, b=b, device=device)
    found = cs.logsumexp(x, b=b, return_sign=True, dtype="float64")[0]
    np.testing.assert_allclose(found, log(abs(np.broadcast_to(b, 2).sum())))


def test_a_negative_sum_needs_its_sign(device):
    x, b = logits((37, 203)), coefficients_for((37, 203))
    result = cs.logsumexp(x, b=b, device=device)
    assert np.isnan(result).any()
    assert_signed_sum_right(result, None, x, b)


def test_a_sign_needs_no_coefficients(device):
    x = cs.to_device(np.float32([[0, 0], [-inf, -inf]]), device)
    found = [*map(cs.to_numpy, cs.logsumexp(x, keepdims=True, return_sign=True))]
    np.testing.assert_allclose(found, [[[log(2)], [-inf]], [[1], [0]]], rtol=1e-6)
    assert found[0].dtype == found[1].dtype == np.float32


def test_the_sign_has_the_results_type():
    found = cs.logsumexp(np.float16([[0, 1]]), return_sign=True, dtype="float32")
    assert found[0].dtype == found[1].dtype == np.float32


@pytest.mark.parametrize(("dy", "b"), [(1e10, 1e-30), (1e-10, 1e34)])
def test_a_gradient_does_not_depend_on_the_coefficients_scale(device, dy, b):
    x = np.zeros((37, 200), np.float32)
    dx = cs.logsumexp_backward(np.full(37, dy, "f"), x, b=np.full_like(x, b), device=device)
    np.testing.assert_allclose(dx, dy / 200, rtol=2e-6)


def test_bad_arguments():
    with pytest.raises(ValueError, match=r"b has shape \(2,\), which does not broadcast"):
        cs.logsumexp(np.zeros(3), b=[1, 2])
    with pytest.raises(TypeError, match="return_sign must be True or False"):
        cs.logsumexp(np.zeros(3), return_sign="no")
    with pytest.raises(TypeError, match="out must be a pair"):
        cs.logsumexp(np.zeros(3), return_sign=True, out=np.zeros(()))
