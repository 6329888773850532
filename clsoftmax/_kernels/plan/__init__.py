"""Chooses strategies and their geometry from a layout and a device's limits.

Planning is pure. Row lengths fall into buckets, so that few kernels serve all of them.
"""

from ..._backends.base import Target
from . import cpu, gpu, lookups, tokens
from .model import Plan, Problem


def plan(problem: Problem, target: Target) -> Plan:
    if problem.work.operation.on_tokens:
        return tokens.plan(problem, target)
    if problem.work.operation.looks_up:
        return lookups.plan(problem, target)
    return cpu.plan(problem, target) if target.cpu else gpu.plan(problem, target)
