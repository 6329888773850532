"""The operations' speed, as a share of that of a copy. Run `python -m benchmarks`."""
