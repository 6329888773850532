"""The KL divergence, and its gradients."""

import numpy as np
import pytest
from checks import some_mask
from divergence_reference import check_divergence, exact_divergence, pairs_for
from engines import Engine
from reference import FLOATS, assert_within, logits, temperatures_for, with_special_rows
from thinning import cpu_kernels_only, on_cpu_drivers

import clsoftmax as cs

SHAPE = (37, 203)
LOWEST = np.finfo(np.float32).min


@on_cpu_drivers(
    "walk",
    cpu=["short", "many interleaved", "few vectors", "kept", "bands", "sweeps across"],
    gpu=["slabs", "packs across", "ragged", "exchange"],
)
def test_each_walk(walk):
    p, q = pairs_for(walk.shape, 1)
    rows, half = [np.moveaxis(x, 1, -1)[(0,) * (x.ndim - 2)] for x in (p, q)], p.shape[1] // 2
    # Whole tiles are removed, as models do it.
    rows[0][3, half:], rows[0][4, :half], rows[1][4, 1 : half - 1] = -np.inf, LOWEST, LOWEST
    rows[1][5, half:], rows[0][6, :half], rows[1][6, :half] = -np.inf, -np.inf, -np.inf
    rows[1][7] = rows[0][7]
    wrt = "q" if walk.name in ("exchange", "kept") else None
    found = check_divergence(walk.engine, p, q, 1, wrt, temperature=0.7)
    assert not (np.moveaxis(found, 1, -1) if wrt else found)[(0,) * (p.ndim - 2)][7].any()


@on_cpu_drivers(
    "wrt dtype", cpu=["None bfloat16", "p float32", "q float64"], gpu=["None float16", "q float32"]
)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("wrt", [None, "p", "q"])
def test_masks_and_special_values(engine, wrt, dtype):
    (p, q), special = pairs_for(SHAPE, dtype=dtype), with_special_rows(SHAPE, 1, dtype)
    options = {"mask": some_mask(SHAPE), "temperature": temperatures_for(SHAPE)}
    options["mask"][9] = False
    for pair in (p, q), (special, q), (q, special), (special, special):
        check_divergence(engine, *pair, wrt=wrt, **options)


@on_cpu_drivers(
    "walk wrt",
    cpu=["kept None", "kept q", "bands None", "sweeps across None"],
    gpu=["ragged None", "exchange None", "exchange q"],
)
@pytest.mark.parametrize("wrt", [None, "p", "q"])
def test_flat_rows_that_differ_in_one_logit(walk, wrt):
    """It offsets the log-ratios of all whose maximum it is, until their chunk joins the rest."""
    p = logits(walk.shape, scale=0.01)
    p[:, -1] = 1
    q = p.copy()
    q[:, 3] += np.resize(np.linspace(0.01, 1, 23), q[:, 3].shape)
    check_divergence(
        walk.engine, p, q, 1, wrt, offset_by=np.abs(q - p).max(1, keepdims=True), temperature=0.7
    )


def test_known_values(device):
    p, q = np.full((2, 5, 203), -np.inf, np.float32)
    p[:3, :2], q[:3, :2] = [[0, 0], [0, -np.inf], [0, -200]], [[0, -200], [0, 0], [0, -np.inf]]
    q[3] = 1
    expected = [99.306853, np.log(2), np.inf, 0, 0]
    np.testing.assert_allclose(cs.kl_divergence(p, q, device=device), expected, rtol=2e-7)


@cpu_kernels_only
@pytest.mark.parametrize("wrt", [None, "p"])
def test_terms_whose_sum_would_overflow(engine, wrt):
    p, q = logits(SHAPE, scale=0.1), logits(SHAPE, seed=1)
    q[:, 100:] = LOWEST
    options = {"mask": some_mask(SHAPE), "temperature": np.full((37, 1), 2, np.float32)}
    assert np.isfinite(check_divergence(engine, p, q, wrt=wrt, **options)).all()


@on_cpu_drivers(
    "wrt dtype", cpu=["None float32", "p float32", "p float64"], gpu=["None float32", "p float32"]
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("wrt", [None, "p"])
def test_a_lowest_logit_over_a_low_temperature(engine, wrt, dtype):
    p, q = np.zeros((2, *SHAPE), dtype)
    q[:, 3] = np.finfo(dtype).min
    assert np.isfinite(check_divergence(engine, p, q, wrt=wrt, temperature=0.7)).all()


def test_a_tiny_temperature_neither_hides_an_overflow_nor_loses_a_tiny_weight(device):
    p, q = np.full((2, *SHAPE), -np.inf, np.float32)
    p[:, :2], q[:, :2] = (0, -5e-30), (0, -1e20)
    assert np.isposinf(cs.kl_divergence(p, q, temperature=1e-30, device=device)).all()
    p[:, 1], q[:, 1] = -75e-15, -75.5e-15
    found = cs.kl_divergence(p, q, temperature=1e-15, device=device)
    np.testing.assert_allclose(found, np.exp(-75) * (np.exp(-0.5) - 0.5), rtol=1e-3)


@pytest.mark.parametrize("offset", [0, -100])
def test_nearly_equal_rows_keep_their_tiny_divergence(engine, offset):
    p = logits(SHAPE)
    q = p + offset + logits(SHAPE, scale=1, seed=1) * np.geomspace(1e-6, 1, 37, dtype="f")[:, None]
    found = check_divergence(engine, p, q)
    exact = exact_divergence(p, q)[None][0][:, 0]
    assert offset or np.abs(found / exact - 1).max() < 1e-4


@cpu_kernels_only
@pytest.mark.parametrize("wrt", [None, "q"])
def test_confident_rows_keep_their_tiny_values(engine, wrt):
    p, q = logits(SHAPE, scale=1), logits(SHAPE, scale=1, seed=1)
    p[:, 5] = q[:, 5] = np.linspace(10, 70, 37)
    found = check_divergence(engine, p, q, wrt=wrt)
    exact = exact_divergence(p, q, dy=logits((37, 1), scale=1, seed=3))[wrt][0]
    np.testing.assert_allclose(
        *[a.reshape(37, -1)[:, 5 * bool(wrt)] for a in (found, exact.astype(float))], rtol=2e-3
    )


@pytest.mark.parametrize("temperature", [1e-300, 1e30])
def test_no_temperature_overflows(device, temperature):
    p, q = (each * np.float32(1e30) for each in pairs_for(SHAPE))
    p[0, :2], q[0, :2] = (3e38, -3e38), (3e38, 0)
    found = cs.kl_divergence(p, q, temperature=temperature, device=device)
    if temperature > 1:
        assert_within(found, *exact_divergence(p, q, temperature=temperature)[None])
    else:
        assert (found == np.where(p.argmax(1) == q.argmax(1), 0, np.inf)).all()


def test_a_gradient_in_place_and_added(device):
    (p, q), dy = pairs_for(SHAPE), np.ones(37, np.float32)
    gradient, allowed = exact_divergence(p, q)["q"]
    out = np.ones(SHAPE, np.float32)
    cs.kl_divergence_backward(dy, p, q, accumulate=True, out=out, device=device)
    assert_within(out, gradient + 1, allowed + 1)
    assert_within(cs.kl_divergence_backward(dy, p, q, out=q, device=device), gradient, allowed)


def test_shapes_types_and_refusals():
    p, q = pairs_for((3, 4, 5))
    found = cs.kl_divergence(p.astype("e"), q, (0, 2), keepdims=True)
    assert (found.shape, found.dtype) == ((1, 4, 1), np.float32)
    assert cs.kl_divergence(p[..., :0], q[..., :0]).tolist() == [[0] * 4] * 3
    check_divergence(Engine(cs.get_device("numpy")), p, q, 0)
    with pytest.raises(ValueError, match="p_logits has shape"):
        cs.kl_divergence(p[0], q)
    with pytest.raises(ValueError, match="wrt must be"):
        cs.kl_divergence_backward(p[..., 0], p, q, wrt="both")
