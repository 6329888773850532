"""Where a DLPack array says that it is. The numbers are those of dlpack.h."""

from typing import Any

CUDA, CUDA_MANAGED = 2, 13

UNSUPPORTED = {4: "OpenCL", 7: "Vulkan", 8: "Metal", 10: "ROCm", 14: "oneAPI", 15: "WebGPU"}


def device_type(array: Any) -> int | None:
    """None if it has no DLPack, or no single device, as a sharded JAX array has not."""
    try:
        return int(array.__dlpack_device__()[0])
    except (AttributeError, BufferError):
        return None
