"""AMD's compiler builds the kernels for a CDNA and an RDNA card, and spills nothing to memory."""

import pytest
from budgets import CENTRAL, SHAPES, assert_within_budget, name_of, sampled, spread_over
from cards import MI210, RX_7900_XTX
from compilers import amdgcn

CARDS = MI210, RX_7900_XTX
CALLS = [*spread_over(CARDS, CENTRAL), *sampled(CARDS)]
CALLS += [(MI210, "softmax", shape, "float64") for shape in SHAPES]


@pytest.mark.parametrize(("card", "operation", "shape", "dtype"), CALLS, ids=name_of)
def test_nothing_spills(card, operation, shape, dtype):
    assert_within_budget(amdgcn, card, operation, shape, dtype)


@pytest.mark.parametrize(("length", "barriers"), [(128, 0), (512, 0), (4096, 1)])
def test_a_row_in_registers_passes_few_barriers(length, barriers):
    (needs,) = assert_within_budget(amdgcn, MI210, "softmax", (300, length), "float32")
    assert needs.barriers == barriers


def test_a_spill_is_seen():
    def cramped(card, source):
        return amdgcn(
            card, source.replace("__kernel", "__kernel __attribute__((amdgpu_num_vgpr(16)))")
        )

    with pytest.raises(AssertionError, match="strategy='registers'"):
        assert_within_budget(cramped, RX_7900_XTX, "softmax", (300, 8192), "float32")
