"""The output's draft: it replaces its target or it goes, on each system."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from engines import flag_for
from processes import COMMAND

from clsoftmax._cli import progress

pytestmark = pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="needs Linux")


@pytest.fixture
def windows(monkeypatch):
    """There, every file has a name, and keeps it for as long as it is open or mapped."""

    def unless_in_use(change):
        def changed(*paths):
            held = Path("/proc/self/maps").read_text().split()
            held += [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
            if any(os.path.realpath(path) in held for path in paths):
                raise PermissionError(13, "The file is being used by another process")
            change(*paths)

        return changed

    monkeypatch.setattr(os, "O_TMPFILE", os.O_DIRECTORY)  # All that an old kernel sees of it.
    monkeypatch.delattr(os, "posix_fallocate")
    monkeypatch.setattr(os, "replace", unless_in_use(os.replace))
    monkeypatch.setattr(os, "remove", unless_in_use(os.remove))


def test_windows_lets_a_mapped_result_replace_a_mapped_input(softmax, windows, device):
    np.save("x.npy", np.zeros((5, 4), np.float32))
    assert softmax(f"-i x.npy -o x.npy {flag_for(device)}") == (0, "", "")
    assert (os.listdir(), np.load("x.npy").tolist()) == (["x.npy"], [[0.25] * 4] * 5)


def test_windows_lets_the_mapped_draft_of_a_refused_run_go(softmax, windows):
    assert softmax("--groups 2 -o y.npy 1 2 3")[0] == 2
    assert os.listdir() == []


def test_windows_lets_the_mapped_draft_of_an_interrupted_run_go(softmax, windows, monkeypatch):
    def interrupt(_, step, share):
        if step == "computing":
            raise KeyboardInterrupt

    monkeypatch.setattr(progress.Progress, "show", interrupt)
    assert (softmax("-o y.npy 1 2 3"), os.listdir()) == ((130, "", ""), [])


def test_a_killed_run_leaves_no_draft(tmp_path):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_RDWR))
    except OSError:
        pytest.skip("this file system has no nameless files")
    (output := tmp_path / "y.txt").write_text("old")
    with subprocess.Popen([*COMMAND, "-o", output], stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"1 " * 2**19)  # More than a pipe holds, so it has begun to read.
        process.kill()
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(output, "old")]


@pytest.mark.parametrize("nameless", [True, False])
def test_a_new_file_has_the_usual_mode_and_an_old_one_its_own(softmax, monkeypatch, nameless):
    if not nameless:
        monkeypatch.setattr(os, "O_TMPFILE", os.O_DIRECTORY)
    Path("usual").touch()
    Path("private").touch(0o600)
    assert softmax("0 -o new") == softmax("0 -o private") == (0, "", "")
    assert os.stat("new").st_mode == os.stat("usual").st_mode
    assert os.stat("private").st_mode & 0o777 == 0o600
