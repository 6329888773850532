"""Counts the kernels that many row lengths need, and their memory besides input and output."""

import numpy as np

import clsoftmax as cs
from clsoftmax._kernels.program import Program, observers

from .cells import filling, random_lengths
from .measure import Figures, Setup, print_row
from .ours import part

LENGTHS = 1000


def measure_footprint(setup: Setup) -> Figures:
    print(f"\nsoftmax of {setup.size >> 20} MiB of float32, at {LENGTHS} row lengths")
    print_row("device", "kernels", "extra bytes")
    figures = {}
    for name, device in setup.devices.items():
        programs = _programs(device, setup.size // 4)
        kernels = len({id(launch.kernel) for each in programs for launch in each.planned[1]})
        extra_bytes = max(each.planned[0].scratch_bytes for each in programs)
        figures[name] = {"kernels": kernels, "extra_bytes": extra_bytes}
        print_row(name, str(kernels), str(extra_bytes))
    return figures


def _programs(device: cs.Device, values: int) -> list[Program]:
    flat, programs = cs.to_device(np.zeros(values, np.float32), device), []
    token = observers.set((lambda program, *_: programs.append(program),))
    for length in random_lengths(LENGTHS, values):
        x = part(flat, 0, filling(values, length))
        cs.softmax(x, out=x)
    observers.reset(token)
    return programs
