"""Each flag of the command, and its files."""

import io
import json
import os
import pickle
import time
from pathlib import Path

import numpy as np
import pytest
from engines import DEVICES, flag_for
from reference import assert_right, logits

from clsoftmax._cli import printing, progress


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("[1, 2, 3]", "0.090 0.245 0.665"),
        ("-1,0,1 -p 1", "0.1 0.2 0.7"),
        ("-t 0.5 1 2", "0.119 0.881"),
        ("--groups 2 1 1 0 3", "0.500 0.500 0.047 0.953"),
        ("--op log_softmax -p 13 0 -25", "-0.0000000000139 -25.0000000000139"),
        ("--op logsumexp --temperature=2 2 2", "1.693"),
        ("--op normalize 1 3 --axis -1", "0.250 0.750"),
        ("--op ReLU -p 0 -1 2", "0 2"),
        ("-p full 0 0 0", "0.3333333333333333 " * 2 + "0.3333333333333333"),
        ("--op linear -p full --dtype float32 0.1 1e-8 -inf", "0.1 1e-08 -inf"),
        ("--op linear -p full --dtype float16 0.1 3.14159", "0.1 3.14"),
        ("--op linear -p full --dtype bfloat16 0.27 1 1e30 nan", "0.27 1.0 1e+30 nan"),
        ("--dtype bfloat16 1 2 3", "0.090 0.245 0.664"),
        ("--rows [[0,3],[5,5]]", "0.047 0.953\n0.500 0.500"),
        ("--rows --axis 0 [[0,5],[3,5]]", "0.047 0.500\n0.953 0.500"),
        ("--rows --axis all [[0,0],[0,0]]", "0.250 0.250\n0.250 0.250"),
        ("--rows [[0,3],[7],[5,5],[1,2,3]]", "0.047 0.953\n1.000\n0.500 0.500\n0.090 0.245 0.665"),
        ("--rows --op logsumexp [[0,0],[7],[5,5]]", "0.693\n7.000\n5.693"),
        (
            "--rows --axis 0 -p 1 [[[1,2],[3,4]],[[1,2],[3,9]]]",
            "0.5 0.5\n0.5 0.0\n0.5 0.5\n0.5 1.0",
        ),
        ("--axis 1 -p 1 array([[[1],[1]],[[0],[9]]])", "0.5\n0.5\n0.0\n1.0"),
        ("--op linear 0.001234 -0.00002 0", "0.00123 -0.00002 0.00000"),
        (
            "--op linear --rows [[0.01],[0],[-0.0099,nan],[2e-5]]",
            "0.010\n0.000\n-0.00990 nan\n0.0000200",
        ),
        ("--op linear --rows [[1,0],[0,-1e-20]]", f"1.000 0.000\n0.{'0' * 22} -0.{'0' * 19}100"),
        ("--op linear -p 3 0.0001", "0.000"),
        ("--rows --op relu -p 0 [[-1,3],[7]]", "0 3\n7"),
    ],
)
def test_flags(softmax, line, printed):
    assert softmax(line) == (0, printed + "\n", "")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--op softmin 1", "'softmin' is none of softmax, log_softmax"),
        ("--op relu -t 2 1", "--op relu takes no --temperature"),
        ("--op logsumexp --groups 2 1 2", "takes no --groups"),
        ("-t -1 1", "positive finite number, not -1.0"),
        ("--groups 2 1 2 3", "groups=2"),
        ("--axis 1 1 2", "axis 1 is out of bounds"),
        ("--axis x 1", "'x' is not a whole number"),
        ("-p -1 1", "'-1' is not full"),
        ("--dtype int8 1", "'int8' is not float16"),
        ("--dtype float16 1 70000", "70000.0 is too large for float16"),
        ("--dtype bfloat16 -o y.npy 1", "cannot hold bfloat16"),
        ("--rows --axis 0 [[1],[2,3]]", "rows differ in length"),
        ("--rows -o y.npy [[1],[2,3]]", "rows differ in length"),
        ("--rows --axis 0 [[[1,2]],[[3,4],[5,6]]]", "rows differ in length or in depth"),
        ("--op relu 1,5", "argument 1: '1,5' is ambiguous"),
        ("--op relu --rows 1,234,567", "ambiguous"),
        ("-i x.txt 1", "not both"),
        ("--json 1", "goes with --list-devices"),
        ("1 1,5 2,5", "argument 2: '1,5' is ambiguous"),
    ],
)
def test_bad_usage(softmax, line, message):
    status, printed, log = softmax(line)
    assert (status, printed, os.listdir()) == (2, "", [])
    assert message in log
    assert len(log.splitlines()) <= 2


def test_a_vocabulary_shows_its_digits(softmax):
    Path("x.txt").write_text("0 " * 50_257)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(printing, "_BLOCK", 2**12)
        assert softmax("-i x.txt --device numpy")[1].split() == ["0.0000199"] * 50_257


@pytest.mark.parametrize("name", ["x.txt", "x.csv", "x.tsv"])
def test_a_file_keeps_every_digit(softmax, name):
    delimiter = {"x.txt": " ", "x.csv": ",", "x.tsv": "\t"}[name]
    np.savetxt(name, x := logits((3, 5), float) / 7, delimiter=delimiter)
    assert softmax(f"--op linear --rows -i {name} -o {name}") == (0, "", "")
    assert np.array_equal(np.loadtxt(name, delimiter=delimiter), x)


def test_a_list_keeps_its_rank(softmax):
    Path("x.json").write_text(json.dumps((x := logits((2, 1, 3, 4), float)).tolist(), indent=2))
    assert softmax("--rows --axis 2 -i x.json -o y.npy") == (0, "", "")
    assert_right("softmax", np.load("y.npy"), [x], (2,))


def test_the_devices_as_json(softmax):
    listed = json.loads(softmax("--list-devices --json")[1])
    assert [(d["index"], d["backend"], d["name"], d["memory"], d["float64"]) for d in listed] == [
        (d.index, d.backend, d.name, d.limits.memory, d.limits.float64) for d in DEVICES
    ]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("name", "axis", "stored"),
    [
        ("softmax", (1,), "<f4"),
        ("log_softmax", (0,), ">f8"),
        ("logsumexp", (0, 2), "<f2"),
        ("logsumexp", (0, 1, 2), "<i2"),
        ("normalize", (2,), "<f4"),
    ],
)
def test_npy_of_any_rank_in_place_and_as_text(softmax, name, axis, stored, order):
    x = np.asarray(logits((5, 4, 3)), stored, order)
    np.save("x.npy", x)
    line = f"--op {name} --axis {','.join(map(str, axis))} -i x.npy"
    status, printed, _ = softmax(f"{line} -p full")
    assert (status, softmax(f"{line} -o x.npy"), os.listdir()) == (0, (0, "", ""), ["x.npy"])

    y = np.load("x.npy")
    assert y.dtype == (x.dtype.newbyteorder("=") if x.dtype.kind == "f" else np.float64)
    assert y.shape == (x.sum(axis).shape if name == "logsumexp" else x.shape)
    assert_right(name, y, [x], axis)
    assert np.array_equal(np.loadtxt(io.StringIO(printed), y.dtype).ravel(), y.ravel())


def test_text_to_npy_on_each_device(softmax, device):
    np.savetxt("x.csv", x := logits((2, 203)), delimiter=",")
    assert softmax(f"--rows -i x.csv -o y.npy --dtype float32 {flag_for(device)}")[0] == 0
    assert_right("softmax", np.load("y.npy"), [x])


def _saved(*arrays):
    file = io.BytesIO()
    for array in arrays:
        np.save(file, array)
    return file.getvalue()


BAD_FILES = {
    "cut in the data": (_saved(np.ones(9))[:-1], "truncated"),
    "cut in the header": (_saved(np.ones(9))[:30], "truncated"),
    "empty": (b"", "truncated"),
    "objects": (_saved(np.array([1, None])), "pickled"),
    "a pickle": (pickle.dumps([1.0]), "a pickle"),
    "text": (b"1 2 3", "not a .npy file"),
    "two arrays": (_saved([1.0], [2.0]), "more bytes after its array"),
    "complex": (_saved([1j]), "complex128"),
    "no values": (_saved(np.ones((0, 3))), "no numbers"),
}


@pytest.mark.parametrize(("content", "message"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_npy_is_refused_and_left_as_it_was(softmax, content, message):
    Path("x.npy").write_bytes(content)
    status, printed, log = softmax("-i x.npy -o x.npy")
    assert (status, printed, os.listdir()) == (2, "", ["x.npy"])
    assert message in log
    assert Path("x.npy").read_bytes() == content


def test_npy_through_a_pipe(softmax):
    reading, writing = os.pipe()
    with open(writing, "wb") as pipe:
        pipe.write(_saved([[0.0, 3.0]]))
    assert softmax(f"-i /dev/fd/{reading}") == (0, "0.047 0.953\n", "")


def test_a_descriptor_is_written_and_its_file_not_replaced(softmax):
    with open("log", "wb", buffering=0) as log:
        log.write(b"before\n")
        assert softmax(f"0 -o /dev/fd/{log.fileno()}") == (0, "", "")
        log.write(b"after\n")
    assert Path("log").read_text() == "before\n1.0\nafter\n"
    assert softmax("0 -o /dev/stdout") == (0, "1.000\n", "")


def test_misplaced_files_are_explained(softmax):
    os.symlink(os.devnull, "y.npy")
    assert "y.npy is not a regular file" in softmax("1 -o y.npy")[2]
    np.save("x.npy", [1.0])
    assert "put -i before it" in softmax("x.npy")[2]


def test_an_output_keeps_its_link_and_its_mode(softmax):
    Path("real.txt").write_text("0 3")
    os.chmod("real.txt", 0o600)
    os.symlink("real.txt", "link.txt")
    assert softmax("-i link.txt -o link.txt -p 3") == (0, "", "")
    assert Path("real.txt").read_text() == "0.047 0.953\n"
    assert (os.path.islink("link.txt"), os.stat("real.txt").st_mode & 0o777) == (True, 0o600)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-i gone.txt", "gone.txt: No such file"),
        ("-i .", ".: Is a directory"),
        ("1 -o gone/y.txt", "gone/y.txt: No such file"),
        ("1 -o folder/", "folder/: Is a directory"),
        ("1 -o /dev/full", "No space left"),
    ],
)
def test_files_that_fail(softmax, line, message):
    status, printed, log = softmax(line)
    assert (status, printed) == (1, "")
    assert message in log


@pytest.mark.parametrize("terminal", [True, False])
def test_the_progress_bar_is_for_terminals_and_clears_itself(terminal, monkeypatch, capfd):
    monkeypatch.setattr(os, "isatty", lambda _: terminal)
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    monkeypatch.setattr(progress, "_INTERVAL", 0.001)
    bar, drawn = progress.Progress(wanted=True), ""
    bar.show("reading", 0.5)
    for _ in range(10_000 if terminal else 20):
        time.sleep(0.002)
        if drawn := capfd.readouterr().err:
            break
    bar.close()
    drawn += capfd.readouterr().err
    assert ("#" * 15 + " " * 15 + "]  50%" in drawn and drawn.endswith(" \r")) == terminal
    assert bool(drawn) == terminal
