"""The OpenCL backend, on PyOpenCL."""

from .adapter import find_adapters, picked_by, queue_at, remembered_queue

__all__ = ["find_adapters", "picked_by", "queue_at", "remembered_queue"]
