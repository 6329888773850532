"""Leaves cases out on a CPU's driver, which takes half a second to build a kernel.

A GPU and NumPy run every case. A CPU's driver runs both kinds of kernel, the CPU's and the GPU's,
and they share the templates of operations, statistics and types. So a test of what an option means
needs one kind, and the cases of a product can be dealt out between the two.
"""

import numpy as np
import pytest
from engines import Engine
from walks import Walk

import clsoftmax as cs


def on_cpu_drivers(parameters="", *, cpu=None, gpu=None, both=None):
    """Lists the cases for each kind of kernel. A kind that has no list runs them all.

    A case is the values of the `parameters`, with spaces between, as in "softmax float16".
    """

    def decorate(test):
        test.thinning = parameters.split(), both or cpu, both or gpu
        return test

    return decorate


cpu_kernels_only = on_cpu_drivers(gpu=[])


def _engine_of(item):
    for value in item.callspec.params.values():
        if isinstance(value, Walk):
            return value.engine
        if isinstance(value, Engine):
            return value
        if isinstance(value, cs.Device):
            return Engine(value)
    raise TypeError(f"{item.name} has no engine, walk or device")


def _spelled(value):
    return np.dtype(value).name if isinstance(value, type) else str(getattr(value, "name", value))


def _thinned(items, parameters, cpu, gpu):
    kept, cases = [], set()
    for item in items:
        engine = _engine_of(item)
        if engine.on_a_cpu_driver:
            cases.add(case := " ".join(_spelled(item.callspec.params[p]) for p in parameters))
            listed = cpu if engine.disguise.get("cpu", True) else gpu
            if listed is not None and case not in listed:
                continue
        kept.append(item)
    if cases and (unknown := {*(cpu or []), *(gpu or [])} - cases):
        raise ValueError(f"{items[0].originalname} has no cases {sorted(unknown)}")
    return kept


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem(obj):
    items = yield
    return _thinned(items, *obj.thinning) if items and hasattr(obj, "thinning") else items
