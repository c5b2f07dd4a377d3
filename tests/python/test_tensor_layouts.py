"""gpushim.tensor_map with no GPU: NumPy gives the DLPack capsules, and the fake driver encodes."""

import ctypes
import subprocess
import sys
import weakref

import pytest

import gpushim
from gpushim import _dlpack
from gpushim.tensor_map import Layout, check, encode


@pytest.fixture
def numpy():
    return pytest.importorskip("numpy", minversion="2.1")


def test_a_view_is_read_through_dlpack(numpy):
    view = numpy.zeros((6, 10, 128), "float16")[1:, ::2, None, 64:]
    view.flags.writeable = False
    found = check(view, (1, 4, 1, 64), swizzle="auto")
    assert (found.address, found.dtype, found.swizzle) == (view.ctypes.data, "float16", "128B")
    assert (found.dims, found.strides, found.box) == (
        (64, 1, 5, 5),
        (128, 512, 2560),
        (64, 1, 4, 1),
    )


def test_an_old_capsules_byte_offset_is_honoured(numpy):
    array = numpy.zeros(64, "int8")

    class Old:
        def __dlpack__(self):
            capsule = array.__dlpack__()
            _dlpack.Tensor.from_address(_dlpack._pointer(capsule, b"dltensor")).byte_offset = 32
            return capsule

    assert check(Old(), (16,)).address == array.ctypes.data + 32


def test_the_export_is_released(numpy):
    array = numpy.zeros((4, 8), "float32")
    alive = weakref.ref(array)
    check(array, (1, 4))
    with pytest.raises(gpushim.InvalidArgumentError, match="not in CUDA memory"):
        encode(array, (1, 4))
    del array
    assert alive() is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda array: array.T, "swap dimensions 0 and 1"),
        (lambda array: array[::-1], r"strides\[0\] is -8"),
        (lambda array: array[:0], r"shape\[0\] is 0"),
        (lambda array: array[:, 1:], "multiple of 16"),
        (lambda array: array[0], "each of the 1 dimensions"),
        (lambda array: array.astype("complex128"), "dtype is 'complex128'"),
    ],
)
def test_traps_are_named(numpy, change, message):
    with pytest.raises(gpushim.InvalidArgumentError, match=message):
        check(change(numpy.zeros((4, 8), "float32")), (1, 4))


def test_bad_values_are_not_truncated():
    layout = Layout(0x1000, "float8_e4m3fn", (4, 64))
    assert check(layout, (1, 16)).dtype == "uint8"
    with pytest.raises(gpushim.InvalidArgumentError, match="64 bits"):
        check(layout, (2**64 + 1, 16))
    with pytest.raises(gpushim.UnsupportedError, match="sm_80"):
        check(layout, (1, 16), compute_capability=80)
    with pytest.raises(TypeError, match="__dlpack__"):
        check([1, 2], (1,))


def encode_on_the_fake_driver():
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    cuda.cuCtxSetCurrent(context)
    layout = Layout(0x7F0000, "bfloat16", (128, 64))
    alive = weakref.ref(layout)
    made = encode(layout, (8, 64), swizzle="auto")
    del layout
    assert (made.address % 128, len(bytes(made)), made.arguments.swizzle) == (0, 128, "128B")
    assert int.from_bytes(bytes(made)[:8], "little") == alive().address
    del made
    assert alive() is None


def test_a_map_is_aligned_and_keeps_its_tensor(on_fakes):
    subprocess.run([sys.executable, __file__], env=on_fakes, check=True)


if __name__ == "__main__":
    encode_on_the_fake_driver()
