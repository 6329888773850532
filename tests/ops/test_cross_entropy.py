"""Cross-entropy, its gradient, and the two fused."""

import itertools

import numpy as np
import pytest
import torch
from checks import check_fused, labels_for, probabilities_for, weights_for
from engines import POISON, poisoned
from loss_reference import assert_loss_right, exact_loss
from reference import BFLOAT16, assert_within, logits, with_special_rows
from thinning import cpu_kernels_only, on_cpu_drivers

import clsoftmax as cs

SHAPE = (11, 304)


@on_cpu_drivers(
    "targets variant",
    cpu=["labels weighted", "probabilities weighted", "probabilities smoothed"],
    gpu=["labels weighted and smoothed", "probabilities weighted and smoothed"],
)
@pytest.mark.parametrize("variant", ["plain", "weighted", "smoothed", "weighted and smoothed"])
@pytest.mark.parametrize("targets", ["labels", "probabilities"])
def test_values_and_gradients_are_pytorchs_over_the_options(engine, targets, variant):
    engine.require(np.float64)
    x, soft = logits((4, 13, 5), np.float64), targets == "probabilities"
    weight = weights_for(13, np.float64) if "weighted" in variant else None
    smoothing = 0.1 if "smoothed" in variant else 0.0
    target = probabilities_for(x.shape, np.float64) if soft else labels_for(x.shape, 1)
    for z_loss, reduction in itertools.product([0.0, 0.01], ["mean", "sum", "none"]):
        tensor, labels = torch.tensor(x, requires_grad=True), torch.tensor(target)
        scales = torch.ones(13, dtype=torch.float64) if weight is None else torch.tensor(weight)
        rows = torch.nn.functional.cross_entropy(
            tensor, labels, scales, reduction="none", label_smoothing=smoothing
        )
        rows = rows + z_loss * tensor.logsumexp(1) ** 2 * (soft or labels != -100)
        total = rows.numel() if soft else scales[labels[labels != -100]].sum()
        expected = {"none": rows, "sum": rows.sum(), "mean": rows.sum() / total}[reduction]
        expected.sum().backward()

        options = {"label_smoothing": smoothing, "z_loss": z_loss, "reduction": reduction}
        loss, gradient = cs.cross_entropy_with_grad(
            x, target, 1, weight=weight, **options, device=engine.device
        )
        np.testing.assert_allclose(loss, expected.detach(), rtol=1e-12)
        np.testing.assert_allclose(gradient, tensor.grad, rtol=1e-9, atol=1e-15)


@on_cpu_drivers("dtype", cpu=["float16", "float32"], gpu=["bfloat16", "float32"])
@pytest.mark.parametrize("dtype", [np.float16, BFLOAT16, np.float32], ids=str)
def test_narrower_dtypes(engine, dtype):
    x, labels = logits(SHAPE, dtype), labels_for(SHAPE)
    check_fused(engine, x, labels, weight=weights_for(304, dtype), z_loss=1e-3)


def test_the_loss_alone(engine):
    x, labels = logits(SHAPE, BFLOAT16), labels_for(SHAPE, dtype=np.int16)
    for reduction, shape in ("none", SHAPE[:1]), ("mean", ()):
        out = poisoned(shape, np.float32)
        engine.run_with(cs.cross_entropy, [x, labels], out, reduction=reduction)
        assert_loss_right(out, None, x, labels, reduction=reduction)


@on_cpu_drivers("reduction", cpu=["mean"], gpu=["none"])
@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_the_gradient_alone(engine, reduction):
    x, labels = logits(SHAPE), labels_for(SHAPE)
    dloss = logits(SHAPE[:1], seed=3) if reduction == "none" else np.array([-2.5], "f")
    out = poisoned(SHAPE, np.float32)
    engine.run_with(cs.cross_entropy_backward, [dloss, x, labels], out, reduction=reduction)
    assert_loss_right(None, out, x, labels, reduction=reduction, dloss=dloss)


def test_a_number_for_dloss_and_accumulating(engine):
    x, target, out = logits(SHAPE), probabilities_for(SHAPE), poisoned(SHAPE, np.float32)
    out[...] = before = logits(SHAPE, seed=3)

    def backward(*arrays, **where):
        return cs.cross_entropy_backward(3.0, *arrays, accumulate=True, **where)

    engine.run(backward, [x, target], out)
    _, (expected, allowed) = exact_loss(x, target, dloss=3.0)
    assert_within(out, expected + before, allowed + np.abs(expected + before))


@on_cpu_drivers(
    "walk",
    cpu=[
        "short",
        "few interleaved",
        "many interleaved",
        "few vectors",
        "few vectors streaming",
        "one block",
        "kept",
        "kept streaming",
        "too long to keep",
        "long across",
        "bands in chunks",
        "sweeps",
    ],
    gpu=[
        "slabs",
        "slabs across",
        "packs across",
        "scalars across",
        "ragged",
        "exchange",
        "exchange across",
        "sweeps",
        "sweeps across",
    ],
)
def test_each_walk_with_labels_apart_and_in_place(walk, ran):
    shape, engine = walk.shape, walk.engine
    labels, options = labels_for(shape, 1), {"axis": 1, "z_loss": 1e-3, "reduction": "none"}
    for x in logits(shape), with_special_rows(shape, 1, np.float32):
        losses, gradient = check_fused(engine, x, labels, **options)
        assert ran()[0].strategy == walk.strategy
        placed = [cs.to_device(array, engine.device) for array in (x, labels)]
        in_place = cs.cross_entropy_with_grad(*placed, **options, out=placed[0])
        for result, expected in zip(in_place, (losses, gradient), strict=True):
            assert np.array_equal(cs.to_numpy(result), expected, equal_nan=True)


# Smoothing must pass over padding, and these are the ways in which a position is marked as that.
@on_cpu_drivers(
    "walk",
    cpu=["many interleaved", "few vectors", "long across"],
    gpu=["slabs", "packs across", "ragged"],
)
def test_each_walk_with_smoothing(walk):
    x, labels = logits(walk.shape), labels_for(walk.shape, 1)
    check_fused(walk.engine, x, labels, axis=1, label_smoothing=0.2, reduction="none")


@pytest.mark.parametrize("classes", [3, 67, 301, 1024])
def test_every_column_can_be_the_label(engine, classes):
    check_fused(engine, logits((classes, classes)), np.arange(classes), reduction="none")


def test_the_gradient_may_overwrite_the_probabilities(engine):
    x, target = logits((3, 9001)), probabilities_for((3, 9001))
    placed = [cs.to_device(array, engine.device) for array in (x, target)]
    loss, gradient = cs.cross_entropy_with_grad(*placed, out=placed[1], device=engine.device)
    assert_loss_right(cs.to_numpy(loss), cs.to_numpy(gradient), x, target)


def test_a_confident_row_keeps_its_tiny_loss_and_gradient(engine):
    x = np.array([[0, -25, -np.inf]] * 3, np.float32)
    loss, gradient = check_fused(engine, x, np.array([0, 1, 2]), reduction="none")
    np.testing.assert_allclose(loss, [1.3887944e-11, 25, np.inf], rtol=1e-5)
    np.testing.assert_allclose(gradient[0], [-1.3887944e-11, 1.3887944e-11, 0], rtol=1e-5)


@cpu_kernels_only
def test_no_probability_on_minus_infinity_adds_nothing(engine):
    x = np.array([[1, 1, -np.inf]] * 2, np.float32)
    target = np.array([[0.5, 0.5, 0], [0.5, 0, 0.5]], np.float32)
    loss, gradient = check_fused(engine, x, target, reduction="none")
    np.testing.assert_allclose(loss, [np.log(2), np.inf], rtol=1e-6)
    assert gradient.tolist() == [[0, 0, 0], [0, 0.5, -0.5]]


@cpu_kernels_only
def test_when_every_label_is_ignored(engine):
    x, labels = np.full(SHAPE, np.nan, np.float32), np.full(SHAPE[0], 7)
    for reduction, expected in ("sum", 0), ("mean", np.nan):
        loss, gradient = check_fused(engine, x, labels, ignore_index=7, reduction=reduction)
        assert np.array_equal(loss, expected, equal_nan=True)
        assert not gradient.any()


def test_a_bad_label_on_a_device_spoils_its_own_row(engine):
    if engine.device.backend == "numpy":
        pytest.skip("labels on the host are checked")
    x, good, weight = logits(SHAPE), labels_for(SHAPE), weights_for(304)
    bad = np.concatenate([good[:7], [304, -1, 2**63 - 1, -(2**63)]])
    placed = [cs.to_device(array, engine.device) for array in (x, bad, weight)]
    options = {"weight": placed[2], "reduction": "none"}
    losses, gradient = map(cs.to_numpy, cs.cross_entropy_with_grad(*placed[:2], **options))
    assert np.isnan(losses[7:]).all()
    assert np.isnan(gradient[7:]).all()
    assert_loss_right(losses[:7], gradient[:7], x[:7], good[:7], weight=weight, reduction="none")

    mean, gradient = map(cs.to_numpy, cs.cross_entropy_with_grad(*placed[:2], weight=placed[2]))
    assert np.isnan(mean)
    assert np.isfinite(gradient[:7]).all()


def test_labels_past_float32s_integers_stay_exact(opencl_device):
    classes = 2**24 + 4
    x, weight = np.zeros((2, classes), np.float32), np.zeros(classes, np.float32)
    labels = np.array([2**24 + 1, 2**24 + 3])
    x[0, labels[0]], weight[labels] = 3, (1, 4)
    loss, gradient = cs.cross_entropy_with_grad(x, labels, weight=weight, device=opencl_device)
    assert gradient.argmin(1).tolist() == labels.tolist()
    assert loss == pytest.approx(np.log(classes) - 3 / 5, rel=1e-6)


def test_a_mean_over_many_rows(engine):
    x, labels = logits((100003, 3)), labels_for((100003, 3))
    labels[5], labels[::7] = 2, -100
    check_fused(engine, x, labels, weight=weights_for(3))


@cpu_kernels_only
def test_labels_and_weights_may_stay_on_the_host(engine):
    x, labels, weight = logits(SHAPE), labels_for(SHAPE), weights_for(304)
    placed_x, placed_weight = (cs.to_device(array, engine.device) for array in (x, weight))
    for given in (labels.tolist(), weight.tolist()), (labels, placed_weight):
        loss, gradient = cs.cross_entropy_with_grad(placed_x, given[0], weight=given[1])
        assert type(gradient) is type(placed_x)
        assert_loss_right(cs.to_numpy(loss), cs.to_numpy(gradient), x, labels, weight=weight)


def test_many_host_labels_are_counted_on_no_other_device(opencl_device, ran):
    x, labels = cs.to_device(logits((2**15, 3)), opencl_device), np.zeros(2**15, int)
    cs.cross_entropy(x, labels)
    launches = ran()
    assert {launch.operation for launch in launches} == {"cross_entropy", "total_loss"}
    assert {launch.device for launch in launches} == {opencl_device}


@cpu_kernels_only
def test_lists_lone_rows_and_no_rows(engine):
    device = engine.device
    loss = cs.cross_entropy([[1, 2, 3]], [2], device=device)
    assert isinstance(loss, np.floating)
    assert loss == pytest.approx(0.40760596)
    assert cs.cross_entropy([1, 2, 3], 2, weight=[1, 1, 2], device=device) == pytest.approx(loss)
    assert cs.cross_entropy([1, 2, 3], [0, 0, 1], device=device) == pytest.approx(loss)
    nothing = np.zeros((0, 3), np.float32)
    assert cs.cross_entropy(nothing, [], reduction="sum", device=device) == 0
    assert np.isnan(cs.cross_entropy(nothing, [], device=device))
    assert np.isnan(cs.cross_entropy(nothing, nothing, device=device))


@pytest.mark.parametrize(
    ("target", "options", "error", "message"),
    [
        ([0, 3], {}, ValueError, r"target\[1\] is the label 3, .* 3 classes"),
        ([-1, 0], {"reduction": "sum"}, ValueError, "label -1"),
        ([-100, 0], {"ignore_index": 0}, ValueError, "label -100"),
        ([0, 1, 2], {}, ValueError, r"target has .* shape \(3,\)"),
        ([0.0, 1.0], {}, TypeError, "target has dtype float64"),
        ([True, False], {}, TypeError, "target has dtype bool"),
        (np.ones((2, 3), int), {}, TypeError, "target has dtype int64"),
        (np.ones((2, 3), "f"), {"ignore_index": 0}, ValueError, "ignore_index=0 needs labels"),
        ([0, 1], {"weight": [1.0, 2.0]}, ValueError, r"weight has shape \(2,\).*\(3,\)"),
        (np.ones((2, 3), "f"), {"weight": [1.0]}, ValueError, "weight has shape"),
        ([0, 1], {"reduction": "avg"}, ValueError, "reduction='avg'"),
        ([0, 1], {"label_smoothing": 1.5}, ValueError, "label_smoothing .* 1.5"),
        ([0, 1], {"z_loss": np.nan}, ValueError, "z_loss .* nan"),
        ([0, 1], {"ignore_index": 0.5}, TypeError, "ignore_index .* 0.5"),
        ([0, 1], {"axis": 2}, np.exceptions.AxisError, "axis 2"),
        ([0, 1], {"axis": None}, ValueError, "exactly one axis"),
    ],
)
def test_bad_arguments_leave_the_logits_whole(device, target, options, error, message):
    x = poisoned((2, 3), np.float32)
    with pytest.raises(error, match=message):
        cs.cross_entropy_with_grad(x, target, **options, out=x, device=device)
    assert (x == POISON).all()


def test_a_repeated_call_checks_labels_again():
    x = np.ones((2, 3), np.float32)
    assert cs.cross_entropy(x, np.array([1, 2])) == pytest.approx(np.log(3))
    with pytest.raises(ValueError, match="label 3"):
        cs.cross_entropy(x, np.array([1, 3]))


def test_dloss_and_target_must_suit_the_logits(opencl_device):
    x, labels = np.ones((2, 3), np.float32), np.array([0, 1])
    with pytest.raises(ValueError, match=r"dloss has shape \(2,\), but the loss is a single"):
        cs.cross_entropy_backward(np.ones(2), x, labels)
    with pytest.raises(ValueError, match=r"target is on .* and logits is in host memory"):
        cs.cross_entropy(x, cs.to_device(labels, opencl_device))
    with pytest.raises(ValueError, match="target is in host memory and logits is on"):
        cs.cross_entropy(cs.to_device(x, opencl_device), x)


@cpu_kernels_only
@pytest.mark.parametrize("dloss", [65536, np.float32([65536])], ids=["number", "array"])
def test_a_loss_scale_keeps_a_float16_gradient(engine, dloss):
    x, labels = np.tile(np.float16([0, -10]), (4096, 1)), np.zeros(4096, np.int64)
    loss, gradient = check_fused(engine, x, labels, dloss=dloss)
    np.testing.assert_allclose(gradient[-1], [-7.2637e-4, 7.2637e-4], rtol=1e-3)
    assert loss == pytest.approx(4.539890e-5, rel=1e-5)


@cpu_kernels_only
def test_dloss_scales_the_fused_gradient_alone(engine):
    x = logits(SHAPE)
    check_fused(engine, x, probabilities_for(SHAPE), dloss=-2.5)
    check_fused(engine, x, labels_for(SHAPE), dloss=logits(SHAPE[0], seed=1), reduction="none")
    with pytest.raises(ValueError, match="the loss is a single number"):
        cs.cross_entropy_with_grad(x, labels_for(SHAPE), dloss=[1.0, 2.0])
    with pytest.raises(ValueError, match=r"dloss has shape \(3,\).*either end"):
        cs.cross_entropy_with_grad(
            np.eye(3)[[[0] * 3] * 3], [[0] * 3] * 3, dloss=[1, 2, 3], reduction="none"
        )


@on_cpu_drivers("dtype rows", cpu=["float32 2", "float32 5000", "float64 2"], gpu=[])
@pytest.mark.parametrize(("dtype", "large"), [(np.float32, 3e38), (np.float64, 1e308)])
@pytest.mark.parametrize("rows", [2, 5000])
def test_the_mean_of_huge_losses_is_finite(engine, dtype, large, rows):
    x = np.tile(np.array([0, -large], dtype), (rows, 1))
    for target in np.ones(rows, np.int64), np.tile(np.array([0, 1], dtype), (rows, 1)):
        loss = engine.run_with(cs.cross_entropy, [x, target], poisoned((), dtype))
        assert loss == pytest.approx(large, rel=1e-6)


@cpu_kernels_only
def test_a_mean_with_a_tiny_weight(engine):
    x, labels, weight = np.float32([[0, -1e27]] * 4), np.ones(4, int), np.float32([1, 1e-14])
    loss = engine.run_with(cs.cross_entropy, [x, labels], poisoned((), x.dtype), weight=weight)
    assert loss == pytest.approx(1e27, rel=1e-6)


@cpu_kernels_only
def test_a_total_weight_that_overflows_gives_no_zeros(engine):
    x, labels = np.zeros((4096, 2), np.float32), np.zeros(4096, np.int64)
    placed = [cs.to_device(array, engine.device) for array in (x, labels, np.float32([1e35, 1]))]
    loss, gradient = cs.cross_entropy_with_grad(*placed[:2], weight=placed[2])
    for result, expected in (loss, np.log(2)), (gradient, 0.5 / 4096):
        size = np.abs(cs.to_numpy(result))
        assert (np.isnan(size) | np.isclose(size, expected, rtol=1e-5, atol=0)).all()
