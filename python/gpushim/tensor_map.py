"""Tiled TMA descriptors from PyTorch tensors and DLPack arrays, in the array's own order."""

import ctypes
import dataclasses
import operator
from collections.abc import Sequence
from typing import Any

from . import _abi, _dlpack
from ._errors import InvalidArgumentError
from ._library import library, to_enum, to_int

__all__ = ["Arguments", "Layout", "TensorMap", "check", "encode"]

_SIZE = 128

# Each name's index is its value in the driver.
_TYPES = (
    *("uint8", "uint16", "uint32", "int32", "uint64", "int64", "float16", "float32", "float64"),
    *("bfloat16", "float32_ftz", "tfloat32", "tfloat32_ftz"),
    *("16u4_align8b", "16u4_align16b", "16u6_align16b"),
)
_SWIZZLES = (
    "none",
    "32B",
    "64B",
    "128B",
    "128B_atom_32B",
    "128B_atom_32B_flip_8B",
    "128B_atom_64B",
)
_PROMOTIONS = ("none", "64B", "128B", "256B")
_FILLS = ("zero", "nan")

# A copy only moves bits, so a type that TMA lacks travels as another of its size.
_SAME_SIZE = {
    "bool": "uint8",
    "int8": "uint8",
    "float4_e2m1fn_x2": "uint8",
    "int16": "uint16",
    "complex32": "uint32",
    "complex64": "uint64",
}


@dataclasses.dataclass(frozen=True)
class Layout:
    """An array by its numbers. Strides are in elements; None means dense."""

    address: int
    dtype: str
    shape: Sequence[int]
    strides: Sequence[int] | None = None


@dataclasses.dataclass(frozen=True)
class Arguments:
    """What the driver is given: the innermost dimension first, and strides in bytes."""

    address: int
    dtype: str
    dims: tuple[int, ...]
    strides: tuple[int, ...]
    box: tuple[int, ...]
    swizzle: str


class TensorMap:
    """A CUtensorMap in host memory, made by `encode`. It keeps its tensor alive."""

    arguments: Arguments

    def __init__(self, owners: object) -> None:
        self._owners = owners
        self._buffer = ctypes.create_string_buffer(2 * _SIZE)

    @property
    def address(self) -> int:
        """Where the 128 bytes are: a multiple of 128, valid while this object lives."""
        start = ctypes.addressof(self._buffer)
        return start + -start % _SIZE

    def __bytes__(self) -> bytes:
        return ctypes.string_at(self.address, _SIZE)

    def __reduce__(self) -> str:
        raise TypeError("a TensorMap cannot be copied or pickled; encode another, or use bytes()")


def check(
    tensor: object,
    tile: Sequence[int],
    *,
    swizzle: str = "none",
    l2_promotion: str = "none",
    oob_fill: str = "zero",
    compute_capability: int = 0,
) -> Arguments:
    """Returns what `encode` would give the driver, or raises with each broken rule.

    It needs no GPU, and the tensor may be on any device. `compute_capability` is 90 for sm_90.
    """
    layout, _, _owner = _read(tensor)
    array = _describe(layout, tile, swizzle, l2_promotion, oob_fill)
    array.compute_capability = to_int("compute_capability", compute_capability)
    filled = _abi.TensorArguments()
    library().tensor_array_arguments(array, filled)
    return _arguments(filled)


def encode(
    tensor: object,
    tile: Sequence[int],
    *,
    swizzle: str = "none",
    l2_promotion: str = "none",
    oob_fill: str = "zero",
) -> TensorMap:
    """Encodes a map of a PyTorch tensor, a DLPack array or a Layout, in the current context.

    `tile` has the outermost dimension first, as the shape does. `swizzle` may be "auto".
    """
    layout, is_reachable, owner = _read(tensor)
    if not is_reachable:
        raise InvalidArgumentError(
            "the tensor is not in CUDA memory, so TMA cannot reach it; move it to the GPU, "
            "or use check()"
        )
    array = _describe(layout, tile, swizzle, l2_promotion, oob_fill)
    result, filled = TensorMap((tensor, owner)), _abi.TensorArguments()
    library().tensor_array_encode(array, result.address, filled)
    result.arguments = _arguments(filled)
    return result


def _read(tensor: Any) -> tuple[Layout, bool, object]:
    """The layout, whether a GPU can reach the memory, and what keeps that memory alive."""
    if isinstance(tensor, Layout):
        return tensor, True, None
    # PyTorch's DLPack export refuses tensors that need gradients, and fp8 in older releases.
    if hasattr(tensor, "data_ptr") and hasattr(tensor, "untyped_storage"):
        dtype = str(tensor.dtype).removeprefix("torch.")
        layout = Layout(tensor.data_ptr(), dtype, tuple(tensor.shape), tensor.stride())
        return layout, tensor.is_cuda or tensor.is_pinned(), tensor.untyped_storage()
    if not hasattr(tensor, "__dlpack__"):
        raise TypeError(
            f"the tensor is a {type(tensor).__name__}, but must be a PyTorch tensor, a Layout, "
            "or have __dlpack__"
        )
    view, capsule = _dlpack.borrow(tensor)
    address = view.data + view.byte_offset if view.data else 0
    strides = view.strides[: view.ndim] if view.strides else None
    layout = Layout(address, view.dtype(), view.shape[: view.ndim], strides)
    reachable = (_dlpack.CUDA, _dlpack.CUDA_HOST, _dlpack.CUDA_MANAGED)
    return layout, view.device_type in reachable, capsule


def _integers(name: str, values: Sequence[int], rank: int) -> "ctypes.Array[ctypes.c_int64]":
    try:
        numbers = [operator.index(value) for value in values]
    except TypeError:
        raise TypeError(f"{name} is {values!r}, but must be a sequence of integers") from None
    if len(numbers) != rank:
        raise InvalidArgumentError(
            f"{name} is {tuple(numbers)}, but needs an entry for each of the {rank} dimensions"
        )
    for index, number in enumerate(numbers):
        if not -(2**63) <= number < 2**63:
            raise InvalidArgumentError(f"{name}[{index}] is {number}, but must fit in 64 bits")
    return (ctypes.c_int64 * rank)(*numbers)


def _describe(
    layout: Layout, tile: Sequence[int], swizzle: str, l2_promotion: str, oob_fill: str
) -> _abi.TensorArray:
    rank = len(layout.shape)
    dtype = str(layout.dtype).removeprefix("torch.")
    dtype = "uint8" if dtype.startswith("float8") else _SAME_SIZE.get(dtype, dtype)
    address = operator.index(layout.address)
    if not 0 <= address < 2**64:
        raise InvalidArgumentError(f"address is {address}, but must be from 0 to 2^64 - 1")
    return _abi.TensorArray(
        data=address,
        data_type=to_enum("dtype", dtype, _TYPES),
        rank=rank,
        shape=_integers("shape", layout.shape, rank),
        strides=None if layout.strides is None else _integers("strides", layout.strides, rank),
        tile=_integers("tile", tile, rank),
        swizzle=to_enum("swizzle", swizzle, ("auto", *_SWIZZLES)) - 1,  # auto is -1
        l2_promotion=to_enum("l2_promotion", l2_promotion, _PROMOTIONS),
        oob_fill=to_enum("oob_fill", oob_fill, _FILLS),
    )


def _arguments(filled: _abi.TensorArguments) -> Arguments:
    return Arguments(
        address=filled.address,
        dtype=_TYPES[filled.data_type],
        dims=tuple(filled.dims[: filled.rank]),
        strides=tuple(filled.strides[: filled.rank - 1]),
        box=tuple(filled.box[: filled.rank]),
        swizzle=_SWIZZLES[filled.swizzle],
    )
