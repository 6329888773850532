"""Plans for devices that need not be present."""

import numpy as np

from clsoftmax._backends.base import Target
from clsoftmax._core.dtypes import FLOAT32, FLOAT64
from clsoftmax._kernels.layout import lay_out
from clsoftmax._kernels.plan import plan
from clsoftmax._kernels.plan.model import Computation, Problem, Workload
from clsoftmax._ops.softmax import SOFTMAX

NVIDIA = Target("opencl", False, 1024, 48 * 1024, 132, True, 32, 90, 65536)
MOBILE = Target("opencl", False, 64, 16 * 1024, 4, False)
CPU = Target("opencl", True, 4096, 2**20, 16, True)


def softmax_plan(shape, target=NVIDIA, dtype=FLOAT32, misalignments=(0, 0)):
    """Over axis 1."""
    strides = tuple(int(np.prod(shape[i + 1 :])) for i in range(len(shape)))
    layout = lay_out(shape, (1,), [strides] * 2, lead=0)
    return plan(problem_of(SOFTMAX, (dtype, dtype), layout, misalignments), target)


def problem_of(operation, dtypes, layout, misalignments=None, real=None, **others):
    real = real or (FLOAT64 if dtypes[len(operation.inputs)] is FLOAT64 else FLOAT32)
    computation = Computation(operation, tuple(dtypes), real, **others)
    return Problem(Workload(computation, misalignments or (0,) * len(dtypes)), layout)


def geometry(*arguments, **options):
    return softmax_plan(*arguments, **options).steps[0].geometry


def thresholds(lengths, geometry_of):
    """The lengths after which the plan changes."""
    plans = [geometry_of(length) for length in lengths]
    return [lengths[i] for i in range(len(plans) - 1) if plans[i] != plans[i + 1]]
