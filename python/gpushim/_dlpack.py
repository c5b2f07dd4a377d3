"""Reading an array's layout from a DLPack capsule."""

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

from ._errors import InvalidArgumentError, UnsupportedError

CUDA, CUDA_HOST, CUDA_MANAGED = 2, 3, 13
_NO_SYNCHRONISATION = -1
_IS_COPIED = 2
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BYTE_CODES = range(6, 15)  # bool, and the 8-bit floats


class Tensor(ctypes.Structure):
    """DLTensor, which is also the start of DLManagedTensor."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )

    def dtype(self) -> str:
        if self.lanes == 1 and self.code in _KINDS:
            return f"{_KINDS[self.code]}{self.bits}"
        if self.bits * self.lanes == 8 and (self.code in _BYTE_CODES or self.lanes > 1):
            return "uint8"
        raise InvalidArgumentError(
            f"the DLPack type (code {self.code}, {self.bits} bits, {self.lanes} lanes) has no "
            "TMA type; view the array as integers"
        )


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", Tensor),
    )


# Prototypes of our own, since those on ctypes.pythonapi are shared with other packages.
_is_valid = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def borrow(array: Any) -> tuple[Tensor, object]:
    """The layout, and the capsule that keeps it and the memory alive.

    The capsule is never marked as used, so its own destructor releases the export, exactly once.
    """
    device = array.__dlpack_device__()[0] if hasattr(array, "__dlpack_device__") else None
    options = {"stream": _NO_SYNCHRONISATION} if device in (CUDA, CUDA_MANAGED) else {}
    try:
        capsule = array.__dlpack__(max_version=(1, 0), **options)
    except TypeError:
        capsule = array.__dlpack__(**options)
    if _is_valid(capsule, b"dltensor"):
        return Tensor.from_address(_pointer(capsule, b"dltensor")), capsule
    if not _is_valid(capsule, b"dltensor_versioned"):
        raise TypeError(f"__dlpack__ returned {capsule!r}, but must return an unused capsule")
    managed = _Versioned.from_address(_pointer(capsule, b"dltensor_versioned"))
    if managed.major != 1:
        raise UnsupportedError(f"the capsule is DLPack {managed.major}, but only 1 is understood")
    if managed.flags & _IS_COPIED:
        raise InvalidArgumentError("__dlpack__ made a copy, which a map must not point to")
    return managed.tensor, capsule
