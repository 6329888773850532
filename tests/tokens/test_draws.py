"""Draws follow the exact law, and depend on their seed and step alone."""

import numpy as np
import pytest
from engines import OPENCL
from reference import logits, widen
from thinning import cpu_kernels_only
from token_reference import every_kind, kept_by, rows_of, run_sample, with_every_filter

import clsoftmax as cs
from clsoftmax._ops.tokens.races import noise

DRAWS = 4000
WORD = 2**64
GAMMA = 0x9E3779B97F4A7C15


def draws(engine, row, count, filters=(1, 0, 1, 0), seed=1, step=0):
    """From one row that is repeated without being copied."""
    _, options = with_every_filter(row[None], [filters])
    whole = cs.to_device(row, engine.device)
    x = engine.laid_out(whole, np.broadcast_to(row, (count, len(row))))
    named = {"seed": seed, "step": step, "logprob": "filtered", "device": engine.device}
    return cs.to_numpy(cs.sample(x, **options, **named)[0])


def assert_follow(counts, probabilities):
    """Pearson's test, by Wilson and Hilferty's cube root, at 4 deviations on either side."""
    expected = np.float64(probabilities * counts.sum())
    assert expected.min() > 5
    freedom = len(counts) - 1
    ratio, variance = ((counts - expected) ** 2 / expected).sum() / freedom, 2 / (9 * freedom)
    assert abs(np.cbrt(ratio) - (1 - variance)) < 4 * np.sqrt(variance)


def assert_lawful(tokens, row, **filters):
    """Tokens are pooled with their neighbours in rank, and then with those in the row."""
    kept = kept_by(row, **filters)
    counts = np.bincount(tokens, minlength=len(row))
    assert counts[kept].sum() == len(tokens)
    weights = np.exp((widen(row) - row.max()) / filters.get("temperature", 1))
    for order in kept, np.sort(kept):
        p = np.float64(weights[order] / weights[order].sum())
        pools = np.unique(((np.cumsum(p) - p) * 40).astype(int), return_inverse=True)[1]
        pools = np.minimum(pools, pools.max() - 1)  # The last may hold next to nothing.
        expected, found = np.bincount(pools, p), np.bincount(pools, counts[order])
        large = expected * len(tokens) > 5
        assert_follow(found[large], expected[large] / expected[large].sum())


@pytest.mark.parametrize("kind", ["peaked", "flat", "equal"])
@pytest.mark.parametrize(
    "filters",
    [
        (1, 0, 1, 0),
        (1.5, 0, 0.9, 0),
        (2, 0, 0.25, 0),
        (3, 0, 0.2, 0),
        (2, 40, 0.9, 0),
        (2, 0, 1, 0.02),
    ],
    ids=str,
)
def test_the_law(engine, kind, filters):
    row = rows_of(kind, (1100,))
    named = dict(zip(["temperature", "top_k", "top_p", "min_p"], filters, strict=True))
    assert_lawful(draws(engine, row, DRAWS, filters), row, **named)


@cpu_kernels_only
def test_a_far_tail_is_drawn_at_its_rate(engine):
    """Each of its tokens is under 2^-24, which a uniform number of 24 bits could not resolve."""
    if engine.device.backend == "numpy":
        pytest.skip("it takes a billion weights; the next test has single tokens")
    row = np.full(200_000, np.log(5e-8), np.float32)
    row[77] = 0
    tail = draws(engine, row, 10_000) != 77
    assert abs(tail.sum() - 99) < 4 * np.sqrt(99)


def unmixed(z):
    for shift, factor in (31, 0x94D049BB133111EB), (27, 0xBF58476D1CE4E5B9), (30, 1):
        z = (z ^ z >> shift ^ z >> 2 * shift) * pow(factor, -1, WORD) % WORD
    return z


def seed_for(bits, race, entrant):
    """The seed with which, at step 0, this entrant of this race gets these random bits."""
    for number in entrant, race, 0, 0:
        bits = (unmixed(bits) - (number + 1) * GAMMA) % WORD
    return (unmixed(bits) * pow(GAMMA, -1, WORD) - 1) % WORD


def test_the_generator_is_splitmix64():
    assert noise(0, [0, 1]).tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@pytest.mark.parametrize(("filters", "race"), [((1, 0, 1, 0), 2), ((1, 3, 1, 0), 0)])
def test_the_generator_at_its_least_and_greatest(engine, filters, race):
    def drawn(row, bits, entrant, race=race):
        return draws(engine, np.float32(row), 1, filters, seed_for(bits, race, entrant)).item()

    row = [-np.inf, 0, 0, -np.inf]
    assert [drawn(row, 0, entrant) for entrant in (1, 2)] == [1, 2]
    assert [drawn(row, WORD - 1, entrant) for entrant in (1, 2)] == [2, 1]
    assert {drawn(row, bits, entrant) for bits in (0, WORD - 1) for entrant in (0, 3)} <= {1, 2}
    assert drawn([0, -np.inf, -np.inf, -np.inf], WORD - 1, 0) == 0
    assert drawn(row, WORD - 1, 0, race=1) in (1, 2)
    # A token of 1e-13 wins where its uniform number is far under that, and loses where far over.
    assert [drawn([0, -30, -99, -99], int(u * WORD), 1) for u in (1e-16, 1e-10)] == [1, 0]


def test_every_device_draws_what_numpy_does(engine):
    filters = [(1, 0, 1, 0), (0.8, 0, 0.9, 0), (1, 50, 0.9, 0), (1, 0, 0.3, 0), (1, 0, 1, 0.05)]
    x, options = with_every_filter(every_kind(32_000, each=10), filters)
    on_numpy = cs.sample(x, **options, seed=5, step=9, device="numpy")
    assert (run_sample(engine, x, seed=5, step=9, **options)[0] == on_numpy).mean() >= 0.99


@pytest.mark.parametrize("length", [1000, 9001])
@cpu_kernels_only
def test_with_a_seed_for_each_row_the_batch_does_not_matter(engine, length):
    x = np.float32([np.zeros(length), *logits((39, length), scale=1)])
    seeds, steps = np.arange(5, 45), np.arange(40) % 3

    def drawn(rows):
        return run_sample(engine, x[rows], top_p=0.9, seed=seeds[rows], step=steps[rows])

    whole = drawn(np.arange(40))
    for rows in [0], [2, 1, 0], [*range(39, -1, -3)]:
        np.testing.assert_array_equal(drawn(rows), [each[rows] for each in whole])
    assert whole[0][0] == cs.sample(x[0], top_p=0.9, seed=5, step=0, device="numpy")


def test_seeds_steps_and_rows_all_give_fresh_noise():
    x, count = np.zeros(64), np.arange(DRAWS)
    rows = np.broadcast_to(x, (DRAWS, 64))
    each = np.zeros(DRAWS, int)
    ways = [{"seed": count, "step": 0}, {"seed": each, "step": count}, {"seed": 0, "step": 1}]
    for options in ways:
        tokens = cs.sample(rows, **options, device="numpy")
        assert_lawful(tokens, x)
        assert_follow(np.bincount(tokens[1:] // 16 * 4 + tokens[:-1] // 16), np.full(16, 1 / 16))


def test_rows_that_share_a_seed_differ_and_those_given_the_same_do_not():
    x = np.zeros((2, 3, 10_000))

    def drawn(seed):
        return cs.sample(x, seed=seed, step=0, device="numpy")

    assert len(np.unique(drawn(5))) == 6
    assert drawn([[5]]).tolist() == drawn(np.int8(5)).tolist() == drawn(5).tolist()
    assert drawn([[5], [5]]).tolist() == [drawn(5)[0].tolist()] * 2
    assert len(np.unique(drawn(np.broadcast_to(5, (2, 3))))) == 1
    assert (
        drawn(2**64 - 1).tolist() == drawn(-1).tolist() == drawn(np.uint64([[2**64 - 1]])).tolist()
    )


def test_a_list_of_seeds_may_use_all_64_bits():
    x, seeds = np.zeros((3, 10_000)), [2**63 + 5, 1, -2]
    alone = [cs.sample(x[0], seed=seed, step=0, device="numpy") for seed in seeds]
    assert cs.sample(x, seed=seeds, step=0, device="numpy").tolist() == alone


def test_no_seed_is_a_new_one_each_time():
    assert len({cs.sample(np.zeros(10_000), device="numpy") for _ in range(5)}) > 1


def test_no_seed_is_refused_while_a_graph_is_captured(monkeypatch):
    x = cs.to_device(np.zeros(4, np.float32), OPENCL[0])
    monkeypatch.setattr("clsoftmax._backends.base.Queue.captures", lambda _: True)
    with pytest.raises(ValueError, match="seed=None cannot be captured"):
        cs.sample(x)
