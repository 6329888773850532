"""Counts the distinct kernels that the tests build, since those are what a cold run waits for."""

from hashlib import sha256

import pytest
from engines import COMPILING

from clsoftmax._backends.opencl.adapter import OpenCLContext

# Other devices run more cases, and more cores get other plans.
APPLIES = [(d.kind, d.limits.compute_units <= 4) for d in COMPILING] == [("cpu", True)]

built = set()


def pytest_addoption(parser):
    parser.addoption("--kernel-budget", type=int, help="fail if more kernels than this are built")


def pytest_configure():
    build = OpenCLContext.build

    def counted(context, source, name):
        built.add(sha256(source.encode()).hexdigest())
        return build(context, source, name)

    OpenCLContext.build = counted


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    built.update(getattr(node, "workeroutput", {}).get("kernels", []))  # A crash leaves none.


def _is_exceeded(config):
    budget = config.getoption("--kernel-budget")
    return APPLIES and budget is not None and len(built) > budget


def pytest_sessionfinish(session):
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["kernels"] = [*built]
    elif _is_exceeded(session.config):
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.line(f"{len(built)} distinct OpenCL kernels were built")
    if _is_exceeded(config):
        advice = "share another test's shape and dtype, or see support/thinning.py"
        terminalreporter.line(f"FAILED: that is over the budget in tox.ini; {advice}", red=True)
