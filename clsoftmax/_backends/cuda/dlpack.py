"""What cuda-core 1.2 lacks of DLPack: it cannot export bfloat16."""

import ctypes
from typing import Any

# From dlpack.h: where dtype.code lies in each kind of managed tensor, and kDLBfloat.
_TYPE_CODE_AT = {b"dltensor": 20, b"dltensor_versioned": 52}
_BFLOAT = 4

_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def relabel_as_bfloat16(capsule: Any) -> None:
    """Rewrites the type of a capsule of uint16."""
    name = _name_of(capsule)
    ctypes.c_uint8.from_address(_address_in(capsule, name) + _TYPE_CODE_AT[name]).value = _BFLOAT
