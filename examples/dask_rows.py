"""Softmax of rows that no worker ever holds whole.

pip install "dask[array,distributed]"
python examples/dask_rows.py --device=0
"""

import sys
from argparse import ArgumentParser

import dask.array as da
import numpy as np
from distributed import Client

import clsoftmax as cs

AGREEMENT = 1e-6


def main() -> int:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", help="as `softmax --list-devices` lists it for each worker")
    parser.add_argument("--columns", type=int, default=8_000_000)
    options = parser.parse_args()

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        shape, chunks = (4, options.columns), (2, 1_000_000)
        logits = da.random.default_rng(0).standard_normal(shape, chunks=chunks, dtype=np.float32)
        probabilities = cs.softmax(logits, temperature=0.5, device=options.device)
        print(probabilities)
        sums = probabilities.sum(axis=1, dtype=np.float64).compute()
    print(f"the rows sum to {sums}")
    return 0 if abs(sums - 1).max() <= AGREEMENT else 1


if __name__ == "__main__":
    sys.exit(main())
