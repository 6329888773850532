"""The calls that are compiled for a card, and what their kernels may need."""

from itertools import product

import numpy as np
from calls import ON_TOKENS, OPERATIONS, kernels_of
from reference import BFLOAT16

from clsoftmax._kernels.plan.thresholds import RUNNING_GROUPS_PER_UNIT

SHAPES = [
    (300, 10),
    (300, 128),
    (300, 1001),
    (300, 4096),
    (2, 16384),
    (2, 50257),
    (1, 9_000_001),
    (30, 150, 9),
    (2, 19, 4096),
    (2, 4096, 256),
]
DTYPES = "float32", "bfloat16", "float16"
CENTRAL = "softmax", "causal", "masked", "loss"

_PAIRWISE_LEVELS = 32


def spread_over(cards, operations):
    """Each card gets every operation at every shape, and the cards share out the types."""
    for turn, card in enumerate(cards):
        for (i, operation), (j, shape) in product(enumerate(operations), enumerate(SHAPES)):
            if operation != "causal" or len(shape) == 2:
                yield card, operation, shape, DTYPES[(turn + i + j) % len(DTYPES)]


def sampled(cards):
    """Each other operation at a few shapes."""
    others = [name for name in OPERATIONS if name not in CENTRAL]
    yield from [*spread_over(cards, others)][::3]
    for (turn, card), (i, operation) in product(enumerate(cards), enumerate(ON_TOKENS)):
        yield card, operation, [(2, 50257), (300, 128)][(turn + i) % 2], DTYPES[i % 2]


def name_of(value):
    return getattr(value, "name", str(value))


def assert_within_budget(compiler, card, operation, shape, dtype):
    """Gives what each kernel needs."""
    kernels = kernels_of(
        card, operation, shape, BFLOAT16 if dtype == "bfloat16" else np.dtype(dtype)
    )
    needs = {variant: compiler(card, source) for variant, source in kernels.items()}
    assert needs
    for variant, (scratch, local_memory, _) in needs.items():
        assert scratch <= _indexed_bytes(variant, card), variant.geometry
        sharers = RUNNING_GROUPS_PER_UNIT if variant.geometry.strategy == "exchange" else 1
        assert local_memory * sharers <= card.local_mem_size, variant.geometry
    return [*needs.values()]


def _indexed_bytes(variant, card):
    """Those of the arrays that a kernel indexes at run time, which no compiler keeps in registers.

    Intel's rounds their size up to a power of two, and AMD's adds a word to align them.
    """
    operation, _, real, _ = variant.computation
    if not variant.geometry.strategy.startswith(("sweeps", "segments")):
        return 0
    levels = _PAIRWISE_LEVELS * operation.statistic_reals * real.itemsize * variant.geometry.depth
    return levels + 16 if card.name.startswith("gfx") else 1 << (levels - 1).bit_length()
