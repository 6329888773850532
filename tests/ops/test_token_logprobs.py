"""Tokens' log-probabilities, with their rows' entropy, and their gradient."""

import numpy as np
import pytest
from checks import some_mask
from engines import COMPILING, Engine, poisoned
from logprobs_reference import check_logprobs, check_logprobs_backward, exact_logprobs, tokens_for
from reference import BFLOAT16, FLOATS, assert_within, logits, temperatures_for, with_special_rows
from thinning import cpu_kernels_only, on_cpu_drivers

import clsoftmax as cs

SHAPE = (37, 203)


@on_cpu_drivers("walk", cpu=["many interleaved", "kept"], gpu=["slabs"])
def test_each_walk(walk):
    x = with_special_rows(walk.shape, 1, np.float32)
    check_logprobs(walk.engine, x, tokens_for(x.shape, 1, 5), 1, temperature=0.7)


@on_cpu_drivers("walk", cpu=["many interleaved", "kept streaming"], gpu=["ragged", "exchange"])
def test_the_gradient_on_each_walk(walk):
    x, with_entropy = with_special_rows(walk.shape, 1, np.float32), "kept" not in walk.name
    check_logprobs_backward(walk.engine, x, tokens_for(x.shape, 1, 5), 1, with_entropy)


@on_cpu_drivers("dtype", cpu=["float64"], gpu=["bfloat16"])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_cap_a_mask_and_temperatures(engine, dtype):
    x, options = with_special_rows(SHAPE, 1, dtype), {"temperature": temperatures_for(SHAPE)}
    options |= {"mask": some_mask(SHAPE), "logit_softcap": 5.0}
    options["mask"][9] = False
    for k in None, 1, 300:
        check_logprobs(engine, x, tokens_for(SHAPE, k=k, dtype=np.int32), **options)
        check_logprobs_backward(engine, x, tokens_for(SHAPE, k=k, dtype=np.int32), **options)


@cpu_kernels_only
def test_a_confident_token_keeps_its_tiny_logprob_and_gradient(engine):
    x, tokens = logits(SHAPE, scale=1), np.full(37, 5)
    x[:, 5] += np.linspace(10, 75, 37, dtype=np.float32)
    assert check_logprobs(engine, x, tokens, return_entropy=False).all()
    assert check_logprobs_backward(engine, x, tokens, with_entropy=False).all()


def test_so_does_a_capped_one_on_the_host(device):
    x, tokens = logits(SHAPE, scale=1), np.full((37, 1), 5)
    x[:, 5] += np.linspace(10, 75, 37, dtype=np.float32)
    found = cs.token_logprobs(x, tokens, logit_softcap=60, device=device)
    expected = exact_logprobs(x, tokens, logit_softcap=60)[0][0]
    np.testing.assert_allclose(found, expected.astype(float), rtol=1e-4)


@cpu_kernels_only
@pytest.mark.parametrize("placed", [False, True], ids=["host", "device"])
def test_the_gradient_in_place_and_added(engine, placed):
    x, tokens, pulls = logits(SHAPE), tokens_for(SHAPE, k=7), logits((37, 7), seed=1)
    gradient, allowed = exact_logprobs(x, tokens, -1, pulls)[2]
    own, out = (cs.to_device(a, engine.device) if placed else a.copy() for a in (x, x * 0 + 1))
    cs.token_logprobs_backward(pulls, own, tokens, accumulate=True, out=out, device=engine.device)
    assert_within(cs.to_numpy(out), gradient + 1, allowed + 1)
    assert cs.token_logprobs_backward(pulls, own, tokens, out=own, device=engine.device) is own
    assert_within(cs.to_numpy(own), gradient, allowed)


@pytest.mark.parametrize("device", COMPILING, ids=str)
def test_a_bad_token_on_a_device_spoils_only_its_own_row(device):
    x, tokens = logits(SHAPE), tokens_for(SHAPE, k=1)
    (logprobs, _), _, (gradient, allowed) = expected = exact_logprobs(x, tokens, -1, 1)
    tokens[5:8, 0] = 203, -1, 2**62
    logprobs[5:8] = gradient[5:8] = np.nan
    placed = [cs.to_device(each, device) for each in (np.ones((37, 1), "f"), x, tokens)]
    assert_within(cs.to_numpy(cs.token_logprobs(*placed[1:])), *expected[0])
    assert_within(cs.to_numpy(cs.token_logprobs_backward(*placed)), gradient, allowed)


def test_a_row_that_nothing_pulls_on_has_no_gradient(device):
    x, tokens = np.full(SHAPE, np.nan, np.float32), np.where(np.arange(37) % 2, -100, 3)
    arrays = [cs.to_device(a, device) for a in ((tokens == -100).astype("f"), x, tokens)]
    assert not cs.to_numpy(cs.token_logprobs_backward(*arrays, device=device)).any()


def test_a_huge_gradient_for_the_entropy_does_not_overflow(engine):
    x, tokens = logits(SHAPE), tokens_for(SHAPE, 1, 4)
    x[:, 5], x[:, 6] = -np.inf, -500
    dlogprobs, dentropy = np.ones(tokens.shape, np.float32), np.full((37, 1), 1e38, np.float32)
    out = poisoned(SHAPE, np.float32)
    engine.run_with(cs.token_logprobs_backward, [dlogprobs, x, tokens], out, dentropy=dentropy)
    assert np.isfinite(out).all()
    assert_within(out, *exact_logprobs(x, tokens, -1, dlogprobs, dentropy=dentropy)[2])


def test_they_are_the_other_functions_values():
    x, tokens = logits((4, 9, 3), np.float64), tokens_for((4, 9, 3), 1)
    logprobs, entropy = cs.token_logprobs(x, tokens, 1, return_entropy=True)
    np.testing.assert_allclose(logprobs, -cs.cross_entropy(x, tokens, 1, reduction="none"))
    np.testing.assert_array_equal(entropy, cs.entropy(x, 1))
    dx = cs.token_logprobs_backward(0 * entropy, x, tokens, 1, dentropy=0.5)
    np.testing.assert_allclose(dx, cs.entropy_backward(0 * entropy + 0.5, x, 1))


def test_shapes_and_types():
    x = logits(SHAPE, BFLOAT16)
    assert cs.token_logprobs(x, [0] * 37).dtype == np.float32
    assert cs.token_logprobs(x, [[]] * 37).shape == (37, 0)
    assert cs.token_logprobs(x[0], 3).shape == ()
    assert cs.token_logprobs(x[:2, :0], [-100] * 2).tolist() == [0, 0]
    assert cs.token_logprobs(x[0], [7, 3], ignore_index=7)[0] == 0
    wide = cs.token_logprobs(x, [0] * 37, return_entropy=True, dtype="float64")
    assert_within(wide[0], *exact_logprobs(x, np.zeros((37, 1), int))[0])
    assert [each.dtype for each in wide] == [np.float64] * 2
    assert cs.token_logprobs_backward(np.ones(37, "f"), x, [0] * 37).dtype == BFLOAT16
    check_logprobs_backward(Engine(cs.get_device("numpy")), x, tokens_for(SHAPE, 0, 4), 0)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"tokens": [0, 3]}, ValueError, r"tokens\[1\] is the label 3"),
        ({"tokens": [0, -1]}, ValueError, "label -1"),
        ({"tokens": [0.0, 1.0]}, TypeError, "tokens has dtype float64"),
        ({"tokens": [0]}, ValueError, r"must have shape \(2,\), or"),
        ({"dlogprobs": [[1.0], [1.0]]}, ValueError, "dlogprobs has shape"),
        ({"axis": None}, ValueError, "exactly one axis"),
        ({"logit_softcap": 0}, ValueError, "logit_softcap must be"),
        ({"dentropy": [1.0] * 3}, ValueError, "dentropy has shape"),
        ({"temperature": [1.0, 0.0]}, ValueError, "temperature holds 0"),
    ],
)
def test_bad_arguments_are_named_and_nothing_is_written(changes, error, message):
    x = np.ones((2, 3))
    given = {"dlogprobs": [1.0, 1.0], "logits": x, "tokens": [0, 1], "out": x}
    with pytest.raises(error, match=message):
        cs.token_logprobs_backward(**given | changes)
    assert (x == 1).all()
