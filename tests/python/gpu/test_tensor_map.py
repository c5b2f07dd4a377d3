"""gpushim.tensor_map with real tensors, against the real driver's encoder. It launches no TMA."""

import ctypes
import weakref

import pytest

import gpushim
from gpushim import tensor_map

torch = pytest.importorskip("torch")
if not torch.cuda.is_available() or torch.cuda.get_device_capability() < (9, 0):
    pytest.skip("needs a GPU with TMA", allow_module_level=True)


def drivers_bytes(data_type, address, dims, strides, box, swizzle):
    buffer = ctypes.create_string_buffer(256)
    start = ctypes.addressof(buffer) + -ctypes.addressof(buffer) % 128
    wide, narrow = ctypes.c_uint64 * 5, ctypes.c_uint32 * 5
    lists = (wide(*dims), wide(*strides), narrow(*box), narrow(1, 1, 1, 1, 1))
    head = (ctypes.c_void_p(start), data_type, len(dims), ctypes.c_void_p(address))
    assert ctypes.CDLL("libcuda.so.1").cuTensorMapEncodeTiled(*head, *lists, 0, swizzle, 0, 0) == 0
    return ctypes.string_at(start, 128)


@pytest.mark.parametrize(
    ("name", "data_type"), [("bfloat16", 9), ("float32", 7), ("float8_e4m3fn", 0)]
)
def test_a_slice_gives_the_drivers_bytes(name, data_type):
    tensor = torch.empty(1024, 512, dtype=getattr(torch, name), device="cuda")[8:, 128:]
    size = tensor.element_size()
    made = tensor_map.encode(tensor, (64, 128 // size), swizzle="auto")
    assert bytes(made) == drivers_bytes(
        data_type, tensor.data_ptr(), (384, 1016), (512 * size,), (128 // size, 64), 3
    )


def test_one_kv_head_with_a_stride_of_one_is_accepted():
    cache = torch.empty(256 * 1024, dtype=torch.bfloat16, device="cuda", requires_grad=True)
    view = cache.as_strided((256, 1, 16, 64), (1024, 1, 64, 1))
    assert view.is_contiguous()
    assert tensor_map.encode(view, (1, 1, 16, 64)).arguments.strides == (128, 2048, 2048)


def test_dlpack_agrees_with_pytorch():
    cupy = pytest.importorskip("cupy")
    array = cupy.zeros((1024, 256), "float16")[4:, 64:]
    assert bytes(tensor_map.encode(array, (8, 64))) == bytes(
        tensor_map.encode(torch.from_dlpack(array), (8, 64))
    )


def test_the_tensor_lives_as_long_as_its_map():
    tensor = torch.empty(64, 64, device="cuda")
    alive, made = weakref.ref(tensor), tensor_map.encode(tensor, (8, 8))
    del tensor
    assert alive() is not None
    del made
    assert alive() is None


def test_a_cpu_tensor_can_be_checked_but_not_encoded():
    assert tensor_map.check(torch.empty(64, 32), (8, 8)).dims == (32, 64)
    with pytest.raises(gpushim.InvalidArgumentError, match="not in CUDA memory"):
        tensor_map.encode(torch.empty(64, 32), (8, 8))
