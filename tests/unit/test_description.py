"""From what other vendors' drivers report to targets, build options and plans."""

from types import SimpleNamespace

import pyopencl as cl
import pytest
from cards import ARC_A770, IRIS_XE, MI210, UHD_620, card
from planning import softmax_plan

from clsoftmax._backends.opencl.description import build_options, limits_of, target_of
from clsoftmax._backends.opencl.quirks import repaired


def target(device):
    return target_of(device, limits_of(device))


def options(device, source=""):
    return " ".join(build_options(device, source))


def test_what_a_device_reports_reaches_its_target():
    def traits(**changes):
        found = target(card("", **changes))
        return found.flushes, found.fma, found.local_on_chip, found.unified_memory

    assert traits() == (False, True, True, False)
    mobile = {"local_mem_type": cl.device_local_mem_type.GLOBAL, "integrated": True}
    assert traits(single_fp_config=0, **mobile) == (True, False, False, True)


def test_intels_gpus_are_told_of_buffers_past_4_gb():
    intel, large = {"extensions": "cl_intel_subgroups"}, {"gibibytes": 8}
    assert "4GB" in options(card("", **intel, **large))
    for changes in intel, large, intel | large | {"type": cl.device_type.CPU}:
        assert "4GB" not in options(card("", **changes))


def adreno(compiler):
    return card(
        "", max_num_sub_groups=16, driver_version=f"OpenCL 3.0 QUALCOMM Compiler {compiler}"
    )


@pytest.mark.parametrize(
    ("device", "subgroups", "language"),
    [
        (card("", "cl_khr_subgroups", version="OpenCL 2.0"), True, "-cl-std=CL2.0"),
        (IRIS_XE, True, None),
        (card("", max_num_sub_groups=32), True, "-cl-std=CL3.0"),
        (adreno("E031.38.11.02"), True, "-cl-std=CL3.0"),
        (adreno("E031.37.12.07"), False, None),
        (card(""), False, None),
        (
            card("", "cl_khr_subgroups", version="OpenCL 2.1", opencl_c_version="OpenCL C 1.2"),
            False,
            None,
        ),
        (card("", max_num_sub_groups=32, type=cl.device_type.CPU), False, None),
    ],
)
def test_subgroups_are_used_where_the_language_has_them(device, subgroups, language):
    assert target(device).subgroups == subgroups
    assert options(device) == "-w"
    if subgroups:
        assert options(device, "sub_group_reduce_add(x)") == " ".join(
            filter(None, ["-w", language])
        )


def test_nvidia_keeps_its_own_shuffles_and_whole_chunks():
    reports = {"compute_capability_major_nv": 9, "compute_capability_minor_nv": 0}
    reports |= {"registers_per_block_nv": 65536, "platform": SimpleNamespace(name="NVIDIA CUDA")}
    device = card("", "cl_nv_device_attribute_query", max_num_sub_groups=32, **reports)
    found = target(device)
    assert (found.wave, found.ptx, found.subgroups, found.shares_local_memory) == (
        32,
        90,
        False,
        False,
    )
    assert options(device) == "-w"


@pytest.mark.parametrize(("device", "cores"), [(UHD_620, 3), (IRIS_XE, 6), (ARC_A770, 32)])
def test_an_exchange_has_no_more_chunks_than_intels_cores_can_hold(device, cores):
    steps = [softmax_plan((2, 2**n + 1), target(device)).steps[0] for n in range(13, 23)]
    chunks = [step.sizes["chunks"] for step in steps if step.geometry.strategy == "exchange"]
    assert cores / 2 < max(chunks) <= 2 * cores


def test_only_rusticl_has_its_loops_hidden():
    source = "UNROLL for (int i = r; i < VALUES; i += DEPTH) a(); for (int n = 0;; n = 1) b();"
    assert repaired(source, MI210) == source
    rusticl = card("", platform=SimpleNamespace(name="rusticl"))
    hidden = "(uint)!!(i < VALUES) >= get_work_dim()"
    assert repaired(source, rusticl) == source.replace("i < VALUES", hidden)
