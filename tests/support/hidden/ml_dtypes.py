"""cuda-core loads ml_dtypes if it can, which takes most of a short process's time."""

raise ImportError("ml_dtypes is hidden from the tests' child processes")
