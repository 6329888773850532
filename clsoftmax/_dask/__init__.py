"""Dask arrays. A graph's tasks are ordinary calls on chunks, each on its worker's own device."""

from .graphs import activated, along_rows

__all__ = ["activated", "along_rows"]
