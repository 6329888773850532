"""The threads that share a call's batches."""

import gc
import threading
import time
import weakref
from contextlib import suppress

import numpy as np
import pytest
from interrupts import interrupted, under_interrupts

from clsoftmax._host.workers import THREADS, for_each


def test_each_item_is_done_once_with_every_thread_at_work():
    together, done = threading.Barrier(THREADS, timeout=60), []
    for_each(lambda item: (together.wait(), done.append(item)), [*range(5 * THREADS)])
    assert sorted(done) == [*range(5 * THREADS)]


@pytest.mark.parametrize("failing", range(4))
def test_a_failure_is_raised_once_the_others_have_stopped(failing):
    started, ended = [], []

    def work(item):
        if item == failing:
            raise IndexError(item)
        started.append(item)
        time.sleep(0.01)
        ended.append(item)

    with pytest.raises(IndexError, match=str(failing)):
        for_each(work, [*range(1000)])
    assert len(started) == len(ended) < 999


def test_a_failure_keeps_no_item_alive_until_the_next_collection():
    together = threading.Barrier(THREADS, timeout=60)

    def fail_in_helpers(item):
        together.wait()
        if threading.current_thread() is not threading.main_thread():
            raise IndexError

    items = [np.zeros(1) for _ in range(THREADS)]
    alive = [weakref.ref(item) for item in items]
    gc.disable()
    try:
        with suppress(IndexError):
            for_each(fail_in_helpers, items)
        del items
        assert not any(item() is not None for item in alive)
    finally:
        gc.enable()


@under_interrupts
def test_thousands_of_interrupts_leave_no_work_running_and_no_helper_stuck():
    at_work = set()

    def work(_):
        if threading.current_thread() is not threading.main_thread():
            at_work.add(threading.get_ident())
            time.sleep(1e-5)
            at_work.remove(threading.get_ident())
        time.sleep(0)

    for_each(work, [*range(8)])
    for delay in np.random.default_rng(0).uniform(1e-6, 3e-4, 3000):
        interrupted(lambda: for_each(work, [*range(8)]), delay)
        assert not at_work
    test_each_item_is_done_once_with_every_thread_at_work()
