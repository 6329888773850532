"""An array in host memory, whoever owns it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._dtypes import BFLOAT16, DType


@dataclass(slots=True)
class HostView:
    """`data` has the type `dtype.storage`, in either byte order."""

    data: NDArray[Any]
    dtype: DType
    from_python: bool = False  # Python's floats have no precision that the caller chose.

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes."""
        return self.data.strides

    @property
    def writable(self) -> bool:
        return self.data.flags.writeable

    def expanded(self, axes: tuple[int, ...]) -> HostView:
        return replace(self, data=np.expand_dims(self.data, axes))

    def transposed(self, order: tuple[int, ...]) -> HostView:
        return HostView(self.data.transpose(order), self.dtype)

    def split(self, axis: int, pieces: int) -> HostView:
        """With `axis` as two: the pieces, and what is in each."""
        before, extent, after = self.shape[:axis], self.shape[axis], self.shape[axis + 1 :]
        return replace(self, data=self.data.reshape(*before, pieces, extent // pieces, *after))

    def sliced(self, axis: int, start: int, stop: int) -> HostView:
        return replace(self, data=self.data[(slice(None),) * axis + (slice(start, stop),)])

    def values(self) -> NDArray[Any]:
        """The numbers, in a type that NumPy can compute with."""
        if self.dtype is not BFLOAT16:
            return self.data
        words = self.data.astype(np.uint32)
        words <<= 16
        return words.view(np.float32)

    def assign(self, values: NDArray[Any]) -> None:
        if self.dtype is BFLOAT16:
            # To nearest, ties to even. The carry could turn a NaN into a number.
            words = np.asarray(values, np.float32).view(np.uint32)
            rounded = (words + 0x7FFF + ((words >> 16) & 1)) >> 16
            values = np.where(np.isnan(values), 0x7FC0, rounded)
        self.data[...] = values

    def as_bytes(self) -> NDArray[np.uint8] | None:
        """The array's memory, if a kernel can use it as it lies: with no gaps, and native."""
        data = self.data
        if not (data.flags.aligned and data.dtype.isnative):
            return None
        if not data.flags.c_contiguous:
            data = data.transpose(np.argsort(data.strides)[::-1])
        return data.reshape(-1).view(np.uint8) if data.flags.c_contiguous else None

    def copied(self, order: Any = "K") -> HostView:
        """A copy that has `as_bytes`."""
        return replace(self, data=np.array(self.data, self.dtype.storage, order=order))
