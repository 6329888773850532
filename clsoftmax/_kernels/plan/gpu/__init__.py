"""Plans for GPUs: how many lanes share a row, and how much of it each holds at a time."""

from .elements import plan_elements
from .rows import plan_rows
from .segments import plan_segments

__all__ = ["plan_elements", "plan_rows", "plan_segments"]
