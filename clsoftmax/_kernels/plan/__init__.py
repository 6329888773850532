"""Chooses strategies and their geometry from a layout and a device's limits.

Planning is pure. Row lengths fall into buckets, so that few kernels serve all of them.
"""

from ..._backends.base import Target
from . import cpu, gpu
from .model import Plan, Problem


def plan(problem: Problem, target: Target) -> Plan:
    if problem.operation.elementwise:
        planner = cpu.plan_elements if target.cpu else gpu.plan_elements
    elif problem.segmented:
        planner = cpu.plan_segments if target.cpu else gpu.plan_segments
    else:
        planner = cpu.plan_rows if target.cpu else gpu.plan_rows
    return planner(problem, target)
