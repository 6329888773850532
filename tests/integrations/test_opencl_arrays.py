"""pyopencl arrays in a context that the caller made."""

import time
from functools import partial

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pyopencl.characterize
import pyopencl.tools
import pytest
from gates import assert_becomes_ready, held_back
from loss_reference import assert_loss_right
from masked_reference import assert_masked_right
from reference import assert_right, logits
from thinning import on_cpu_drivers

import clsoftmax as cs
from clsoftmax._runtime.devices import adapter_of

SHAPE = (37, 203)


@pytest.fixture
def queue(opencl_device):
    context = cl.Context([adapter_of(opencl_device).device])
    yield cl.CommandQueue(context)  # noqa: PT022 (the context must outlive the test)


def test_the_result_has_the_callers_queue_and_allocator(queue, opencl_device):
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    x = cl_array.to_device(queue, logits(SHAPE), allocator=pool)
    y = cs.softmax(x[3:], device=opencl_device)
    assert (type(y), y.queue, y.allocator, pool.active_blocks) == (cl_array.Array, queue, pool, 2)
    assert_right("softmax", y.get(), [logits(SHAPE)[3:]])


def test_the_inputs_events_are_awaited_without_blocking_the_host(queue):
    x = cl_array.to_device(queue, np.zeros(SHAPE, np.float32))
    source = cl_array.to_device(queue, logits(SHAPE))
    elsewhere, gate = cl.CommandQueue(queue.context), cl.UserEvent(queue.context)
    x.add_event(cl.enqueue_copy(elsewhere, x.data, source.data, wait_for=[gate]))
    elsewhere.flush()
    try:
        y = cs.softmax(x)
        for _ in range(20):  # More than pyopencl lets an array have pending.
            cs.softmax(x, out=y)
        pending = y.events[-1].command_execution_status != cl.command_execution_status.COMPLETE
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    assert pending
    assert_right("softmax", cs.to_numpy(y.with_queue(elsewhere)), [logits(SHAPE)])


def test_a_launch_runs_without_being_waited_for(queue):
    y = cs.softmax(cl_array.to_device(queue, logits(SHAPE)))
    assert len(y.events) == 1
    assert_becomes_ready(y)


def test_synchronize_waits_for_the_callers_queue(queue, opencl_device):
    y = cs.softmax(cl_array.to_device(queue, logits((50000, 203))))
    for _ in range(40):  # More queues than the library remembers when they are idle.
        cs.to_device(y.with_queue(cl.CommandQueue(queue.context)))
    cs.synchronize(opencl_device)
    assert y.events[-1].command_execution_status == cl.command_execution_status.COMPLETE


def test_two_queues_of_a_context_share_their_kernels(queue, caplog):
    x = cl_array.to_device(queue, logits(SHAPE))
    with caplog.at_level("DEBUG", "clsoftmax"):
        cs.softmax(x).finish()
        cs.softmax(x.with_queue(cl.CommandQueue(queue.context))).finish()
    assert caplog.text.count("build:") == 1


def test_a_partial_overlap_is_refused_but_neighbours_are_not(queue):
    data = logits((4, 16))
    x = cl_array.to_device(queue, data)
    with pytest.raises(ValueError, match="out overlaps x"):
        cs.softmax(x[:-1], out=x[1:])
    assert np.array_equal(x.get(), data)
    cs.softmax(x[:, :8], out=x[:, 8:])
    assert_right("softmax", x.get()[:, 8:], [data[:, :8]])


def test_overlapping_sub_buffers_are_refused(queue):
    whole = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 16384)
    x, out = (
        cl_array.Array(queue, 2048, np.float32, data=whole.get_sub_region(start, 8192))
        for start in (0, 4096)
    )
    with pytest.raises(ValueError, match="out overlaps x"):
        cs.softmax(x, out=out)


def test_shared_virtual_memory(queue):
    if not cl.characterize.has_coarse_grain_buffer_svm(queue.device):
        pytest.skip("the device has no shared virtual memory")
    allocator = cl.tools.SVMAllocator(queue.context, queue=queue)
    x = cl_array.to_device(queue, logits(SHAPE), allocator=allocator)
    assert_right("softmax", cs.to_numpy(cs.softmax(x[3:])[1:]), [logits(SHAPE)[4:]])


def test_arrays_that_cannot_run_are_refused(queue, opencl_device):
    x = cl_array.to_device(queue, logits(8))
    with pytest.raises(ValueError, match="device='numpy'"):
        cs.softmax(x, device="numpy")
    with pytest.raises(ValueError, match="out is in host memory"):
        cs.softmax(x, out=logits(8))
    with pytest.raises(ValueError, match="in one context"):
        cs.softmax_backward(cs.to_device(logits(8), opencl_device), x)
    with pytest.raises(ValueError, match="x has no queue"):
        cs.softmax(x.with_queue(None))
    with pytest.raises(ValueError, match="no whole float32"):
        cs.softmax(cl_array.Array(queue, 4, np.float32, data=x.data, offset=2))
    with pytest.raises(TypeError, match="byte order"):
        cs.softmax(cl_array.Array(queue, 4, np.dtype(np.float32).newbyteorder(), data=x.data))


def test_the_default_device_does_not_move_an_array(queue, monkeypatch):
    monkeypatch.setenv("CLSOFTMAX_DEVICE", "numpy")
    x = cl_array.to_device(queue, logits(SHAPE))
    assert cs.to_device(x) is x
    assert_right("softmax", cs.softmax(x).get(), [logits(SHAPE)])


def test_results_on_the_librarys_queue_reuse_memory(opencl_device):
    x = logits((5, 300))
    on_device = cs.to_device(x, opencl_device)
    kept, dropped = cs.softmax(on_device), cs.softmax(on_device)
    buffer = dropped.base_data.int_ptr
    chained = cs.log_softmax(dropped)
    del dropped
    reusing = cs.log_softmax(on_device)
    assert reusing.base_data.int_ptr == buffer
    assert_right("softmax", kept.get(), [x])
    assert_right("log_softmax", chained.get(), [kept.get()])
    assert_right("log_softmax", reusing.get(), [x])


def test_results_on_another_queue_are_not_pooled(opencl_device):
    x = cs.to_device(logits((5, 300)), opencl_device)
    y = cs.softmax(x.with_queue(cl.CommandQueue(x.context)))
    assert type(y.base_data) is cl.Buffer
    assert_right("softmax", y.get(), [x.get()])


def test_pooled_memory_is_kept_while_another_queue_needs_it(opencl_device):
    x, labels = logits(SHAPE), np.arange(SHAPE[0])
    on_device, labels_there = cs.to_device(x, opencl_device), cs.to_device(labels, opencl_device)
    elsewhere = cl_array.to_device(cl.CommandQueue(on_device.context), x)
    few = cs.to_device(np.where(labels < 5, labels, -100), opencl_device)
    with held_back(elsewhere):
        loss = cs.cross_entropy(elsewhere, labels_there)  # Its divisor is on the labels' queue.
        cs.cross_entropy(on_device, few).finish()
    assert_loss_right(loss.get(), None, x, labels)


def test_out_of_order_a_write_waits_for_an_earlier_read(queue):
    out_of_order = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    if not queue.device.queue_properties & out_of_order:
        pytest.skip("the device has no out-of-order queues")
    queue = cl.CommandQueue(queue.context, properties=out_of_order)
    a, b, y = (cl_array.to_device(queue, logits(SHAPE, seed=seed)) for seed in range(3))
    with held_back(y):
        cs.softmax(a, out=y)
        cs.softmax(b, out=a)
        time.sleep(0.1)  # Long enough for a launch that waits for nothing.
    assert_right("softmax", y.get(), [logits(SHAPE)])


def test_an_event_that_another_thread_adds_meanwhile_is_kept(queue, monkeypatch):
    x = cl_array.to_device(queue, logits(SHAPE))
    theirs, enqueue = cl.enqueue_marker(queue), cl.enqueue_nd_range_kernel

    def interleaved(*arguments):
        x.events.append(theirs)
        return enqueue(*arguments)

    monkeypatch.setattr(cl, "enqueue_nd_range_kernel", interleaved)
    cs.softmax(x[:4], out=x[:4])
    assert theirs in x.events


@pytest.mark.parametrize("shape", [(2, 3), (4, 1, 3, 5)])
def test_results_keep_fortran_order(queue, shape):
    """PyOpenCL's own arithmetic pairs elements by address."""
    host = np.asfortranarray(logits(shape))
    x = cl_array.to_device(queue, host)
    functions = [
        cs.softmax,
        partial(cs.activate, activation="tanh"),
        lambda x: cs.softmax_backward(x, x),
        lambda x: cs.normalize(x).y,
        lambda x: cs.segment_softmax(x, [0, 1, shape[-1]]),
    ]
    for function in functions * 2:  # The second calls are prepared already.
        np.testing.assert_allclose((x * function(x)).get(), host * function(host), rtol=1e-4)
    assert cs.logsumexp(x).flags.f_contiguous


def test_an_array_that_reaches_outside_its_buffer_is_refused(queue):
    whole = cl_array.zeros(queue, 16, np.float32)

    def part(offset, strides=(16, 4), data=whole.base_data):
        return cl_array.Array(queue, (2, 4), np.float32, data=data, offset=offset, strides=strides)

    for _ in range(2):  # A prepared call must not take these for the same.
        assert (cs.softmax(part(32), out=part(0)).get() == 0.25).all()
    small = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 16)
    for x in part(48), part(0, (64, 4)), part(0, (-16, 4)), part(0, data=small):
        with pytest.raises(ValueError, match=r"x has shape.*outside its buffer of (64|16) bytes"):
            cs.softmax(x, out=part(0))
        with pytest.raises(ValueError, match=r"out has shape.*outside its buffer"):
            cs.softmax(part(0), out=x)


def test_a_read_only_buffer_is_only_read(queue):
    flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    buffer = cl.Buffer(queue.context, flags, hostbuf=logits(8))
    x, out = cl_array.Array(queue, 8, np.float32, data=buffer), cl_array.zeros(queue, 8, np.float32)
    assert_right("softmax", cs.softmax(x, out=out).get(), [logits(8)])
    with pytest.raises(ValueError, match="out is read-only"):
        cs.softmax(out, out=x)
    with pytest.raises(TypeError, match=r"x is a pyopencl.Buffer.*pyopencl.array.Array\("):
        cs.softmax(buffer)


@on_cpu_drivers("shape", cpu=["(37, 203)"], gpu=["(5, 3)", "(3, 1024)"])
@pytest.mark.parametrize("shape", [(5, 3), SHAPE, (3, 1024)])
def test_comparisons_are_masks(engine, shape):
    if engine.device.backend != "opencl":
        pytest.skip("other arrays' comparisons give booleans")
    host = logits(shape)
    x = cs.to_device(host, engine.device)
    for mask, meant in (x > 0, host > 0), (~(x > 0), host <= 0), ((x > 1) + (x > 0), host > 0):
        assert_masked_right("softmax", cs.softmax(x, mask=mask).get(), [host], mask=meant)


def test_a_comparison_of_a_fortran_array_is_not_taken_scrambled(queue):
    host = np.asfortranarray(logits((2, 3)))
    x = cl_array.to_device(queue, host)
    with pytest.raises(ValueError, match=r"write \(x.T > 0\).T"):
        cs.softmax(x, mask=x > 0)
    assert_masked_right("softmax", cs.softmax(x, mask=(x.T > 0).T).get(), [host], mask=host > 0)


def test_a_result_is_not_allocated_read_only(queue):
    allocator = cl.tools.ImmediateAllocator(queue, cl.mem_flags.READ_ONLY)
    x = cl_array.to_device(queue, logits(8), allocator=allocator)
    for _ in range(2):
        assert not cs.softmax(x).base_data.flags & cl.mem_flags.READ_ONLY


def test_a_stride_that_is_never_used(queue):
    data = cl_array.to_device(queue, logits(3)).base_data
    x = cl_array.Array(queue, (1, 3), np.float32, data=data, strides=(13, 4))
    assert_right("softmax", cs.softmax(x).get(), [logits((1, 3))])
    assert_right("softmax", cs.to_numpy(cs.softmax(x, out=x)), [logits((1, 3))])


def test_two_contexts_are_told_apart(queue, opencl_device):
    x, out = cs.to_device(logits(3), opencl_device), cl_array.zeros(queue, 3, np.float32)
    message = rf"out is on .* in context {queue.context.int_ptr:#x} and x is on .*to_device's"
    with pytest.raises(ValueError, match=message):
        cs.softmax(x, out=out)
