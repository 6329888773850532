"""Many threads at once: on one device or several, on a queue of their own or a shared one."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Barrier

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pytest
from checks import labels_for, offsets_of
from engines import COMPILING, DEVICES, Engine
from loss_reference import assert_loss_right
from reference import assert_right, assert_within, exact_in_segments, logits

import clsoftmax as cs

THREADS = 8
OFFSETS = offsets_of([3, 0, 40_000, *[7] * 500])


@pytest.fixture(autouse=True)
def _switch_often():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


@contextmanager
def own_queue(device):
    """Gives the way to put an array on a new queue or stream."""
    if device.backend == "opencl":
        yield partial(cl_array.to_device, cl.CommandQueue(Engine(device).context.handle))
    else:
        torch, ordinal = pytest.importorskip("torch"), Engine(device).context.adapter.ordinal
        with torch.cuda.stream(torch.cuda.Stream(ordinal)):
            yield lambda x: torch.from_numpy(x).to(f"cuda:{ordinal}")


@contextmanager
def shared_queue(device):
    yield partial(cs.to_device, device=device)


def mixed_calls(device, place, seed):
    """Each with its judge. The long rows, the segments and the loss need scratch memory."""
    short, long, ragged = (logits(s, seed=seed) for s in [(37, 203), (2, 70_001), OFFSETS[-1]])
    labels = labels_for(short.shape)
    return [
        (partial(cs.softmax, place(short)), lambda y: assert_right("softmax", y, [short])),
        (partial(cs.softmax, place(long)), lambda y: assert_right("softmax", y, [long])),
        (partial(cs.logsumexp, place(long)), lambda y: assert_right("logsumexp", y, [long])),
        (
            partial(cs.log_softmax, short, device=device),
            lambda y: assert_right("log_softmax", y, [short]),
        ),
        (
            partial(cs.segment_softmax, place(ragged), OFFSETS),
            lambda y: assert_within(y, *exact_in_segments("softmax", [ragged], OFFSETS)),
        ),
        (
            partial(cs.cross_entropy, place(short), labels),
            lambda loss: assert_loss_right(loss, None, short, labels),
        ),
    ]


def call_at_once(devices, calls_each):
    start = Barrier(THREADS, timeout=120)

    def work(number):
        device = devices[number % len(devices)]
        separate = number >= THREADS // 2 and device.backend != "numpy"
        with (own_queue if separate else shared_queue)(device) as place:
            calls, judged, rng = mixed_calls(device, place, number), set(), np.random.default_rng(0)
            start.wait()
            for _ in range(calls_each // 10):
                chosen = rng.integers(len(calls), size=10)
                in_flight = [calls[i][0]() for i in chosen]
                for i, result in zip(chosen, map(cs.to_numpy, in_flight), strict=True):
                    if (i, result.tobytes()) not in judged:
                        calls[i][1](result)
                        judged.add((i, result.tobytes()))
        return len(judged)

    with ThreadPoolExecutor(THREADS) as pool:
        assert list(pool.map(work, range(THREADS))) == [6] * THREADS, "the bits vary"


@pytest.mark.parametrize("device", COMPILING, ids=lambda d: f"{d.backend}{d.index}")
def test_on_one_device(device):
    call_at_once([device], 1000 if device.kind == "gpu" else 50)


def test_on_every_device():
    call_at_once(DEVICES, 50)
