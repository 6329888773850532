import tracemalloc

import numpy as np
import pytest
from engines import poisoned
from reference import BFLOAT16, logits
from thinning import on_cpu_drivers
from token_reference import check_penalties

import clsoftmax as cs

PENALTIES = {"repetition": 1.25, "frequency": 0.5, "presence": -0.25}


def histories(rows, count, length, dtype=np.int64):
    return np.random.default_rng(0).integers(-3, length, (rows, count)).astype(dtype)


@pytest.mark.parametrize(("length", "count"), [(1, 1), (10, 0), (10, 500), (70_001, 3000)])
def test_apart_and_in_place(engine, length, count):
    x, tokens = logits((3, length)), histories(3, count, length)
    x[0, ::5], x[1, ::7] = -np.inf, np.nan
    expected = check_penalties(engine, x, tokens, **PENALTIES)
    placed = cs.to_device(x, engine.device)
    assert cs.penalize(placed, tokens, **PENALTIES, out=placed, device=engine.device) is placed
    np.testing.assert_array_equal(cs.to_numpy(placed), expected)


@pytest.mark.parametrize(
    "dtype", [np.float16, BFLOAT16, np.float64], ids=lambda t: np.dtype(t).name
)
@on_cpu_drivers("dtype", cpu=["bfloat16"], gpu=["float16", "float64"])
def test_one_history_for_rows_with_penalties_and_gaps_of_their_own(engine, dtype):
    x, own = logits((3, 600), dtype)[:, ::2], np.float32([1, 0.5, 2])
    tokens = histories(1, 200, 300, np.int32)[0, ::-1]
    check_penalties(engine, x, tokens, repetition=own, frequency=own - 1, presence=own)


def test_a_long_history_that_many_rows_share_takes_little_memory():
    x, tokens = np.zeros((20_000, 16), np.float32), np.arange(1000) % 8
    tracemalloc.start()
    result = cs.penalize(x, tokens, frequency=1, device="numpy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result == [-125] * 8 + [0] * 8).all()
    assert peak < 100e6


def test_a_token_past_the_end(engine):
    x, tokens = logits((3, 70_001)), np.array([[1, 2], [70_001, 2], [2**40, -1]])
    with pytest.raises(ValueError, match="tokens holds 1099511627776, but must be under 70001"):
        cs.penalize(cs.to_device(x, engine.device), tokens, device=engine.device)
    if engine.device.backend != "numpy":
        result = engine.run_with(cs.penalize, [x, tokens], poisoned(x.shape, x.dtype))
        assert np.isnan(result).mean(1).tolist() == [0, 1, 1]


@pytest.mark.extra
def test_hugging_faces_repetition_penalty_is_the_same(engine):
    import torch
    from transformers import RepetitionPenaltyLogitsProcessor

    x, tokens = logits((3, 1000)), abs(histories(3, 400, 1000))
    theirs = RepetitionPenaltyLogitsProcessor(1.3)(torch.tensor(tokens), torch.tensor(x))
    np.testing.assert_allclose(check_penalties(engine, x, tokens, 1.3), theirs, rtol=1e-6)
