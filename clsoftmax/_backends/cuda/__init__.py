"""The CUDA backend, on cuda-core and NVRTC, in each device's primary context."""

from .adapter import find_adapters, queue_at

__all__ = ["find_adapters", "queue_at"]
