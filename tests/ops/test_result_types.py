"""`dtype=`: the result's type, with the arithmetic in the wider of that and the input's."""

from itertools import permutations

import numpy as np
import pytest
import torch
from checks import labels_for
from engines import poisoned
from loss_reference import assert_loss_right
from reference import (
    BACKWARD,
    BFLOAT16,
    FLOATS,
    FORWARD,
    assert_right,
    assert_within,
    exact_in_segments,
    inputs_for,
    logits,
)
from thinning import on_cpu_drivers

import clsoftmax as cs

SHAPE = (37, 204)


@on_cpu_drivers(
    "given wanted",
    cpu=["bfloat16 float32", "float32 float64", "float64 bfloat16"],
    gpu=["bfloat16 float64", "float32 bfloat16", "float64 float32"],
)
@pytest.mark.parametrize(("given", "wanted"), [*permutations(FLOATS[1:], 2)], ids=str)
def test_kernels_convert_as_they_store(engine, given, wanted):
    engine.require(given)
    engine.check("log_softmax", [logits(SHAPE, given)], temperature=0.7, dtype=wanted)


def test_float64_is_stored_as_float16(engine):
    engine.require(np.float64)
    engine.check("softmax", [logits((37, 1001), np.float64)], dtype=np.float16)


@pytest.mark.parametrize(("given", "wanted"), [*permutations(FLOATS, 2)], ids=str)
@pytest.mark.parametrize("name", [*FORWARD, *BACKWARD, "entropy", "entropy_backward"])
def test_every_function(name, given, wanted):
    inputs = inputs_for(name, logits(SHAPE, given))
    result = getattr(cs, name)(*inputs, dtype=wanted, device="numpy")
    assert result.dtype == wanted
    assert_right(name, result, inputs)


def test_segments_and_sums(device):
    x, offsets = logits(SHAPE, BFLOAT16), np.array([0, 3, 204])
    y = cs.segment_softmax(x, offsets, dtype=np.float32, device=device)
    assert y.dtype == np.float32
    assert_within(y, *exact_in_segments("softmax", [x], offsets))
    y, sums = cs.normalize(abs(x), dtype=np.float32, device=device)
    assert y.dtype == sums.dtype == np.float32
    assert_right("normalize", y, [abs(x)])


@pytest.mark.parametrize("reduction", ["mean", "none"])
@pytest.mark.parametrize("wanted", [np.float16, np.float64])
def test_a_loss_or_its_gradient_takes_it(reduction, wanted):
    x, labels, options = logits(SHAPE), labels_for(SHAPE), {"reduction": reduction}
    loss = cs.cross_entropy(x, labels, dtype=wanted, **options)
    gradient = cs.cross_entropy_backward(1.0, x, labels, dtype=wanted, **options)
    fused_loss, fused = cs.cross_entropy_with_grad(x, labels, dtype=wanted, **options)
    assert loss.dtype == gradient.dtype == fused.dtype == wanted
    assert fused_loss.dtype == np.promote_types(wanted, np.float32)
    assert_loss_right(loss, gradient, x, labels, **options)
    assert_loss_right(fused_loss, fused, x, labels, **options)


def test_one_launch_reads_the_narrow_logits(opencl_device, ran):
    x = cs.to_device(logits(SHAPE, BFLOAT16), opencl_device)
    assert cs.log_softmax(x, dtype=np.float32).dtype == np.float32
    (launch,) = ran()
    assert "const ushort* x" in launch.source


@pytest.mark.parametrize("spelling", [np.float16, np.dtype("f2"), "float16", "half", torch.half])
def test_spellings(spelling):
    assert cs.softmax(logits(3), dtype=spelling).dtype == np.float16


@pytest.mark.parametrize("bad", [np.int32, "floaty", bool, complex, [np.float32], 3], ids=repr)
def test_other_types_are_refused(bad):
    with pytest.raises(TypeError, match="dtype must be"):
        cs.softmax(logits(3), dtype=bad)


def test_out_must_have_it():
    with pytest.raises(TypeError, match="out has dtype float32, but the result is float64"):
        cs.softmax(logits(3), dtype=float, out=poisoned(3, np.float32))
