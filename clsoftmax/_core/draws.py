"""The numbers that say which token a seed draws. Kernels and NumPy must have the same."""

BLOCK = 128  # Consecutive tokens, which race as one and then among themselves.
ATTEMPTS = 6  # Draws from the whole row, before one from what top-p keeps.
LEAST_P_FOR_ATTEMPTS = 0.5
