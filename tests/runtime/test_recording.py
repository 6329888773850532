"""`record`, through which the other tests watch launches."""

import threading

import numpy as np
import pyopencl as cl
import pytest
from checks import labels_for
from engines import COMPILING
from reference import logits

import clsoftmax as cs

SHAPE = (37, 203)
each_device = pytest.mark.parametrize("device", COMPILING, ids=lambda d: f"{d.backend}{d.index}")


@each_device
def test_a_launch_is_described(device):
    x = cs.to_device(logits(SHAPE), device)
    with cs.record() as launches:
        y = cs.softmax(x)
    (launch,) = launches
    assert (launch.operation, launch.device) == ("softmax", device)
    assert launch.strategy == ("batches" if device.kind == "cpu" else "slabs")
    assert f"KERNEL({launch.local_size[0]}) softmax_kernel" in launch.source
    assert launch.global_size[0] % launch.local_size[0] == 0
    if device.backend == "opencl":
        assert isinstance(launch.event, cl.Event)
        assert y.events == [launch.event]
    else:
        assert launch.event is None


@each_device
def test_launches_come_in_order_and_recording_changes_no_bit(device):
    x, labels = (cs.to_device(each, device) for each in (logits(SHAPE), labels_for(SHAPE)))
    unwatched = cs.cross_entropy(x, labels)
    with cs.record() as outer:
        cs.softmax(x)
        with cs.record() as inner:
            watched = cs.cross_entropy(x, labels)
    cs.softmax(x)
    assert [each.operation for each in inner] == ["labels_weight", "cross_entropy", "total_loss"]
    assert outer[1:] == inner
    assert cs.to_numpy(watched).tobytes() == cs.to_numpy(unwatched).tobytes()


def test_neither_numpy_nor_another_thread_is_recorded(opencl_device):
    x, done = cs.to_device(logits(SHAPE), opencl_device), []
    with cs.record() as launches:
        cs.softmax(np.ones(3), device="numpy")
        other = threading.Thread(target=lambda: done.append(cs.softmax(x)))
        other.start()
        other.join()
    assert done
    assert launches == []
