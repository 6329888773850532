"""Fits a mixture of Gaussians by expectation-maximization, with SciPy's functions and with ours.

pip install scipy
CLSOFTMAX_DEVICE=0 python examples/mixture.py
"""

import sys
import time
from argparse import ArgumentParser
from types import ModuleType

import numpy as np
import scipy.special
from numpy.typing import NDArray

import clsoftmax.scipy

COMPONENTS, FEATURES, STEPS = 16, 3, 20
AGREEMENT = 1e-9

Floats = NDArray[np.float64]


def fit(points: Floats, special: ModuleType, steps: int) -> tuple[Floats, float]:
    """The means of components with a variance of 1, and the mean log-likelihood."""
    means, weights = points[:COMPONENTS], np.full(COMPONENTS, 1 / COMPONENTS)
    for _ in range(steps):
        responsibilities = special.softmax(log_densities(points, means) + np.log(weights), axis=1)
        counts = responsibilities.sum(axis=0)
        means, weights = responsibilities.T @ points / counts[:, None], counts / len(points)
    return means, special.logsumexp(log_densities(points, means), axis=1, b=weights).mean()


def log_densities(points: Floats, means: Floats) -> Floats:
    of_points = ((points**2).sum(axis=1, keepdims=True) + FEATURES * np.log(2 * np.pi)) / 2
    return np.asarray(points @ means.T - (means**2).sum(axis=1) / 2 - of_points)


def main() -> int:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--points", type=int, default=200_000)
    count, rng = parser.parse_args().points, np.random.default_rng(0)
    centres = 5 * rng.standard_normal((COMPONENTS, FEATURES))
    points = rng.choice(centres, count) + rng.standard_normal((count, FEATURES))

    found = []
    for special in scipy.special, clsoftmax.scipy:
        fit(points, special, 1)  # The first calls load the driver and build their kernels.
        started = time.perf_counter()
        means, likelihood = fit(points, special, STEPS)
        seconds = time.perf_counter() - started
        print(f"{special.__name__}: log-likelihood {likelihood:.9f}, in {seconds:.2f} s")
        found.append(means)
    difference = np.abs(found[0] - found[1]).max()
    print(f"the means agree to within {difference:.1e}")
    return 0 if difference <= AGREEMENT else 1


if __name__ == "__main__":
    sys.exit(main())
