"""Takes host arrays through a device, or through NumPy: whole, in batches of rows, or in chunks."""
