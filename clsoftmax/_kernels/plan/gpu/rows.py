"""Plans for rows: the first strategy that can take them."""

from ...._backends.base import Target
from ..model import Plan, Problem
from .long_rows import plan_exchange, plan_sweeps
from .registers import plan_across, plan_along
from .slabs import plan_slabs


def plan_rows(problem: Problem, target: Target) -> Plan:
    in_registers = plan_across if problem.across else plan_along
    if not target.local_on_chip:  # Slabs and the exchange would move each value twice more.
        return in_registers(problem, target) or plan_sweeps(problem, target)
    return (
        plan_slabs(problem, target)
        or in_registers(problem, target)
        or plan_exchange(problem, target)
        or plan_sweeps(problem, target)
    )
