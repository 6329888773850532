"""The element types that arrays may hold, and the type of a result."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class DType:
    name: str
    c_name: str
    itemsize: int
    is_float: bool = False

    @property
    def is_16_bit_float(self) -> bool:
        return self.is_float and self.itemsize == 2

    @property
    def is_integer(self) -> bool:
        return not self.is_float and self is not BOOL

    @property
    def storage(self) -> np.dtype[Any]:
        """A NumPy type that holds the same bits. It needs no ml_dtypes."""
        return np.dtype("uint16" if self is BFLOAT16 else self.name)

    @property
    def numpy(self) -> np.dtype[Any]:
        if self is not BFLOAT16:
            return self.storage
        try:
            import ml_dtypes
        except ImportError:
            raise TypeError("NumPy needs the ml_dtypes package to hold bfloat16") from None
        bfloat16: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return bfloat16


FLOAT16 = DType("float16", "ushort", 2, is_float=True)
BFLOAT16 = DType("bfloat16", "ushort", 2, is_float=True)
FLOAT32 = DType("float32", "float", 4, is_float=True)
FLOAT64 = DType("float64", "double", 8, is_float=True)
BOOL = DType("bool", "uchar", 1)
INT64 = DType("int64", "i64", 8)
UINT8 = DType("uint8", "uchar", 1)

DTYPES = {
    dtype.name: dtype
    for dtype in (
        FLOAT16,
        BFLOAT16,
        FLOAT32,
        FLOAT64,
        BOOL,
        DType("int8", "char", 1),
        DType("int16", "short", 2),
        DType("int32", "int", 4),
        INT64,
        UINT8,
        DType("uint16", "ushort", 2),
        DType("uint32", "uint", 4),
        DType("uint64", "u64", 8),
    )
}


@lru_cache(maxsize=256)
def dtype_of(argument: str, foreign: Any) -> DType:
    """Our type for a NumPy or PyTorch one."""
    name = foreign.name if isinstance(foreign, np.dtype) else str(foreign).removeprefix("torch.")
    if name not in DTYPES:
        raise TypeError(
            f"{argument} has dtype {foreign}; it must be float16, bfloat16, float32, float64, "
            "an integer or bool"
        )
    return DTYPES[name]


def promote(floats: Iterable[DType]) -> DType:
    """The narrowest floating-point type that holds all of these."""
    distinct = set(floats)
    if len(distinct) == 1:
        return distinct.pop()
    return FLOAT64 if FLOAT64 in distinct else FLOAT32
