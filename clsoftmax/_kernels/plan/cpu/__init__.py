"""Plans for CPUs: a few work-items a core, each with explicit vectors."""

from .chunks import plan_elements, plan_segments
from .rows import plan_rows

__all__ = ["plan_elements", "plan_rows", "plan_segments"]
