"""What OpenCL allows a driver, and none of ours does. Each is tried on a stand-in."""

import re
from types import SimpleNamespace

import numpy as np
import pyopencl as cl
import pytest
from activation_reference import exact_gradient
from checks import check_masked, check_normalize, offsets_of, run_activation_backward
from engines import SMALL_GPU, WITHOUT_VENDOR_FEATURES, Engine
from masked_reference import coarse
from planning import MOBILE, geometry
from reference import assert_right, assert_within, exact_in_segments, logits
from walks import GPU_WALKS

import clsoftmax as cs
from clsoftmax._backends.opencl import quirks
from clsoftmax._backends.scratch import KeptScratch
from clsoftmax._core.errors import OutOfMemoryError
from clsoftmax._kernels.render import render


@pytest.fixture
def gpu(opencl_device, monkeypatch):
    """Its kernels are forgotten afterwards."""
    engine = Engine(opencl_device, disguise=WITHOUT_VENDOR_FEATURES | SMALL_GPU)
    with engine.disguised():
        monkeypatch.setattr(engine.context.adapter, "target", engine.context.target)
        monkeypatch.setattr(engine.context, "kernels", {})
        yield engine


def drivers_error(code):
    return cl.RuntimeError(cl._cl._ErrorRecord(routine="stand-in", code=code, msg=""))


def refuse_launches(monkeypatch, code, refuses):
    """Gives the list of the sizes of group that are tried."""
    enqueue, sizes = cl.enqueue_nd_range_kernel, []

    def picky(queue, kernel, size, group, *rest):
        sizes.append(group[0])
        if refuses(kernel, group[0]):
            raise drivers_error(code)
        return enqueue(queue, kernel, size, group, *rest)

    monkeypatch.setattr(cl, "enqueue_nd_range_kernel", picky)
    return sizes


@pytest.mark.parametrize("code", ["BUILD_PROGRAM_FAILURE", "OUT_OF_RESOURCES"])
def test_a_build_that_fails_for_large_groups(gpu, code, monkeypatch):
    program, builds = cl.Program, []

    def picky(context, source):
        builds.append(source)
        if "KERNEL(64)" in source:
            return SimpleNamespace(build=lambda *_, **__: throw(getattr(cl.status_code, code)))
        return program(context, source)

    def throw(code):
        raise drivers_error(code)

    monkeypatch.setattr(cl, "Program", picky)
    for rows in 37, 38:
        gpu.check("softmax", [logits((rows, 203))])
    assert len(builds) == 2


def test_a_build_that_fails_for_subgroups(gpu, monkeypatch, ran):
    program = cl.Program
    monkeypatch.setattr(cl, "Program", lambda c, text: program(c, text.replace("_reduce_", "_no_")))
    with gpu.disguised(subgroups=True):
        gpu.check("softmax", [logits((9, 1001))])
    assert [variant.target.subgroups for variant in gpu.context.kernels] == [True, False]
    assert ran()[0].local_size == (64,)


@pytest.mark.parametrize("code", ["INVALID_WORK_GROUP_SIZE", "OUT_OF_RESOURCES"])
def test_a_launch_that_fails_for_large_groups(gpu, code, monkeypatch):
    sizes = refuse_launches(monkeypatch, getattr(cl.status_code, code), lambda _, size: size > 32)
    for rows in 37, 38:
        gpu.check_in_place("softmax", [logits((rows, 203))])
    assert sizes == [64, 32, 32]


def test_a_shortage_of_memory_leaves_the_groups_as_they_were(gpu, monkeypatch):
    x, short = cs.to_device(logits((37, 203)), gpu.device), True
    with gpu.disguised(max_group_size=2):
        sizes = refuse_launches(monkeypatch, cl.status_code.OUT_OF_RESOURCES, lambda *_: short)
        with pytest.raises(OutOfMemoryError):
            cs.softmax(x)
        short = False
        assert_right("softmax", cs.softmax(x).get(), [logits((37, 203))])
    assert sizes[-1] == 2


def test_segments_that_are_half_overwritten_do_not_start_again(gpu, monkeypatch):
    offsets = offsets_of([3, 9000, 5])
    x, code = logits(offsets[-1]), cl.status_code.INVALID_WORK_GROUP_SIZE
    sizes = refuse_launches(monkeypatch, code, lambda *_: len(sizes) == 3)
    placed = cs.to_device(x, gpu.device)
    with pytest.raises(cs.DeviceError, match="INVALID_WORK_GROUP_SIZE"):
        cs.segment_softmax(placed, offsets, out=placed)
    y = cs.segment_softmax(x, offsets, device=gpu.device)
    assert_within(y, *exact_in_segments("softmax", [x], offsets))


def test_the_exchange_on_macos(gpu, monkeypatch, ran):
    disguise, shape, _ = GPU_WALKS["exchange"]
    queue = gpu.context.adapter.own_queue()
    monkeypatch.setattr(queue, "_kept", KeptScratch(queue))
    monkeypatch.setattr(quirks, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(cl, "enqueue_fill_buffer", lambda *_, **__: pytest.fail("it is trusted"))
    with gpu.disguised(**disguise):
        block = queue.scratch(1, zeroed=False)
        queue.scratch(block.shape[0], zeroed=False).tracker.set(np.full(block.shape, 255, "u1"))
        gpu.check("softmax", [logits(shape)])
    assert ran()[0].strategy == "exchange"


def test_a_device_without_fma(gpu):
    with gpu.disguised(fma=False):
        check_normalize(gpu, logits((37, 203)) + 1, -1)
        check_masked(gpu, "softmax", coarse((37, 203)), bias=coarse(203, seed=1), temperature=2.0)
        x = np.linspace(-13, 13, 1001, dtype=np.float32)
        dx = run_activation_backward(gpu, "gelu", np.ones_like(x), "x", x)
        assert_within(dx, *exact_gradient("gelu", np.ones_like(x), "x", x))
    assert not any(re.search(r"\bfma\(", render(variant)) for variant in gpu.context.kernels)


def test_local_memory_that_is_not_on_the_chip_holds_no_rows():
    roomy = MOBILE._replace(compute_units=64, local_memory=48 * 1024)
    shapes = (1000, 11), (9, 40001)
    assert [geometry(shape, roomy).strategy for shape in shapes] == ["slabs", "exchange"]
    mali = roomy._replace(local_on_chip=False)
    assert [geometry(shape, mali).strategy for shape in shapes] == ["registers", "sweeps/gather"]


def test_a_gpu_in_the_hosts_memory_takes_arrays_where_they_lie(gpu, monkeypatch):
    queue, x = gpu.context.adapter.own_queue(), logits((4100, 512))
    monkeypatch.setattr(gpu.context.adapter, "kind", "gpu")
    with gpu.disguised(unified_memory=True):
        unaligned = x.reshape(-1)[1:1000]
        assert_right("softmax", cs.softmax(unaligned, device=gpu.device), [unaligned])
        monkeypatch.setattr(type(queue), "write", lambda *_: pytest.fail("copied"))
        assert_right("softmax", cs.softmax(x, device=gpu.device)[-9:], [x[-9:]])
