"""What a device reports, in the library's terms."""

import os
import sys

import pyopencl as cl

from ..base import Limits, Target

_KINDS: dict[int, str] = {cl.device_type.GPU: "gpu", cl.device_type.CPU: "cpu"}
_NVIDIA_WAVE = 32
_OLDEST_PTX = 50
_INTEL_WAVE = 16  # The one size that every Intel device offers.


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


def allocation_flags(kind: str) -> int:
    """Unless asked for host memory, PoCL allocates at the first use, and aborts if it cannot."""
    return cl.mem_flags.READ_WRITE | (cl.mem_flags.ALLOC_HOST_PTR if kind == "cpu" else 0)


def build_options(device: cl.Device) -> list[str]:
    """Unless told otherwise, Intel's GPU compiler addresses a buffer with 32 bits."""
    intels_gpu = device_kind(device) == "gpu" and "cl_intel_subgroups" in device.extensions.split()
    if intels_gpu and device.max_mem_alloc_size > 2**32:
        return ["-w", "-cl-intel-greater-than-4GB-buffer-required"]
    return ["-w"]


def fills_buffers() -> bool:
    """On macOS, clEnqueueFillBuffer may leave a buffer as it was."""
    return sys.platform != "darwin"


def needs_flush(target: Target) -> bool:
    """NVIDIA's driver for Linux starts a launch at once, and still takes time over a flush."""
    return not (target.ptx and sys.platform == "linux")


def runs_kernels_alone(device: cl.Device) -> bool:
    """PoCL 5 aborts if a kernel starts on more groups than ever while it is still running."""
    return "PoCL 5." in device.platform.version


def takes_one_thread(device: cl.Device) -> bool:
    """PoCL's minimal device runs commands on the caller's thread, and deadlocks with two."""
    return "PoCL" in device.platform.version and device.name.startswith(("basic", "cpu-minimal"))


def target_of(device: cl.Device, limits: Limits) -> Target:
    cpu, floats = device_kind(device) == "cpu", device.single_fp_config
    wave, ptx, group_registers = _vendor_features(device, set(device.extensions.split()))
    return Target(
        "opencl",
        cpu,
        limits.max_group_size,
        limits.local_memory,
        limits.compute_units,
        limits.float64,
        wave=wave,
        ptx=ptx,
        group_registers=group_registers,
        flushes=not floats & cl.device_fp_config.DENORM or _is_told_to_flush(),
        fma=bool(floats & cl.device_fp_config.FMA),  # PoCL has it, yet lacks FP_FAST_FMAF.
        local_on_chip=cpu or device.local_mem_type == cl.device_local_mem_type.LOCAL,
        unified_memory=not cpu and bool(device.host_unified_memory),
    ).with_max_group_size(limits.max_group_size)


def _is_told_to_flush() -> bool:
    variables = "PYOPENCL_BUILD_OPTIONS", "POCL_EXTRA_BUILD_FLAGS"
    return any("-cl-denorms-are-zero" in os.environ.get(name, "") for name in variables)


def _vendor_features(device: cl.Device, extensions: set[str]) -> tuple[int, int, int]:
    # PoCL's CUDA driver has the same extension, but not NVIDIA's compiler.
    if "cl_nv_device_attribute_query" in extensions and "NVIDIA" in device.platform.name:
        capability = 10 * device.compute_capability_major_nv + device.compute_capability_minor_nv
        if capability >= _OLDEST_PTX:
            return _NVIDIA_WAVE, capability, device.registers_per_block_nv
    if {"cl_intel_subgroups", "cl_intel_required_subgroup_size"} <= extensions:
        return _INTEL_WAVE, 0, 0
    return 1, 0, 0
