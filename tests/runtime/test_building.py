"""When kernels are built, and what the compiler makes of them."""

import warnings

import pyopencl as cl
import pytest
from engines import COMPILING, OPENCL, SMALL_GPU, Engine
from reference import BFLOAT16, inputs_for, logits

import clsoftmax as cs

WITH_PTX = [device for device in OPENCL if Engine(device).context.target.ptx]


@pytest.mark.parametrize("device", COMPILING, ids=lambda d: f"{d.backend}{d.index}")
def test_a_kernel_is_built_once(device, monkeypatch):
    context = Engine(device).context
    cs.softmax(logits((3, 1000)), device=device)
    monkeypatch.setattr(context, "build", lambda *_: pytest.fail("built again"))
    cs.softmax(logits((50, 1004)), temperature=2, device=device)


def test_a_kernel_with_a_lower_group_limit_is_planned_again(monkeypatch):
    with Engine(OPENCL[-1], disguise=SMALL_GPU).disguised() as engine:
        build = engine.context.build

        def build_with_low_limit(source, name):
            kernel = build(source, name)
            kernel.max_group_size = 20
            return kernel

        monkeypatch.setattr(engine.context, "kernels", {})
        monkeypatch.setattr(engine.context, "build", build_with_low_limit)
        engine.check("softmax", [logits((37, 203))])
        assert [variant.geometry.group_size for variant in engine.context.kernels] == [64, 16]


@pytest.mark.skipif(not WITH_PTX, reason="no NVIDIA OpenCL device")
@pytest.mark.parametrize("length", [10, 300, 513, 2049, 20001, 131073])
@pytest.mark.parametrize("name", ["softmax", "softmax_backward"])
def test_nvidias_opencl_keeps_tiles_in_registers(name, length, monkeypatch):
    engine = Engine(WITH_PTX[0])
    monkeypatch.setattr(engine.context, "kernels", {})
    engine.check(name, inputs_for(name, logits((3, length), BFLOAT16)))
    (kernel,) = engine.context.kernels.values()
    (ptx,) = kernel.handle.program.binaries
    assert b"ld.global" in ptx
    assert b"__local_depot" not in ptx


def test_a_build_is_quiet_and_keeps_a_filter_that_is_added_meanwhile(monkeypatch):
    build, before = cl.Program.build, list(warnings.filters)

    def noisy_build(*arguments, **options):
        warnings.filterwarnings("error", "from another thread")
        warnings.warn("chatter", cl.CompilerWarning, stacklevel=1)
        return build(*arguments, **options)

    monkeypatch.setattr(cl.Program, "build", noisy_build)
    monkeypatch.setattr(warnings, "showwarning", lambda *_: pytest.fail("chatter"))
    Engine(OPENCL[0]).context.build("kernel void k() {}", "k")
    assert warnings.filters[1:] == before
    assert warnings.filters[0][1].pattern == "from another thread"
