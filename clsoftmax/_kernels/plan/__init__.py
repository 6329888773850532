"""Chooses strategies and their geometry from a layout and a device's limits.

Planning is pure. Row lengths fall into buckets, so that few kernels serve all of them.
"""

from ..._backends.base import Target
from . import cpu, gpu
from .model import Plan, Problem


def plan(problem: Problem, target: Target) -> Plan:
    return cpu.plan(problem, target) if target.cpu else gpu.plan(problem, target)
