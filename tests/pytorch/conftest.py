import pytest
from engines import OPENCL, Engine
from torch_cases import GPUS, cases

import clsoftmax as cs


@pytest.fixture(params=["cpu", *GPUS])
def place(request):
    """Where tensors are, and the device for them. Small ones would go to NumPy."""
    able = [device for device in OPENCL if device.limits.float64] or ["numpy"]
    return request.param, able[0] if request.param == "cpu" else None


@pytest.fixture
def quick_place(place):
    """An operator does the same on any device, so a CPU's slow compiler need not see each."""
    where, device = place
    is_slow = isinstance(device, cs.Device) and Engine(device).on_a_cpu_driver
    return where, "numpy" if is_slow else device


@pytest.fixture(params=cases("cpu", None))
def case(request, place, quick_place):
    needs_kernels = request.param in ("softmax", "tempered loss", "labels")
    return cases(*place if needs_kernels else quick_place)[request.param]
