"""Intel's compiler builds the kernels for two integrated GPUs and an Arc, and spills nothing."""

import pytest
from budgets import CENTRAL, assert_within_budget, name_of, sampled, spread_over
from cards import ARC_A770, IRIS_XE, UHD_620
from compilers import ocloc

CALLS = [*spread_over([UHD_620, IRIS_XE, ARC_A770], CENTRAL), *sampled([IRIS_XE])]


@pytest.mark.parametrize(("card", "operation", "shape", "dtype"), CALLS, ids=name_of)
def test_nothing_spills(card, operation, shape, dtype):
    assert_within_budget(ocloc, card, operation, shape, dtype)


def test_a_spill_is_seen():
    def too_wide(card, source):
        asking = "__kernel __attribute__((intel_reqd_sub_group_size(32)))"
        return ocloc(card, source.replace("__kernel", asking))

    with pytest.raises(AssertionError, match="strategy='registers'"):
        assert_within_budget(too_wide, IRIS_XE, "softmax", (300, 16384), "float32")
