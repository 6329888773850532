"""Printed digits are those of Python's own formatting."""

import io

import numpy as np
import pytest

from clsoftmax._cli import printing
from clsoftmax._cli.progress import Progress
from clsoftmax._cli.table import Table


@pytest.mark.parametrize("decimals", [0, 1, 3, 9, 14, 15, 400])
def test_each_size_sign_and_near_tie(decimals, monkeypatch):
    monkeypatch.setattr(printing, "_BLOCK", 3)
    random = np.random.default_rng(decimals)
    spread = random.standard_normal(3000) * 10.0 ** random.integers(-6, 17, 3000)
    ties = (random.integers(-(10**5), 10**5, 300) + 0.5) * 10.0**-decimals
    nines = 10.0 ** np.arange(-3, 18) * (1 - 2e-16)
    special = [0.0, -0.0, -1e-30, np.nan, np.inf, -np.inf, 1e308, 5e-324, 1.0]
    values = np.concatenate([spread, ties, *np.nextafter(ties, [[-1e9], [1e9]]), nines, special])

    rows, file = values.reshape(-1, 2), io.BytesIO()
    printing.write_text(Table(rows), " ", decimals, file, Progress(wanted=False))
    expected = [f"{a:.{decimals}f} {b:.{decimals}f}" for a, b in rows.tolist()]
    assert file.getvalue().decode().splitlines() == expected
