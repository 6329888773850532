"""The numbers that say which token a seed draws. Kernels and NumPy must have the same."""

BLOCK = 128  # Consecutive tokens, which race as one and then among themselves.
ATTEMPTS = 32  # Draws from the whole row, before one from what the filters keep.
TOO_LIGHT = 3  # So many draws that min-p removes end the attempts: its cut costs little.
LEAST_P_FOR_ATTEMPTS = 0.25
