"""A caller's pyopencl.CommandQueue as `device`."""

import gc
import time
import weakref

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pyopencl.tools
import pytest
import torch
from gates import COMPLETE, is_ready
from loss_reference import assert_loss_right
from reference import assert_right, logits

import clsoftmax as cs
import clsoftmax.torch as cst
from clsoftmax._backends.opencl import queue_at
from clsoftmax.torch._devices import spec_as_text

SHAPE = (37, 203)
OUT_OF_ORDER = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE


@pytest.fixture
def queue(opencl_device):
    """In the library's context, whose kernels are built already."""
    return cl.CommandQueue(cs.queue(opencl_device).context)


@pytest.fixture
def gate(queue):
    event = cl.UserEvent(queue.context)
    yield event
    if event.command_execution_status != COMPLETE:
        event.set_status(COMPLETE)


def queues_of(launches):
    return {launch.event.command_queue for launch in launches}


def test_host_arrays_run_on_it(engine, ran):
    """A GPU would otherwise share them out to the staging queues."""
    if engine.device.backend != "opencl":
        pytest.skip("only OpenCL has such queues")
    x = logits(SHAPE)
    first, second = (cl.CommandQueue(engine.context.handle) for _ in range(2))
    for queue in first, second, first:
        assert_right("softmax", cs.softmax(x, device=queue), [x])
        assert queues_of(ran()) == {queue}


def test_it_serves_an_array_that_has_no_queue(queue):
    x = logits(SHAPE)
    placed = cs.to_device(x, queue).with_queue(None)
    assert_right("softmax", cs.softmax(placed, device=queue).get(), [x])
    assert cs.softmax(placed, out=placed, device=queue) is placed
    assert_right("softmax", placed.get(queue), [x])


def test_another_context_takes_host_arrays_but_not_ours(queue, ran):
    context, x = cl.Context([queue.device]), logits(SHAPE)
    foreign = cl.CommandQueue(context)
    assert_right("softmax", cs.softmax(x, device=foreign), [x])
    assert [launch.event.context for launch in ran()] == [context]
    for function in cs.softmax, cs.to_device:
        with pytest.raises(ValueError, match=r"device=<pyopencl.CommandQueue.*in one context"):
            function(cs.to_device(x, queue), device=foreign)


def test_out_of_order_host_arrays_wait_for_their_launch(queue, gate, monkeypatch):
    if not queue.device.queue_properties & OUT_OF_ORDER:
        pytest.skip("the device has no out-of-order queues")
    queue, x = cl.CommandQueue(queue.context, properties=OUT_OF_ORDER), logits(SHAPE)
    launch, copy = cl.enqueue_nd_range_kernel, cl.enqueue_copy

    def held_launch(*arguments):
        return launch(*arguments[:-1], [*(arguments[-1] or []), gate])

    def early_copy(queue, target, source, **options):
        if not isinstance(target, np.ndarray):
            return copy(queue, target, source, **options)
        event = copy(queue, target, source, **options, is_blocking=False)
        queue.flush()
        time.sleep(0.1)  # Long enough for a copy that waits for nothing.
        ended_early = event.command_execution_status == COMPLETE
        gate.set_status(COMPLETE)
        queue.finish()
        assert not ended_early

    monkeypatch.setattr(cl, "enqueue_nd_range_kernel", held_launch)
    monkeypatch.setattr(cl, "enqueue_copy", early_copy)
    assert_right("softmax", cs.softmax(x, device=queue), [x])


def test_to_device_gives_an_array_on_it(queue, opencl_device):
    x = cs.to_device(logits(SHAPE), queue)
    assert x.queue == queue
    assert cs.to_device(x, queue) is x
    moved = cs.to_device(x, cs.queue(opencl_device))
    assert (moved.queue, moved.base_data, x.queue) == (cs.queue(opencl_device), x.base_data, queue)
    assert np.array_equal(moved.get(), logits(SHAPE))


def test_arrays_of_another_queue_run_on_it(queue, ran):
    own, host, labels = cl.CommandQueue(queue.context), logits(SHAPE), np.arange(SHAPE[0])
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(own))
    x = cl_array.to_device(own, host, allocator=pool)
    y = cs.softmax(x, device=queue)
    assert (y.queue, y.allocator, x.queue, x.allocator) == (queue, None, own, pool)
    assert_right("softmax", y.get(), [host])
    loss, gradient = cs.cross_entropy_with_grad(x, cs.to_device(labels, own), out=x, device=queue)
    assert gradient is x
    assert_loss_right(loss.get(), x.get(), host, labels)
    assert queues_of(ran()) == {queue}


def test_a_pair_of_outputs_on_another_queue_comes_back(queue):
    host = logits(SHAPE)
    x, dx, dup = (cs.to_device(host, cl.CommandQueue(queue.context)) for _ in range(3))
    results = cs.activate_gated_backward(x, x, x, "relu", out=(dx, dup), device=queue)
    assert [*map(id, results)] == [id(dx), id(dup)]
    np.testing.assert_allclose(dup.get(), host * np.maximum(host, 0), rtol=1e-6)


def test_it_waits_for_the_arrays_queue_even_without_events(queue, gate):
    own = cl.CommandQueue(queue.context)
    x, source = cl_array.zeros(own, SHAPE, np.float32), cs.to_device(logits(SHAPE), own)
    cs.softmax(x, device=queue).finish()
    cl.enqueue_copy(own, x.data, source.data, wait_for=[gate])
    y = cs.softmax(x, device=queue)
    time.sleep(0.1)  # Long enough for a launch that waits for nothing.
    gate.set_status(COMPLETE)
    assert_right("softmax", y.get(), [logits(SHAPE)])


def test_the_arrays_queue_waits_for_it(queue, gate):
    own = cl.CommandQueue(queue.context)
    x, zeros = cs.to_device(logits(SHAPE), own), cs.to_device(np.zeros(SHAPE, np.float32), own)
    cl.enqueue_barrier(queue, wait_for=[gate])
    y = cs.softmax(x, device=queue)
    cl.enqueue_copy(own, x.data, zeros.data)
    own.flush()
    time.sleep(0.1)  # Long enough for a copy that waits for nothing.
    gate.set_status(COMPLETE)
    assert_right("softmax", y.get(), [logits(SHAPE)])


def test_synchronize_waits_for_it_alone(queue, gate):
    stalled = cs.to_device(logits(SHAPE), cl.CommandQueue(queue.context))
    stalled.add_event(gate)
    pending, y = cs.softmax(stalled), cs.softmax(cs.to_device(logits((5000, 203)), queue))
    cs.synchronize(queue)
    assert is_ready(y)
    assert not is_ready(pending)


def test_named_queues_are_let_go(queue):
    x, on_device = logits(SHAPE), cs.to_device(logits(SHAPE), queue)

    def name_a_new_queue():
        new = cl.CommandQueue(queue.context)
        cs.softmax(x, device=new)
        cs.softmax(on_device, device=new).finish()
        cst.softmax(torch.from_numpy(x), device=new)
        return new, weakref.ref(queue_at(new.int_ptr))

    handle, adopted = name_a_new_queue()
    handle = cl.CommandQueue.from_int_ptr(handle.int_ptr)  # A cache might hold the first object.
    while_known = handle.reference_count
    for _ in range(40):
        name_a_new_queue()
    gc.collect()
    assert adopted() is None
    assert handle.reference_count < while_known


@pytest.mark.parametrize("compiled", [False, True], ids=["eager", "compiled"])
def test_pytorchs_operators_take_every_spelling(queue, opencl_device, compiled, ran):
    def function(x, device):
        return cst.softmax(x, device=device)

    if compiled:  # The compiler cannot see into pyopencl's objects, and breaks its graph.
        function = torch.compile(function, backend="aot_eager")
    other, host, dy = cl.CommandQueue(queue.context), logits(SHAPE), logits(SHAPE, seed=1)
    for spec in queue, other, queue.device, torch.device("cpu"):
        x = torch.tensor(host, requires_grad=True)
        y = function(x, spec)
        y.backward(torch.from_numpy(dy))
        assert_right("softmax", y.detach().numpy(), [host])
        assert_right("softmax_backward", x.grad.numpy(), [dy, y.detach().numpy()])
        launches = ran()
        assert {launch.device for launch in launches} <= {cs.get_device(spec)}
        if isinstance(spec, cl.CommandQueue):
            assert queues_of(launches) == {spec}


def test_a_torch_device_does_not_break_a_graph():
    function = torch.compile(
        lambda x: cst.softmax(x, device=x.device), fullgraph=True, backend="eager"
    )
    assert_right("softmax", function(torch.from_numpy(logits(SHAPE))).numpy(), [logits(SHAPE)])


def test_a_backward_pass_outlives_its_queue(queue, opencl_device, ran):
    x, dy = torch.tensor(logits(SHAPE), requires_grad=True), logits(SHAPE, seed=1)
    y = cst.softmax(x, device=cl.CommandQueue(queue.context))
    newer = [cl.CommandQueue(queue.context) for _ in range(40)]
    assert len({spec_as_text(each) for each in newer}) == 40
    y.backward(torch.from_numpy(dy))
    assert_right("softmax_backward", x.grad.numpy(), [dy, y.detach().numpy()])
    assert [launch.device for launch in ran()] == [opencl_device] * 2
