"""What a device reports, in the library's terms. Where vendors differ, `quirks` has the say."""

import os

import pyopencl as cl

from ..base import Limits, Target
from . import quirks

_KINDS: dict[int, str] = {cl.device_type.GPU: "gpu", cl.device_type.CPU: "cpu"}


def device_kind(device: cl.Device) -> str:
    return _KINDS.get(device.type & ~cl.device_type.DEFAULT, "other")


def limits_of(device: cl.Device) -> Limits:
    return Limits(
        memory=device.global_mem_size,
        max_buffer=device.max_mem_alloc_size,
        local_memory=device.local_mem_size,
        max_group_size=min(device.max_work_group_size, device.max_work_item_sizes[0]),
        compute_units=device.max_compute_units,
        float64="cl_khr_fp64" in device.extensions.split(),
    )


def target_of(device: cl.Device, limits: Limits) -> Target:
    cpu, floats = device_kind(device) == "cpu", device.single_fp_config
    by_the_standard = Target(
        "opencl",
        cpu,
        limits.max_group_size,
        limits.local_memory,
        limits.compute_units,
        limits.float64,
        subgroups=not cpu and _language_with_subgroups(device) is not None,
        flushes=not floats & cl.device_fp_config.DENORM or _is_told_to_flush(),
        fma=bool(floats & cl.device_fp_config.FMA),  # PoCL has it, yet lacks FP_FAST_FMAF.
        local_on_chip=cpu or device.local_mem_type == cl.device_local_mem_type.LOCAL,
        shares_local_memory=not cpu,
        unified_memory=not cpu and bool(device.host_unified_memory),
    )
    return quirks.amended(by_the_standard, device).with_max_group_size(limits.max_group_size)


def build_options(device: cl.Device, source: str) -> list[str]:
    """Only subgroup reductions need a newer language than OpenCL C 1.2."""
    options = ["-w", *quirks.build_options(device)]
    if "sub_group_reduce" in source and not quirks.is_intels_gpu(device):
        options.append(f"-cl-std=CL{_language_with_subgroups(device) or '1.2'}")
    return options


def _language_with_subgroups(device: cl.Device) -> str | None:
    if device.version.startswith("OpenCL 3."):  # There they need no extension.
        return "3.0" if device.max_num_sub_groups else None
    has_extension = "cl_khr_subgroups" in device.extensions.split()
    return "2.0" if has_extension and device.opencl_c_version.startswith("OpenCL C 2.") else None


def _is_told_to_flush() -> bool:
    variables = "PYOPENCL_BUILD_OPTIONS", "POCL_EXTRA_BUILD_FLAGS"
    return any("-cl-denorms-are-zero" in os.environ.get(name, "") for name in variables)
