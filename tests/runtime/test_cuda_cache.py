"""CUDA's binaries on disk. No GPU is needed."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from processes import python

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="there is no CUDA for macOS")

SOURCE = 'extern "C" __global__ void k(float* x) { *x = 1; }'


@pytest.fixture
def binaries(tmp_path, monkeypatch):
    """Its `compiled` lists the compiler's calls."""
    from clsoftmax._backends.cuda import binaries

    compile_cubin, compiled = binaries.compile_cubin, []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(binaries, "_store", binaries._store.__wrapped__)
    monkeypatch.setattr(binaries, "compiled", compiled, raising=False)
    monkeypatch.setattr(
        binaries, "compile_cubin", lambda *a: compiled.append(a) or compile_cubin(*a)
    )
    return binaries


def files_in(folder):
    return [path for path in (folder / "clsoftmax").rglob("*") if path.is_file()]


def test_each_source_is_compiled_once_for_each_card(binaries):
    wanted = [(SOURCE, 90), (SOURCE, 80), (SOURCE.replace("1", "2"), 90)]
    cubins = [binaries.cubin_for(*each) for each in wanted * 2]
    assert binaries.compiled == wanted
    assert cubins[:3] == cubins[3:]
    assert len(set(cubins)) == 3
    assert all(cubin.startswith(b"\x7fELF") for cubin in cubins)


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda b: b[:20], lambda b: b[:-1], lambda b: b[:99] + b"\xff" * 9 + b[108:]],
    ids=["empty", "cut early", "cut late", "overwritten"],
)
def test_a_damaged_file_is_replaced(binaries, damage, tmp_path):
    cubin = binaries.cubin_for(SOURCE, 90)
    (file,) = files_in(tmp_path)
    file.write_bytes(damage(file.read_bytes()))
    assert [binaries.cubin_for(SOURCE, 90) for _ in range(2)] == [cubin] * 2
    assert len(binaries.compiled) == 2


def test_a_folder_that_cannot_be_made_costs_only_time(binaries, tmp_path):
    (tmp_path / "clsoftmax").touch()
    assert binaries.cubin_for(SOURCE, 90) == binaries.cubin_for(SOURCE, 90)


def test_processes_share_it(binaries, tmp_path):
    script = f"""
        from clsoftmax._backends.cuda.binaries import cubin_for
        print([cubin_for({SOURCE!r} + " " * n, 90).hex() for n in range(5)])
    """
    with ThreadPoolExecutor() as pool:
        printed = {done.stdout for done in pool.map(python, [script] * 3)}
    assert printed == {f"{[binaries.cubin_for(SOURCE + ' ' * n, 90).hex() for n in range(5)]}\n"}
    assert not binaries.compiled
    assert len(files_in(tmp_path)) == 5
