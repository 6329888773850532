"""Dask arrays, on threads and on worker processes."""

import os

import cloudpickle
import dask
import dask.array as da
import distributed
import numpy as np
import pytest
from attention_reference import exact_attention
from coefficients_reference import assert_signed_sum_right, beyond_the_range, coefficients_for
from divergence_reference import exact_divergence, pairs_for
from engines import DEVICES
from masked_reference import assert_masked_right, coarse
from processes import python
from reference import (
    BACKWARD,
    BFLOAT16,
    FORWARD,
    assert_right,
    assert_within,
    inputs_for,
    logits,
    temperatures_for,
    with_special_rows,
)
from thinning import on_cpu_drivers

import clsoftmax as cs
from clsoftmax._runtime.devices import adapter_of

SHAPE = (2, 9, 304)
WHOLE_ROWS, SPLIT_ROWS = (1, 4, -1), (1, 4, (100, 0, 3, 201))
each_chunking = pytest.mark.parametrize("chunks", [WHOLE_ROWS, SPLIT_ROWS], ids=["whole", "split"])
each_function = pytest.mark.parametrize("name", [*FORWARD, "entropy"])


def computed(lazy):
    assert isinstance(lazy, da.Array)
    result = lazy.compute()
    assert (result.shape, result.dtype) == (lazy.shape, lazy.dtype)
    return np.asarray(result)


@on_cpu_drivers("name", cpu=["softmax", "entropy"])
@each_function
@each_chunking
def test_special_rows(device, name, chunks):
    x = with_special_rows(SHAPE, 2, np.float32)
    x[1, 0, :103], x[1, 1] = -np.inf, 1e8
    y = getattr(cs, name)(da.from_array(x, chunks), temperature=0.7, device=device)
    assert_right(name, computed(y), [x], temperature=0.7)


@each_function
@each_chunking
@pytest.mark.parametrize("lazy", [False, True], ids=["NumPy operands", "Dask operands"])
def test_masks(name, chunks, lazy):
    x, rng = coarse(SHAPE), np.random.default_rng(0)
    arrays = {"bias": coarse((9, 1), seed=1), "mask": rng.random((2, 1, 304)) < 0.7}
    arrays["lengths"] = np.array([304, 0, 100, 101, 7, 304, 304, 304, 304], np.uint16)
    given = {key: da.from_array(a, 5) if lazy else a for key, a in arrays.items()}
    y = getattr(cs, name)(da.from_array(x, chunks), temperature=2, causal=True, **given)
    assert_masked_right(name, computed(y), [x], temperature=2, causal=True, **arrays)


@each_chunking
@pytest.mark.parametrize("name", FORWARD)
def test_a_cap_a_sink_and_a_window(name, chunks):
    x, options = logits(SHAPE), {"softcap": 5.0, "causal": "lengths", "window": 120}
    options |= {"lengths": np.array([[304], [150]]), "mask": x < 5, "temperature": 0.7}
    for sink in 1.5, logits((2, 9, 1), seed=1):
        y = getattr(cs, name)(da.from_array(x, chunks), sink=sink, **options)
        assert_within(computed(y), *exact_attention(name, x, None, sink=sink, **options))


@each_chunking
def test_a_divergence(chunks):
    p, q = pairs_for(SHAPE)
    p[0, 0, :103], q[0, 1, 200:] = -np.inf, -np.inf
    found = cs.kl_divergence(*(da.from_array(each, chunks) for each in (p, q)), temperature=0.7)
    assert_within(computed(found), *exact_divergence(p, q, temperature=0.7)[None])


@pytest.mark.parametrize(
    "bias",
    [da.full((4, 8), -1e9, chunks=4), [-1e4] * 8, -1e4, np.full(8, 1e5 + 0.1)],
    ids=["lazy float64", "list", "number", "float64"],
)
def test_every_task_computes_in_the_results_type(bias):
    x = logits((4, 8))
    y = computed(cs.softmax(da.from_array(x, (4, (7, 1))), bias=bias))
    eager = cs.softmax(x, bias=bias.compute() if isinstance(bias, da.Array) else bias)
    assert y.dtype == eager.dtype
    np.testing.assert_allclose(y, eager, rtol=1e-5)


@each_chunking
def test_groups(chunks):
    x, options = coarse(SHAPE), {"groups": 4, "causal": True, "bias": coarse(304, seed=1)}
    y = cs.log_softmax(lazy := da.from_array(x, chunks), **options)
    assert y.chunks == lazy.chunks
    assert_masked_right("log_softmax", computed(y), [x], **options)


@each_function
@pytest.mark.parametrize(
    ("axis", "dtype"), [(0, np.float64), ((0, 1), BFLOAT16), (None, np.int8)], ids=str
)
def test_other_axes_and_dtypes(name, axis, dtype):
    x = logits(SHAPE, dtype)
    y = getattr(cs, name)(da.from_array(x, SPLIT_ROWS), axis)
    eager = getattr(cs, name)(x, axis)
    assert (y.shape, y.dtype) == (eager.shape, eager.dtype)
    assert_right(name, computed(y), [x], axis)


@pytest.mark.parametrize("name", [*FORWARD, *BACKWARD, "entropy", "entropy_backward"])
@each_chunking
@pytest.mark.parametrize("lazy", [False, True], ids=["NumPy operands", "Dask operands"])
def test_a_temperature_for_each_row_and_a_wider_result(name, chunks, lazy):
    temperature = temperatures_for(SHAPE)[..., 0] * np.float32(0.7)
    *others, lead = inputs = inputs_for(name, logits(SHAPE, BFLOAT16), temperature=temperature)
    *others, given = (da.from_array(a, 5) if lazy else a for a in (*others, temperature))
    y = getattr(cs, name)(*others, da.from_array(lead, chunks), temperature=given, dtype="float32")
    assert y.dtype == np.float32
    assert_right(name, computed(y), inputs, temperature=temperature)


@each_function
@each_chunking
def test_a_result_of_another_width_is_computed_in_the_wider_type(name, chunks):
    for given, wanted in (np.float32, np.float64), (np.float64, np.float16):
        x = logits(SHAPE, given)
        y = computed(getattr(cs, name)(da.from_array(x, chunks), dtype=wanted))
        assert y.dtype == wanted
        assert_right(name, y, [x])


def test_bad_temperatures_are_refused():
    x = da.zeros((2, 6), chunks=3)
    with pytest.raises(ValueError, match=r"temperature holds 0\.0"):
        cs.softmax(x, temperature=[1, 0])
    with pytest.raises(ValueError, match=r"temperature holds -1\.0"):
        cs.softmax(x, temperature=-da.ones(2)).compute()


def test_a_winner_in_another_chunk_keeps_its_tiny_value():
    y = cs.log_softmax(da.from_array(np.array([0, -25], np.float32), 1))
    np.testing.assert_allclose(computed(y), [-1.3887944e-11, -25], rtol=1e-5)
    assert cs.logsumexp(da.ones((4, 4), chunks=2), keepdims=True).shape == (4, 1)


def test_nothing_runs_early_and_rows_are_not_gathered():
    sizes = []

    def note_size(key, result, *_):
        sizes.append(np.size(result))

    with dask.callbacks.Callback(posttask=note_size):
        y = cs.softmax(da.zeros((3, 8000), chunks=(3, 1000)))
        assert not sizes
        assert y.max().compute() == 1 / 8000
    assert max(sizes) == 3000


def test_activations():
    x = np.arange(-6, 6).reshape(3, 4)
    lazy = da.from_array(x, 2)
    assert np.array_equal(computed(cs.activate(lazy, "ReLU")), np.maximum(x, 0))
    assert cs.activate(lazy[lazy > 3], "relu").compute().tolist() == [4, 5]


def test_the_other_elementwise_functions():
    x, up, dy = (logits((5, 8), seed=seed) for seed in range(3))
    target, bias = (up > 0).astype(np.float32), logits(8, seed=3)
    snake = cs.activation(lambda x, a=0.4: x + np.sin(a * x) ** 2 / a)
    clamp, lazy_bias = cs.activation("hardtan", low=0.1), da.from_array(bias, 5)
    for function in [
        lambda x, b: cs.activate(x, snake, bias=b),
        lambda x, b: cs.activate(x, "relu", bias=0.5),
        lambda x, b: cs.activate_backward(dy, snake, x=x, bias=bias),
        lambda x, b: cs.activate_backward(dy, clamp, y=clamp(x)),
        lambda x, b: cs.activate_gated(x[:, ::2], x[:, 1::2], "gelu"),
        lambda x, b: cs.activate_gated_backward(dy, x, up, snake),
        lambda x, b: cs.sigmoid_cross_entropy(x, target, pos_weight=abs(b)),
        lambda x, b: cs.sigmoid_cross_entropy(x, x > 1, reduction="none"),
        lambda x, b: cs.sigmoid_cross_entropy_backward(b[0], x, target, reduction="sum"),
        lambda x, b: cs.sigmoid_cross_entropy_with_grad(x, target, weight=[2] * 8, dloss=3),
    ]:
        results = function(da.from_array(x, (2, 3)), lazy_bias), function(x, bias)
        for lazy, expected in zip(*(r if type(r) is tuple else [r] for r in results), strict=True):
            sent = cloudpickle.loads(cloudpickle.dumps(lazy))
            assert (lazy.dtype, lazy.shape) == (expected.dtype, expected.shape)
            np.testing.assert_allclose(sent.compute(), expected, rtol=1e-6, strict=True)

    kept = da.from_array(x, 2)[da.from_array(x, 2) > 0]
    expected = cs.sigmoid_cross_entropy(x[x > 0], x[x > 0] > 3, reduction="sum")
    total = cs.sigmoid_cross_entropy(kept, kept > 3, reduction="sum")
    np.testing.assert_allclose(total.compute(), expected, rtol=1e-6)
    with pytest.raises(ValueError, match="a mean needs the size of logits"):
        cs.sigmoid_cross_entropy(kept, kept > 3)


def test_bad_arguments_are_refused_at_once():
    x = da.ones((4, 6), chunks=2)
    for call, error, message in [
        (lambda: cs.softmax(x, mask=da.ones(5, dtype=bool)), ValueError, "mask has shape"),
        (lambda: cs.softmax(x, lengths=[7]), ValueError, "lengths holds 7"),
        (lambda: cs.softmax(x, groups=4), ValueError, "groups=4"),
        (lambda: cs.softmax(x, temperature=0), ValueError, "temperature"),
        (lambda: cs.softmax(x, out=x), TypeError, "cannot go to out"),
        (lambda: cs.softmax(x[x > 0]), ValueError, "compute_chunk_sizes"),
        (lambda: cs.activate(x.astype(complex), "relu"), TypeError, "complex128"),
        (lambda: cs.normalize(x), TypeError, r"pass x.compute\(\)"),
        (cs.softmax(x, lengths=da.full(4, 7)).compute, ValueError, "lengths holds 7"),
    ]:
        with pytest.raises(error, match=message):
            call()


def _choose_device(dask_worker):
    os.environ["CLSOFTMAX_DEVICE"] = ["0", "numpy"][dask_worker.name]


def _kernels_built(dask_worker):
    return dask_worker.name, len(adapter_of(cs.get_device(0)).own_queue().context.kernels)


def test_two_worker_processes_each_use_their_own_device():
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        client.run(_choose_device)
        x, lengths = logits((18, 1216)), np.arange(18) * 70
        lazy = da.from_array(x, (9, 304))
        for name in FORWARD:
            y = getattr(cs, name)(lazy, lengths=lengths)
            assert_masked_right(name, computed(y), [x], lengths=lengths)
        assert np.array_equal(computed(cs.activate(lazy, "relu")), np.maximum(x, 0))
        (_, on_device), (_, on_numpy) = sorted(client.run(_kernels_built).values())
    assert on_numpy == 0
    stages = 2 * len(FORWARD) + 1  # Each gathers and finishes, and then there is relu.
    assert 0 < on_device <= stages, f"on {DEVICES[0]}, a kernel is built once and not for each task"


@each_chunking
def test_a_padded_cache(chunks):
    x, lengths = coarse(SHAPE), np.array([[104], [5]])
    lazy = da.from_array(x, chunks)
    for given in lengths, da.from_array(lengths, 1):
        y = cs.softmax(lazy, causal="lengths", lengths=given)
        assert_masked_right("softmax", computed(y), [x], causal="lengths", lengths=lengths)
        with pytest.raises(ValueError, match="ambiguous"):
            cs.softmax(lazy, causal=True, lengths=given)
    with pytest.raises(TypeError, match="keepdims must be"):
        cs.logsumexp(lazy, keepdims="no")


@each_function
@pytest.mark.parametrize("columns", [-1, 4])
def test_rows_of_unknown_number(name, columns):
    x, wanted = coarse((9, 6)), np.array([1, 0, 1, 0, 0, 0, 1, 1, 1], bool)
    lazy = da.from_array(x, (3, columns))[da.from_array(wanted, 3)]
    options = {"bias": x[0], "lengths": 5} | ({"groups": 2} if "softmax" in name else {})
    y = getattr(cs, name)(lazy, mask=lazy > -1, **options).compute()
    assert_masked_right(name, y, [x[wanted]], mask=x[wanted] > -1, **options)
    y = getattr(cs, name)(lazy, lengths=(lazy > 0).sum(1)).compute()
    assert_masked_right(name, y, [x[wanted]], lengths=(x[wanted] > 0).sum(1))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        getattr(cs, name)(da.zeros((9, 2, 3), chunks=3)[da.from_array(wanted, 3)], lengths=[1, 2])
    for needs_the_number in {"axis": 0}, {"causal": True}, {"bias": x[wanted]}:
        with pytest.raises(ValueError, match="compute_chunk_sizes"):
            getattr(cs, name)(lazy, **needs_the_number)


def test_query_planning():
    script = """
        import dask.array as da, numpy as np, clsoftmax as cs
        for columns in 4, 2:
            x = da.from_array(np.log(np.full((2, 4), 0.25)) + [[1], [2]], (1, columns))
            print(cs.logsumexp(x).compute().round(9), end=" ")
            print(cs.softmax(x, lengths=da.from_array(np.array([4, 4]), 1)).compute().max())
    """
    done = python(script, DASK_ARRAY__QUERY_PLANNING="True")
    assert done.stdout == "[1. 2.] 0.25\n" * 2


@on_cpu_drivers(cpu=[])
@each_chunking
def test_coefficients_and_signs(device, chunks):
    x, b = logits(SHAPE), coefficients_for(SHAPE[-1])
    lazy = cs.logsumexp(da.from_array(x, chunks), b=b, sink=1.0, return_sign=True, device=device)
    assert_signed_sum_right(*map(computed, lazy), x, b, sink=1.0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_chunks_whose_sums_are_beyond_the_range(dtype):
    x, b = beyond_the_range(203, dtype)
    lazy = cs.logsumexp(da.from_array(x, (8, 50)), b=b, return_sign=True, device="numpy")
    assert_signed_sum_right(*map(computed, lazy), x, b)
