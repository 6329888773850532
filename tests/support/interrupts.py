"""Ctrl-C's exception, at a chosen moment."""

import signal

import pytest


def under_interrupts(test):
    timed = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="no interval timers")
    swallowed = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
    return timed(swallowed(test))


def interrupted(function, delay):
    """Calls it over and over, until Ctrl-C's exception ends that."""
    arrived = False  # The timer reads zero some time before this.

    def interrupt(*_):
        nonlocal arrived
        arrived = True
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, delay)
        while not arrived:
            function()
        return False  # A finaliser swallowed it.
    except KeyboardInterrupt:
        return True
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)  # It still runs if the function failed.
        signal.signal(signal.SIGALRM, before)
