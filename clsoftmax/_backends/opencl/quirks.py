"""Where a vendor's driver offers more than the standard, or means something else by it."""

import re
import sys

import pyopencl as cl

from ..base import Target

# Adreno and Mali may allow a kernel a size of group, and then refuse it with one of these.
GROUP_TOO_LARGE = (
    cl.status_code.INVALID_WORK_GROUP_SIZE,
    cl.status_code.INVALID_WORK_ITEM_SIZE,
    cl.status_code.OUT_OF_RESOURCES,
)

_NVIDIA_WAVE = 32
_OLDEST_PTX = 50
_NARROWEST_INTEL_WAVE = 8
_MOST_INTEL_EUS_PER_CORE = 16  # PyOpenCL cannot ask, and too many only makes plans careful.
_OLDEST_ADRENO_WITH_REDUCTIONS = 38, 11  # Older compilers crash on them.


def amended(target: Target, device: cl.Device) -> Target:
    extensions = device.extensions.split()
    # PoCL's CUDA driver has the same extension, but not NVIDIA's compiler.
    if "cl_nv_device_attribute_query" in extensions and "NVIDIA" in device.platform.name:
        return _for_nvidia(target, device)
    if is_intels_gpu(device):
        return _for_intel(target)
    adreno = re.search(r"E031\.(\d+)\.(\d+)", device.driver_version)
    if adreno and (*map(int, adreno.groups()),) < _OLDEST_ADRENO_WITH_REDUCTIONS:
        return target._replace(subgroups=False)
    return target


def _for_nvidia(target: Target, device: cl.Device) -> Target:
    """A multiprocessor has more local memory than OpenCL lets one group take."""
    capability = 10 * device.compute_capability_major_nv + device.compute_capability_minor_nv
    target = target._replace(subgroups=False, shares_local_memory=False)
    if capability < _OLDEST_PTX:
        return target
    registers = device.registers_per_block_nv
    return target._replace(wave=_NVIDIA_WAVE, ptx=capability, group_registers=registers)


def _for_intel(target: Target) -> Target:
    """Its compute units are execution units, of which a core's share one local memory.

    A subgroup's work-items share its registers, so the compiler is left to choose the width.
    """
    cores = -(-target.compute_units // _MOST_INTEL_EUS_PER_CORE)
    return target._replace(
        compute_units=cores, wave=_NARROWEST_INTEL_WAVE, subgroups=True, few_registers=True
    )


def is_intels_gpu(device: cl.Device) -> bool:
    """Its extension has shuffles, and brings subgroups to OpenCL C 1.2."""
    is_gpu = bool(device.type & cl.device_type.GPU)
    return is_gpu and "cl_intel_subgroups" in device.extensions.split()


def repaired(source: str, device: cl.Device) -> str:
    """Rusticl 25.0 drops a store to a struct that is only copied before the next store, as in an
    unrolled loop. It ignores pragmas, so each loop's test gets a 1 that it cannot see through.
    """
    if device.platform.name != "rusticl":
        return source
    loop = r"\bfor \(([^;\n]*); ([^;\n]+);"
    return re.sub(loop, r"for (\1; (uint)!!(\2) >= get_work_dim();", source)


def build_options(device: cl.Device) -> list[str]:
    """Unless told otherwise, Intel's GPU compiler addresses a buffer with 32 bits."""
    must_be_told = is_intels_gpu(device) and device.max_mem_alloc_size > 2**32
    return ["-cl-intel-greater-than-4GB-buffer-required"] if must_be_told else []


def allocation_flags(kind: str) -> int:
    """Unless asked for host memory, PoCL allocates at the first use, and aborts if it cannot."""
    return cl.mem_flags.READ_WRITE | (cl.mem_flags.ALLOC_HOST_PTR if kind == "cpu" else 0)


def fits_any_group(target: Target) -> bool:
    """NVIDIA reports a limit of 256 for every kernel, yet fits each to its required group size."""
    return bool(target.ptx)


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
