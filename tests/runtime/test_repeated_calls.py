"""A call like an earlier one is not prepared again, and must still do all that the first did."""

import gc
import weakref

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pytest
from engines import POISON, Engine
from loss_reference import assert_loss_right
from processes import python
from reference import assert_right, assert_within, exact, inputs_for, logits

import clsoftmax as cs
from clsoftmax._backends.opencl import queue_at
from clsoftmax._core import cache
from clsoftmax._runtime import dispatch

SHAPE = (37, 203)
each_place = pytest.mark.parametrize("on_device", [False, True], ids=["host", "device"])


def placer(device, on_device):
    return (lambda x: cs.to_device(x, device)) if on_device else np.copy


@each_place
@pytest.mark.parametrize("name", ["softmax", "logsumexp", "softmax_backward"])
def test_later_calls_are_not_planned_and_get_results_of_their_own(
    device, on_device, name, monkeypatch
):
    place, results = placer(device, on_device), []
    calls = [inputs_for(name, logits(SHAPE, seed=seed)) for seed in range(3)]
    cs.to_numpy(place(calls[0][0]))  # The first array of a kind has no quick signature.
    for inputs in calls:
        results.append(getattr(cs, name)(*map(place, inputs), device=device))
        for prepare in "CallSpec", "DeviceCall", "MixedCall", "HostCall":
            monkeypatch.setattr(dispatch, prepare, lambda *_, **__: pytest.fail("planned again"))
    for inputs, result in zip(calls, results, strict=True):
        assert (type(result), result.shape) == (type(results[0]), results[0].shape)
        assert_right(name, cs.to_numpy(result), inputs)


@each_place
def test_calls_that_differ_in_one_thing(device, on_device):
    x = placer(device, on_device)(square := logits((40, 40)))
    for _ in range(2):
        for name in "softmax", "log_softmax":
            for axis, temperature in (1, 1.0), (0, 1.0), (1, 2.0), ((0, 1), 1.0):
                y = getattr(cs, name)(x, axis, temperature=temperature, device=device)
                assert_right(name, cs.to_numpy(y), [square], axis, temperature)


@each_place
def test_an_output_is_written_or_added_to_each_time(device, on_device):
    place, inputs = placer(device, on_device), inputs_for("softmax_backward", logits(SHAPE))
    gradient, allowed = exact("softmax_backward", inputs)
    for accumulate in False, False, True, True:
        out = place(np.full(SHAPE, 0.25, np.float32))
        options = {"accumulate": accumulate, "out": out, "device": device}
        assert cs.softmax_backward(*map(place, inputs), **options) is out
        assert_within(cs.to_numpy(out), gradient + 0.25 * accumulate, allowed + 0.25)

    dy, y = map(place, inputs)
    cs.softmax_backward(dy, y, out=dy, device=device)
    assert_right("softmax_backward", cs.to_numpy(dy), inputs)


def test_arguments_that_equal_good_ones_are_still_checked(device):
    x = logits(SHAPE)
    cs.softmax(x, 1, device=device)
    with pytest.raises(TypeError, match="axis"):
        cs.softmax(x, 1.0, device=device)

    out = np.full_like(x, POISON)
    cs.softmax(x, out=out, device=device)
    out.flags.writeable = False
    with pytest.raises(ValueError, match="out"):
        cs.softmax(x, out=out, device=device)


def test_an_overlap_on_the_host_is_still_got_round(device):
    cs.softmax(logits(SHAPE), out=logits(SHAPE), device=device)
    x = logits((38, 203))
    assert_right("softmax", cs.softmax(x[:-1], out=x[1:], device=device), [logits((38, 203))[:-1]])


def test_an_overlap_on_a_device_is_still_refused(opencl_device):
    x = cs.to_device(logits((100, 200)), opencl_device)
    cs.softmax(x[:40], out=x[60:])
    with pytest.raises(ValueError, match="out overlaps x"):
        cs.softmax(x[:40], out=x[1:41])
    assert_right("softmax", x[60:].get(), [logits((100, 200))[:40]])


def test_each_call_runs_on_its_own_arrays_queue(opencl_device):
    context = Engine(opencl_device).context.handle
    queues = [cl.CommandQueue(context) for _ in range(2)]
    for seed, queue in enumerate(queues * 2):
        y = cs.softmax(cl_array.to_device(queue, logits(SHAPE, seed=seed)))
        assert y.queue == queue
        assert [event.command_queue for event in y.events] == [queue]
        assert_right("softmax", y.get(), [logits(SHAPE, seed=seed)])


def test_a_change_of_the_default_device_is_noticed(monkeypatch):
    cs.softmax(logits(SHAPE))
    monkeypatch.setenv("CLSOFTMAX_DEVICE", "99")
    with pytest.raises(cs.DeviceError):
        cs.softmax(logits(SHAPE))


def test_the_results_layout_is_the_same_each_time(device):
    for x in np.broadcast_to(np.arange(5.0), (4, 5)), logits((4, 5)).T, logits((4, 10))[::-1, ::2]:
        assert len({cs.softmax(x, device=device).strides for _ in range(3)}) == 1


def test_neither_an_allocator_nor_an_old_queue_is_kept_alive(opencl_device):
    context = cl.Context(Engine(opencl_device).context.handle.devices)

    def use_a_new_queue():
        def allocator(size):
            return cl.Buffer(context, cl.mem_flags.READ_WRITE, size)

        x = cl_array.to_device(cl.CommandQueue(context), logits(SHAPE), allocator=allocator)
        for _ in range(2):
            cs.softmax(x).finish()
        return weakref.ref(allocator), weakref.ref(queue_at(x.queue.int_ptr))

    allocators, queues = zip(*[use_a_new_queue() for _ in range(40)], strict=True)
    gc.collect()
    assert not any(allocator() for allocator in allocators)
    assert queues[0]() is None


@each_place
def test_new_numbers_prepare_nothing(device, on_device, monkeypatch):
    place, x, labels = placer(device, on_device), logits(SHAPE), np.arange(37)
    cs.to_numpy(place(x))
    for number in 0.7, 0.1, 1e-3:
        y = cs.softmax(place(x), temperature=number, device=device)
        assert_right("softmax", cs.to_numpy(y), [x], temperature=number)
        options = {"temperature": 1 + number, "label_smoothing": number, "z_loss": number}
        options |= {"dloss": number, "ignore_index": int(1 / number)}
        results = cs.cross_entropy_with_grad(place(x), labels, **options, device=device)
        assert_loss_right(*map(cs.to_numpy, results), x, labels, **options)
        for prepare in "CallSpec", "DeviceCall", "MixedCall", "HostCall":
            monkeypatch.setattr(dispatch, prepare, lambda *_: pytest.fail("prepared again"))


@each_place
def test_a_new_shape_keeps_its_spec_and_is_still_checked(device, on_device, monkeypatch):
    place = placer(device, on_device)
    cs.to_numpy(place(logits(3)))
    for length in 200, 201, 208:
        inputs = inputs_for("softmax_backward", logits((length % 7 + 2, length)))
        dx = cs.softmax_backward(*map(place, inputs), device=device)
        assert_right("softmax_backward", cs.to_numpy(dx), inputs)
        monkeypatch.setattr(dispatch, "CallSpec", lambda *_: pytest.fail("checked again"))
    with pytest.raises(ValueError, match=r"dy has shape \(2, 9\)"):
        cs.softmax_backward(place(logits((2, 9))), place(logits((2, 8))), device=device)


def test_only_the_oldest_calls_are_forgotten(monkeypatch):
    monkeypatch.setattr(cache, "_MOST_ENTRIES", 8)
    dispatch.host_calls.clear()
    for length in range(1, 30):
        assert_right("softmax", cs.softmax(logits(length)), [logits(length)])
    assert len(dispatch.host_calls) == 8
    monkeypatch.setattr(dispatch, "HostCall", lambda *_: pytest.fail("prepared again"))
    cs.softmax(logits(25))


@pytest.mark.parametrize("integer", [np.int16, np.uint32, np.int64])
def test_extents_that_are_numpys_integers(opencl_device, integer):
    x, labels = logits((300, 300)), np.arange(300)
    placed = cs.to_device(x, opencl_device)
    shape = integer(300), integer(300)
    placed = type(placed)(placed.queue, shape, x.dtype, data=placed.data, strides=x.strides)
    y = cs.softmax(placed)
    assert y.base_data.size >= x.nbytes
    assert_right("softmax", y.get(), [x])
    expected = cs.cross_entropy(x.astype(np.float64), labels, device="numpy")
    np.testing.assert_allclose(cs.cross_entropy(placed, labels).get(), expected, 1e-6)


def test_a_process_prepares_its_first_call_once():
    script = """
        import clsoftmax as cs, pyopencl.array
        from clsoftmax._arrays import view_of
        x = pyopencl.array.zeros(cs.to_device([0.0], "opencl:0").queue, (2, 3), "float32")
        cs.softmax(x), cs.softmax(x)
        print(*[type(each).__name__ for each in view_of("x", x).queue.context.prepared.values()])
    """
    assert python(script).stdout == "CallSpec DeviceCall\n"
