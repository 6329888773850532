"""Oclgrind exits with 0 whatever it finds. These show that a finding fails the other tests."""

import numpy as np
import pytest
from engines import OPENCL, SMALL_GPU, Engine
from reference import logits
from silence import silence

import clsoftmax as cs
from clsoftmax._kernels import program


@pytest.mark.parametrize(
    ("sound", "planted", "finding"),
    [
        ("BARRIER() barrier(CLK_LOCAL_MEM_FENCE)", "BARRIER()", "data race at local memory"),
        ("given.out_offset)", "given.out_offset + 16)", "Invalid write of size"),
    ],
    ids=["race", "stray write"],
)
def test_a_planted_fault_is_found(sound, planted, finding, monkeypatch, capfd):
    (device,), render = OPENCL, program.render
    x = cs.to_device(logits((3, 1000), np.float32), device)
    with Engine(device, disguise=SMALL_GPU).disguised() as engine:
        monkeypatch.setattr(engine.context, "kernels", {})
        monkeypatch.setattr(program, "render", lambda each: render(each).replace(sound, planted))
        with pytest.raises(AssertionError, match=finding), silence(capfd):
            cs.softmax(x, out=cs.to_device(x.get(), device)).get()
