"""The OpenCL backend, on PyOpenCL."""

from .adapter import find_adapters, queue_at

__all__ = ["find_adapters", "queue_at"]
