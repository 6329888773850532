"""What a device reports, in the library's terms."""

import sys

import pyopencl as cl

from ..base import Limits, Target

_KINDS: dict[int, str] = {cl.device_type.GPU: "gpu", cl.device_type.CPU: "cpu"}
_NVIDIA_WAVE = 32
_OLDEST_PTX = 50
_INTEL_WAVE = 16  # The one size that every Intel device offers.


def kind_of(device: cl.Device) -> str:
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
    return Target(
        "opencl",
        kind_of(device) == "cpu",
        limits.max_group_size,
        limits.local_memory,
        limits.compute_units,
        limits.float64,
        **_vendor_features(device, set(device.extensions.split())),
    ).with_max_group_size(limits.max_group_size)


def _vendor_features(device: cl.Device, extensions: set[str]) -> dict[str, int]:
    # PoCL's CUDA driver has the same extension, but not NVIDIA's compiler.
    if "cl_nv_device_attribute_query" in extensions and "NVIDIA" in device.platform.name:
        capability = 10 * device.compute_capability_major_nv + device.compute_capability_minor_nv
        if capability >= _OLDEST_PTX:
            registers = device.registers_per_block_nv
            return {"wave": _NVIDIA_WAVE, "ptx": capability, "group_registers": registers}
    if {"cl_intel_subgroups", "cl_intel_required_subgroup_size"} <= extensions:
        return {"wave": _INTEL_WAVE}
    return {}
