"""The soft cap, the sink and the sliding window of attention, and the loss's cap."""

import numpy as np
import pytest
from attention_reference import check_attention
from cap_reference import exact_cap
from checks import labels_for, some_lengths
from engines import COMPILING, SMALL_GPU, Engine, poisoned
from loss_reference import exact_loss
from reference import BACKWARD, BFLOAT16, FORWARD, assert_within, logits, with_special_rows
from thinning import on_cpu_drivers
from walks import EXCHANGING

import clsoftmax as cs

SHAPE = (37, 203)


@on_cpu_drivers(
    "walk",
    cpu=[
        "short",
        "many interleaved",
        "few vectors streaming",
        "kept streaming",
        "long across",
        "bands",
    ],
    gpu=["slabs", "packs across", "ragged", "exchange", "sweeps across"],
)
def test_a_window_on_each_walk(walk):
    x = np.moveaxis(logits(walk.shape), 1, -1)
    for window in x.shape[-1] // 3, 1:
        check_attention(walk.engine, "softmax", x, causal=True, window=window, sink=-1.0)


@on_cpu_drivers(
    "name dtype",
    cpu=[
        "softmax bfloat16",
        "log_softmax float64",
        "logsumexp float32",
        "softmax_backward float32",
    ],
    gpu=["softmax bfloat16", "log_softmax_backward float32", "logsumexp_backward float32"],
)
@pytest.mark.parametrize("dtype", [np.float32, BFLOAT16, np.float64])
@pytest.mark.parametrize("name", FORWARD + BACKWARD)
def test_all_together(engine, name, dtype):
    sinks = logits((37, 1), dtype, scale=10, seed=4)
    sinks[2:5, 0] = -np.inf, 200, -200
    options = {
        "softcap": 5.0,
        "sink": sinks,
        "bias": logits(203, dtype, seed=5),
        "temperature": 0.7,
    }
    masks = {"causal": "lengths", "lengths": some_lengths(37, 203), "window": 50}
    check_attention(engine, name, logits(SHAPE, dtype), **options, **masks)


@on_cpu_drivers("cap", cpu=["50.0", "10000.0"], gpu=["0.01", "50.0"])
@pytest.mark.parametrize("cap", [0.01, 50.0, 1e4])
def test_a_cap_of_any_size_leaves_infinities_as_they_are(engine, cap):
    x = with_special_rows(SHAPE, 1, np.float32)
    x[8:] *= np.geomspace(1e-6, 1e6, 29, dtype="f")[:, None]
    for rows in np.array_split(np.arange(37), 6):  # The bound depends on the largest logit.
        check_attention(engine, "log_softmax", x[rows], softcap=cap)


def test_a_long_row_with_a_short_window_stays_in_registers(opencl_device, ran):
    with Engine(opencl_device, "gpu", SMALL_GPU | {"compute_units": 4}).disguised() as engine:
        x = logits((9, 40001))
        check_attention(
            engine, "log_softmax", x, causal="end", lengths=np.arange(39950, 39995, 5), window=100
        )
    assert [launch.strategy for launch in ran()] == ["registers"]


def test_a_window_is_hugging_faces():
    y = cs.softmax(np.zeros((3, 5)), causal=True, window=2)
    assert (2 * y).tolist() == [[0, 1, 1, 0, 0], [0, 0, 1, 1, 0], [0, 0, 0, 1, 1]]
    x = logits(SHAPE)
    assert (cs.softmax(x, causal=True, window=2**70) == cs.softmax(x, causal=True)).all()
    np.testing.assert_allclose(cs.entropy(0 * x, causal=True, window=7), np.log(7), rtol=1e-6)
    in_groups = cs.softmax(np.zeros((1, 6)), groups=2, causal=True, window=4)
    np.testing.assert_allclose(in_groups, [[0, 0, 1, 1 / 3, 1 / 3, 1 / 3]])


def test_a_sink_takes_all_of_a_row_with_nothing_left(device):
    x = np.full(SHAPE, -np.inf, np.float32)
    assert not cs.softmax(x, sink=-1e30, device=device).any()
    assert (cs.logsumexp(x, sink=2.5, device=device) == 2.5).all()


def test_a_bad_sink_on_a_device_spoils_only_its_own_row(opencl_device):
    sinks = np.float32([np.nan, np.inf] + [0] * 35)
    x, sinks = (cs.to_device(each, opencl_device) for each in (np.zeros(SHAPE, "f"), sinks))
    y = cs.to_numpy(cs.softmax(x, sink=sinks))
    assert np.isnan(y[:2]).all()
    np.testing.assert_allclose(y[2:], 1 / 204, rtol=1e-6)


def check_capped_loss(engine, shape, dtype, smoothing):
    x, labels, losses = logits(shape, dtype, scale=10), labels_for(shape), []
    options = {"label_smoothing": smoothing, "temperature": 0.5, "reduction": "none"}
    x[5, 100:] = -np.inf

    def fused(x, labels, out, **others):
        loss, gradient = cs.cross_entropy_with_grad(x, labels, out=out, **others)
        losses.append(cs.to_numpy(loss))
        return gradient

    out = engine.run_with(fused, [x, labels], poisoned(shape, dtype), logit_softcap=9, **options)
    z, slopes, rounding = exact_cap(x, 9, x.dtype)
    (loss, allowed), (gradient, slack) = exact_loss(z.astype(float), labels, **options)
    assert_within(losses[0], loss, allowed + 4 * rounding)
    assert_within(out, gradient * slopes, slack * slopes * (1 + rounding / 4))


@on_cpu_drivers("dtype smoothing", cpu=["float32 0.1"], gpu=["bfloat16 0.0"])
@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize("dtype", [np.float32, BFLOAT16])
def test_a_capped_loss(engine, dtype, smoothing):
    check_capped_loss(engine, SHAPE, dtype, smoothing)


@pytest.mark.parametrize("device", COMPILING, ids=str)
def test_an_exchange_caps_16_bit_logits_once(device, ran):
    shape = 9, 40001
    with Engine(device, "gpu", EXCHANGING).disguised() as engine:
        check_capped_loss(engine, shape, BFLOAT16, 0.0)
        x, lengths = with_special_rows(shape, 1, np.float16), np.arange(9) * 5000
        masks = {"causal": "lengths", "lengths": np.roll(lengths, -4), "window": 30000}
        check_attention(engine, "softmax", x, softcap=5.0, temperature=0.7, **masks)
    assert {launch.strategy for launch in ran()} == {"exchange"}


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"window": 2}, ValueError, "needs causal"),
        ({"window": 0, "causal": True}, ValueError, "at least 1"),
        ({"window": 2.0, "causal": True}, TypeError, "window must be an int"),
        *[({"softcap": cap}, ValueError, "softcap must be") for cap in (0, -1, np.inf, np.nan)],
        ({"softcap": "5"}, TypeError, "softcap must be"),
        ({"sink": np.inf}, ValueError, "sink must be"),
        ({"sink": [0, np.nan]}, ValueError, "sink holds nan"),
        ({"sink": [0, 1, 2]}, ValueError, "sink has shape"),
    ],
)
def test_bad_options_are_named(options, error, message):
    with pytest.raises(error, match=message):
        cs.softmax(np.ones((2, 3)), **options)


def test_a_caps_gradient_needs_the_logits():
    with pytest.raises(TypeError, match="softcap needs x="):
        cs.softmax_backward([1.0], [1.0], softcap=5)
