"""Plans for GPUs: how many lanes share a row, and how much of it each holds at a time."""

from ...._backends.base import Target
from ..model import Plan, Problem
from .elements import plan_elements
from .exchange import plan_exchange
from .registers import plan_across, plan_along
from .segments import plan_segments
from .slabs import plan_slabs
from .sweeps import plan_sweeps


def plan(problem: Problem, target: Target) -> Plan:
    """Rows get the first strategy that can take them."""
    if not problem.work.operation.statistic:
        return plan_elements(problem, target)
    if problem.work.segmented:
        return plan_segments(problem, target)
    in_registers = plan_across if problem.across else plan_along
    if not target.local_on_chip:  # Slabs and the exchange would move each value twice more.
        return in_registers(problem, target) or plan_sweeps(problem, target)
    return (
        plan_slabs(problem, target)
        or in_registers(problem, target)
        or plan_exchange(problem, target)
        or plan_sweeps(problem, target)
    )
