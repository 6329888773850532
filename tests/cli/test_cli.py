"""The command, run as users run it."""

import os
import signal
import subprocess
from functools import partial

import pytest
from engines import DEVICES, flag_for
from processes import COMMAND, softmax

import clsoftmax as cs


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        ("1.0 1.0 1.0", "0.333 0.333 0.333"),
        ("-1e-3 2", "0.119 0.881"),
        ("-inf 2", "0.000 1.000"),
        ("1 --device numpy -.5", "0.818 0.182"),
        ("--cpu 1 2 3", "0.090 0.245 0.665"),
    ],
)
def test_numbers_as_arguments(arguments, printed):
    assert softmax(*arguments.split()) == (0, printed + "\n", "")


@pytest.mark.parametrize(
    "text", ["1 2 3", "1\r\n2\r\n\r\n3\r\n", "\ufeff1\t2\xa03 ", "\u22121 0 +1E0"], ids=ascii
)
def test_numbers_as_people_save_them(text):
    assert softmax(stdin=text.encode()) == (0, "0.090 0.245 0.665\n", "")


def test_a_named_device_runs_and_says_so(device):
    numbers = " ".join(map(str, range(1, 801))).encode()
    status, printed, log = softmax(flag_for(device), "-v", stdin=numbers)
    assert (status, len(printed.split())) == (0, 800)
    assert printed.endswith("0.086 0.233 0.632\n")
    assert f"device: {device.name}" in log
    assert ("plan:" in log) == (device.backend != "numpy")


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["1", "two"], b"", "argument 2: 'two' is not a number"),
        ([], b"1\n1,5 2,5", "line 2: '1,5' is ambiguous"),
        (["1_0"], b"", "'1_0' is not a number"),
        (["1e999"], b"", "too large"),
        ([], b" \n", "no numbers"),
        ([], b"1 2 3\n4\0", "line 2 has a null byte"),
        ([], "1\nGröße".encode("cp1252"), "line 2: 'Gr"),
        (["--cpu", "--device=0", "1"], b"", "not allowed with"),
    ],
)
def test_bad_input(arguments, stdin, message):
    status, printed, log = softmax(*arguments, stdin=stdin)
    assert (status, printed) == (2, "")
    assert message in log
    assert len(log.splitlines()) <= 2


def test_a_missing_device():
    status, printed, log = softmax("--device=99", "1", "2")
    assert (status, printed) == (1, "")
    assert all(str(device) in log for device in DEVICES)


def test_a_driver_that_cannot_build():
    broken = {"PYOPENCL_BUILD_OPTIONS": "-Dprobe=1 -Dsoftmax_kernel=1"}
    assert softmax("1", "2", "3", **broken) == (0, "0.090 0.245 0.665\n", "")
    status, printed, log = softmax("--device=opencl:0", "1", "2", "3", **broken)
    assert (status, printed) == (1, "")
    assert "BUILD_PROGRAM_FAILURE" in log
    assert len(log.splitlines()) <= 2


def test_list_devices():
    status, printed, _ = softmax("--list-devices")
    assert status == 0
    for line, device in zip(printed.splitlines()[1:], DEVICES, strict=True):
        assert line.split()[:3] == [str(device.index), device.backend, device.kind]
        assert line.endswith(device.name)


def test_help_and_version():
    text = softmax("-h", COLUMNS="80")[1]
    assert "--list-devices" in text
    assert len(text.splitlines()) <= 24
    assert max(map(len, text.splitlines())) <= 80
    assert softmax("--version") == (0, f"clsoftmax {cs.__version__}\n", "")


def test_a_closed_pipe_ends_quietly():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(COMMAND, **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"1 2 3")
        process.stdin.close()
        assert process.stderr.read() == b""


def test_a_terminal_is_not_waited_for():
    _, terminal = os.openpty()
    done = subprocess.run(COMMAND, stdin=terminal, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (2, "")
    assert "usage: softmax" in done.stderr


@pytest.mark.parametrize(
    "ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda each: each.name
)
def test_an_interrupt_ends_quietly_and_leaves_the_old_output(ending, tmp_path):
    (output := tmp_path / "y.txt").write_text("old")
    pipes = dict.fromkeys(["stdin", "stderr"], subprocess.PIPE)
    heeding = partial(signal.signal, ending, signal.SIG_DFL)  # Background jobs may ignore it.
    with subprocess.Popen([*COMMAND, "-o", output], **pipes, preexec_fn=heeding) as process:
        process.stdin.write(b"1 " * 2**19)  # More than a pipe holds, so it has begun to read.
        process.send_signal(ending)
        _, log = process.communicate()
    assert (process.returncode, log) == (128 + ending, b"")
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(output, "old")]
