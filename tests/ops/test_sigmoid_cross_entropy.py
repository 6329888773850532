"""The loss of yes-or-no labels, its gradient, and both in one pass."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from checks import check_sigmoid_loss_with_grad
from engines import poisoned
from numpy import inf, nan
from reference import BFLOAT16, FLOATS, logits
from sigmoid_loss_reference import assert_sigmoid_loss_right
from thinning import cpu_kernels_only, on_cpu_drivers

import clsoftmax as cs
from clsoftmax._host import routing
from clsoftmax._kernels.plan import thresholds
from clsoftmax._runtime.devices import adapter_of

SHAPE = 67, 1003


def targets(shape=SHAPE, dtype=np.float32):
    """A third each are 0, 1 and in between."""
    return np.random.default_rng(5).uniform(-1, 2, shape).clip(0, 1).astype(dtype)


def factors(shape):
    return np.random.default_rng(6).uniform(0.5, 3, shape).astype(np.float32)


@on_cpu_drivers(
    "dtype reduction",
    cpu=["float32 mean", "float32 sum", "float64 none", "float16 mean"],
    gpu=["float32 mean", "float32 sum", "bfloat16 none"],
)
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_the_fused_pair(engine, dtype, reduction):
    x, target = logits(SHAPE, dtype, scale=12), targets(dtype=dtype)
    check_sigmoid_loss_with_grad(engine, x, target, reduction=reduction, dloss=1024.0)


@on_cpu_drivers("reduction", cpu=["none"], gpu=["mean"])
@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_each_alone_with_weights_and_a_dloss_on_the_device(engine, reduction):
    x, target = logits(SHAPE), targets()
    shape = SHAPE if reduction == "none" else ()
    options = {"weight": factors((67, 1)), "pos_weight": factors(1003), "reduction": reduction}
    dloss = np.array(logits(shape, seed=3))
    loss = engine.run_with(
        cs.sigmoid_cross_entropy, [x, target], poisoned(shape, x.dtype), **options
    )
    backward = cs.sigmoid_cross_entropy_backward
    gradient = engine.run_with(backward, [dloss, x, target], poisoned(SHAPE, x.dtype), **options)
    assert_sigmoid_loss_right(loss, gradient, x, target, dloss=dloss, **options)


@on_cpu_drivers("dtype", cpu=["int64"], gpu=["bool"])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
def test_labels_of_other_types_beside_16_bit_logits(engine, dtype):
    check_sigmoid_loss_with_grad(engine, logits(SHAPE, BFLOAT16), (targets() > 0.5).astype(dtype))


@pytest.mark.parametrize(
    ("x", "target", "loss", "gradient"),
    [
        (80, 1, 1.8048514e-35, -1.8048514e-35),
        (-30, 0, 9.357623e-14, 9.357623e-14),
        (inf, 1, 0, 0),
        (-inf, 0, 0, 0),
        (inf, 0, inf, 1),
        (-inf, 0.25, inf, -0.25),
        (3e38, 0, 3e38, 1),  # Their sum overflows, and their mean does not.
        (nan, 1, nan, nan),
    ],
)
def test_case(engine, x, target, loss, gradient):
    arrays = [cs.to_device(np.full(SHAPE, v, np.float32), engine.device) for v in (x, target)]
    results = cs.sigmoid_cross_entropy_with_grad(*arrays, dloss=67 * 1003, device=engine.device)
    for result, expected in zip(results, (loss, gradient), strict=True):
        np.testing.assert_allclose(cs.to_numpy(result), expected, rtol=2e-5)


def test_small_losses_count_beside_a_large_one(engine, monkeypatch):
    monkeypatch.setattr(thresholds, "TOTAL_GROUPS_PER_UNIT", 1)  # Each group takes many tiles.
    x = np.full(2**20 + 3, -16.5, np.float32)
    x[0] = 2
    check_sigmoid_loss_with_grad(engine, x, np.zeros_like(x), reduction="sum")


@cpu_kernels_only
def test_in_place_with_weights_from_the_host(engine):
    x, target, pos_weight = logits(SHAPE), targets(), factors(1003)
    arrays = [cs.to_device(a, engine.device) for a in (x, target)]
    loss, gradient = cs.sigmoid_cross_entropy_with_grad(
        *arrays, pos_weight=pos_weight, out=arrays[0], device=engine.device
    )
    assert gradient is arrays[0]
    results = cs.to_numpy(loss), cs.to_numpy(gradient)
    assert_sigmoid_loss_right(*results, x, target, pos_weight=pos_weight)


def test_a_dloss_of_0_removes_even_a_nan(device):
    x = np.full(SHAPE, nan, np.float32)
    assert not cs.sigmoid_cross_entropy_with_grad(x, targets(), dloss=0, device=device)[1].any()


def test_a_small_loss_takes_one_launch(opencl_device, ran):
    x, target = logits(100), targets(100)
    loss = cs.sigmoid_cross_entropy(x, target, device=opencl_device)
    assert_sigmoid_loss_right(loss, None, x, target)
    assert len(ran()) == 1


@pytest.mark.parametrize("shape", [(0,), (3, 0, 2)])
def test_nothing(engine, shape):
    x = cs.to_device(np.empty(shape, np.float32), engine.device)
    loss = partial(cs.sigmoid_cross_entropy, x, x, device=engine.device)
    assert np.isnan(cs.to_numpy(loss()))
    assert cs.to_numpy(loss(reduction="sum")) == 0
    assert loss(reduction="none").shape == shape


def test_host_arrays_larger_than_a_buffer(device, monkeypatch, ran):
    monkeypatch.setattr(routing, "NUMPY_BATCH_BYTES", 2**18)
    if adapter := adapter_of(device):
        monkeypatch.setattr(adapter, "limits", replace(adapter.limits, max_buffer=2**18))
    x, target = logits(SHAPE), targets()
    loss, gradient = cs.sigmoid_cross_entropy_with_grad(x, target, device=device)
    assert_sigmoid_loss_right(loss, gradient, x, target)
    assert not adapter or len(ran()) > 3


def test_the_types_of_the_results():
    x = logits(5, np.float16)
    loss, gradient = cs.sigmoid_cross_entropy_with_grad(x, [0, 1, 1, 0, 0.5], pos_weight=2)
    assert (type(loss), gradient.dtype) == (np.float32, np.float16)
    assert cs.sigmoid_cross_entropy_with_grad(x, x > 0, dtype="float32")[1].dtype == np.float32
    assert cs.sigmoid_cross_entropy(x, targets(5, np.float64)).dtype == np.float64
    assert cs.sigmoid_cross_entropy(0, 1) == np.log(2)


def test_bad_arguments():
    x = logits((4, 1))
    loss, backward = cs.sigmoid_cross_entropy, cs.sigmoid_cross_entropy_backward
    for call, message in [
        (lambda: loss(x, [0, 1, 1, 0]), r"target has shape \(4,\), but must have shape \(4, 1\)"),
        (lambda: loss(x, x, pos_weight=[1, 2]), "pos_weight has shape .* does not broadcast"),
        (lambda: loss(x, x, reduction="max"), "reduction='max' is unknown"),
        (lambda: backward(x, x, x), "dloss has shape .* but the loss is a single number"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
