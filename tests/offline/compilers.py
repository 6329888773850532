"""AMD's and Intel's GPU compilers, which run without a card and say what a kernel needs."""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from clsoftmax._backends.opencl.description import build_options


class Needs(NamedTuple):
    scratch: int  # Bytes of memory for each work-item: its spills and its indexed arrays.
    local_memory: int
    barriers: int | None  # In its code, where the compiler says.


def _run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _numbers(text, key):
    return [int(number) for number in re.findall(rf"\b{key}: +(\d+)", text)]


def amdgcn(card, source):
    """Clang finds ROCm's device libraries through HIP_DEVICE_LIB_PATH."""
    target = "-target", "amdgcn-amd-amdhsa", f"-mcpu={card.name}"
    options = "-x", "cl", "-O3", *build_options(card, source)
    assembly = _run("clang-19", *options, *target, "-S", "-o-", "-", input=source)
    keys = "private_segment_fixed_size", "group_segment_fixed_size"
    return Needs(*(_numbers(assembly, key)[0] for key in keys), assembly.count("s_barrier"))


def ocloc(card, source):
    with TemporaryDirectory() as folder:
        Path(folder, "kernel.cl").write_text(source)
        target = "-device", card.name, "-options", " ".join(build_options(card, source))
        output = "--format", "zebin", "-output_no_suffix", "-output", "built"
        _run("ocloc", "compile", "-file", "kernel.cl", *target, *output, cwd=folder)
        binary = Path(folder, "built").read_bytes().decode("latin-1")
    info = re.search(r"- name: +\w+_kernel\n(?: {4}.*\n)+", binary)[0]
    (width,) = _numbers(info, "simd_size")
    buffers = info.partition("per_thread_memory_buffers")[2].split("- type")[1:]
    sizes = [_numbers(b, "size")[0] // (1 if "is_simt_thread" in b else width) for b in buffers]
    return Needs(sum(sizes), sum(_numbers(info, "slm_size")), None)
