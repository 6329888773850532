import numpy as np
import pytest
from reference import BFLOAT16, logits
from thinning import cpu_kernels_only, on_cpu_drivers
from token_reference import check_top_k, every_kind, run_top_k

import clsoftmax as cs

FORMS = "logits", "log_softmax", "softmax", "renormalized"


def with_special_rows(x):
    special = np.array([x[0]] * 5)
    special[0, ::3], special[1, -1], special[2], special[3] = np.nan, np.inf, -np.inf, np.nan
    special[4, 0], special[4, -1] = np.inf, -np.nan
    return np.concatenate([x, special])


@pytest.mark.parametrize("length", [1, 8, 64, 256, 257, 1025, 5000, 50257])
def test_every_k_on_every_kind_of_row(engine, length):
    x = with_special_rows(every_kind(length))
    for turn, k in enumerate({min(k, length) for k in (1, 2, 8, 50, 300, 1024, 1025, 5000)}):
        for form in FORMS if k <= 8 else [FORMS[turn % 4]]:
            check_top_k(engine, x, k, form, temperature=0.7)


@pytest.mark.parametrize(
    "dtype", [np.float16, BFLOAT16, np.float64], ids=lambda t: np.dtype(t).name
)
@on_cpu_drivers("dtype", cpu=["bfloat16", "float64"], gpu=["float16"])
def test_other_types(engine, dtype):
    x = with_special_rows(every_kind(9000, dtype))
    for k, form in zip((5, 50, 2000, 9000), FORMS, strict=True):
        check_top_k(engine, x, k, form)


def test_a_sample_of_the_row_may_mislead(engine):
    x = logits((1, 8192))
    x[0, ::8] += 100
    check_top_k(engine, x, 2000)


def test_a_confident_row_keeps_its_digits(engine):
    values, _ = run_top_k(engine, np.float32([[0, 30, 0]]), 2)
    np.testing.assert_allclose(values, [[-2 * np.exp(-30), -30]], rtol=1e-5)


@cpu_kernels_only
def test_a_mask_a_temperature_for_each_row_and_a_wider_result(engine):
    x, mask = logits((3, 64), BFLOAT16), np.arange(64) % 2 < [[1], [0], [1]]
    x[0, 1], mask[2, 6:] = np.nan, False
    options = {"mask": mask, "temperature": np.float32([0.5, 1, 2]), "dtype": np.float32}
    for form in FORMS:
        check_top_k(engine, x, 8, form, **options)
    if engine.device.backend != "numpy":
        options["temperature"][0] = -1
        values, indices = run_top_k(engine, x, 8, **options)
        assert np.isnan(values).sum(1).tolist() == [8, 0, 0]
        assert len({*indices[0]} & {*range(64)}) == 8


@on_cpu_drivers(cpu=[])
def test_another_axis(engine):
    x = logits((3, 70, 5))
    values, indices = run_top_k(engine, x, 4, axis=1, values="logits")
    np.testing.assert_array_equal(indices, np.argsort(-x, 1)[:, :4])
    np.testing.assert_array_equal(values, -np.sort(-x, 1)[:, :4])


def test_new_results(engine):
    x = cs.to_device(np.float32([[1, 3, 2]]), engine.device)
    found = cs.top_k(x, 2, values="logits", device=engine.device)
    assert cs.to_numpy(found.values).tolist() == [[3, 2]]
    assert (cs.to_numpy(found.indices).tolist(), found.indices.dtype) == ([[1, 2]], np.int64)
    assert [each.shape for each in cs.top_k(x, 0, device=engine.device)] == [(1, 0)] * 2


def test_the_results_may_not_take_the_inputs_place(engine):
    x, indices = (cs.to_device(np.zeros(3, t), engine.device) for t in (np.float32, np.int64))
    with pytest.raises(ValueError, match=r"x and out\[0\] overlap"):
        cs.top_k(x, 3, out=(x, indices), device=engine.device)
