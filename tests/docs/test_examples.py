"""The examples. Some of them download distilgpt2."""

import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyopencl
import pytest

import clsoftmax as cs

pytestmark = pytest.mark.extra

EXAMPLES = Path(__file__).parents[2] / "examples"


def printed_by(example, device, *arguments):
    command = [sys.executable, EXAMPLES / example, f"--device={device.index}", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_attention_agrees_with_pytorch(opencl_device):
    printed = printed_by("attention.py", opencl_device)
    assert float(re.search(r"within (\S+)", printed)[1]) < 1e-5


def test_greedy_text_is_hugging_faces(opencl_device):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name, prompt = "distilbert/distilgpt2", "Once upon a time"
    tokenizer = AutoTokenizer.from_pretrained(name)
    options = {"do_sample": False, "max_new_tokens": 30, "repetition_penalty": 1.3}
    inputs = tokenizer(prompt, return_tensors="pt")
    expected = AutoModelForCausalLM.from_pretrained(name).generate(**inputs, **options)
    arguments = prompt, "--temperature=0", "--tokens=30", "--repetition=1.3"
    printed = printed_by("generate.py", opencl_device, *arguments)
    assert printed == tokenizer.decode(expected[0], skip_special_tokens=True) + "\n"


def test_a_student_learns_as_with_pytorch(opencl_device):
    printed = printed_by("distill.py", opencl_device, "--steps=4")
    first, *_, last = map(float, re.findall(r"loss ([\d.]+)", printed))
    assert last < 0.7 * first


def test_the_mixture_is_scipys(opencl_device, monkeypatch, capsys):
    monkeypatch.setenv("CLSOFTMAX_DEVICE", str(opencl_device.index))
    monkeypatch.setattr(sys, "argv", ["mixture.py", "--points=20000"])
    with cs.record() as launches:
        assert runpy.run_path(str(EXAMPLES / "mixture.py"))["main"]() == 0
    theirs, ours = re.findall(r"log-likelihood (\S+),", capsys.readouterr().out)
    assert theirs == ours
    assert {each.operation for each in launches} == {"softmax", "weighted_logsumexp"}


def test_dask_rows_sum_to_one(opencl_device):
    printed = printed_by("dask_rows.py", opencl_device, "--columns=1500000")
    sums = re.search(r"sum to \[(.*)\]", printed)[1].split()
    assert [round(float(each), 5) for each in sums] == [1] * 4


@pytest.mark.parametrize("arguments", [[], ["--activation=leaky", "--epochs=15"]], ids=str)
def test_the_darknet_network_learns(opencl_device, arguments):
    printed = printed_by("darknet.py", opencl_device, *arguments)
    assert printed.startswith(str(opencl_device))
    assert printed.count("epoch") == (15 if arguments else 10)
    assert float(re.search(r"held-out accuracy: ([\d.]+)%", printed)[1]) > 95


def test_the_darknet_network_learns_without_the_host(opencl_device, monkeypatch):
    example = SimpleNamespace(**runpy.run_path(str(EXAMPLES / "darknet.py")))
    queue, rng = cs.queue(opencl_device), np.random.default_rng(0)
    network, batch = example.Network(example.Blas(queue), "gelu", rng), example.spirals(queue, rng)
    with monkeypatch.context() as patch:
        for transfer in "enqueue_copy", "enqueue_map_buffer":
            patch.delattr(pyopencl, transfer)
        losses = [network.learn(*batch) for _ in range(20)]
    assert losses[-1].get() < losses[0].get()
