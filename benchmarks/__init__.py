"""Softmax on a grid of shapes, as a share of the speed of a copy. Run `python -m benchmarks`."""
