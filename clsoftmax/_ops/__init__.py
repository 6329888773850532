"""A file for each family of operations: its declarations, NumPy formulas and public functions."""
