"""One kernel on several queues, for a driver that aborts if it runs twice at once."""

import time

import pyopencl as cl
import pyopencl.array as cl_array
import pytest
from gates import assert_becomes_ready, held_back, is_ready
from processes import python
from reference import assert_right, logits

import clsoftmax as cs
from clsoftmax._backends.opencl import adapter
from clsoftmax._runtime.devices import adapter_of

X = logits((37, 203))


@pytest.fixture
def new_context(opencl_device, monkeypatch):
    """Any driver is taken for such a one."""
    monkeypatch.setattr(adapter, "runs_kernels_alone", lambda _: True)
    return lambda: cl.Context([adapter_of(opencl_device).device])


@pytest.fixture
def builds(monkeypatch):
    """The options of each."""
    seen, build = [], cl.Program.build

    def recorded(program, options, **more):
        seen.append(tuple(options))
        return build(program, options, **more)

    monkeypatch.setattr(cl.Program, "build", recorded)
    return seen


@pytest.mark.parametrize("contexts", [1, 2])
def test_busy_queues_run_a_copy_each_and_neither_waits(new_context, builds, contexts):
    first = new_context()
    second = first if contexts == 1 else new_context()
    late, early = (cl_array.to_device(cl.CommandQueue(each), X) for each in (first, second))
    with held_back(late):
        results = [cs.softmax(x) for x in [late, early] * 3]
        assert_becomes_ready(results[-1])
        assert not is_ready(results[0])
    assert len(set(builds)) == 2
    for y in results:
        assert_right("softmax", y.get(), [X])


def test_queues_that_take_turns_share_one_copy(new_context, builds):
    context = new_context()
    for _ in range(3):
        assert_right(
            "softmax", cs.softmax(cl_array.to_device(cl.CommandQueue(context), X)).get(), [X]
        )
    assert len(builds) == 1


def test_an_out_of_order_queue_runs_its_copy_once_at_a_time(new_context, builds):
    context, out_of_order = new_context(), cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    if not context.devices[0].queue_properties & out_of_order:
        pytest.skip("the device has no out-of-order queues")
    queue = cl.CommandQueue(context, properties=out_of_order)
    first, second = cl_array.to_device(queue, X), cl_array.to_device(queue, X)
    cs.softmax(first).finish()
    with held_back(first):
        cs.softmax(first)
        y = cs.softmax(second)
        time.sleep(0.1)  # Long enough for a launch that waits for nothing.
        assert not is_ready(y)
    assert_right("softmax", y.get(), [X])
    assert len(builds) == 1


@pytest.mark.parametrize("contexts", [1, 2])
def test_a_kernel_starts_on_more_groups_while_it_still_runs(opencl_device, contexts):
    done = python(f"""
        import numpy as np, pyopencl as cl, pyopencl.array as cl_array, time, clsoftmax as cs
        from clsoftmax._kernels.plan import thresholds
        thresholds.MIN_SWEPT_CHUNKS = 2**30  # Both arrays are to get one kernel.
        first = cs.to_device([0], {opencl_device.index}).context
        second = first if {contexts} == 1 else cl.Context(first.devices)
        slow = cl_array.to_device(cl.CommandQueue(first), np.zeros((2, 2**24), "f"))
        for rows in range(3, 8):
            quick = cl_array.to_device(cl.CommandQueue(second), np.zeros((rows, 2**15), "f"))
            running = cs.logsumexp(slow)
            time.sleep(0.002)
            print(*(round(y.get()[0] / np.log(2)) for y in (cs.logsumexp(quick), running)))
    """)
    assert done.stdout == "15 24\n" * 5
