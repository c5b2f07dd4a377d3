"""What there is without gpushim: sharing the GPU, a stream priority, and green contexts."""

import ctypes
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch
from serving import Result, Server, capture
from transformer import Transformer

RESOURCE_TYPE_SM = DEFAULT_STREAM = NON_BLOCKING = 1


class Resource(ctypes.Structure):
    """CUdevResource, with room to spare: it has grown between drivers."""

    _fields_ = (
        ("header", ctypes.c_byte * 96),
        ("sm_count", ctypes.c_uint),
        ("rest", ctypes.c_uint64 * 32),
    )


def call(library: ctypes.CDLL, name: str, *arguments: object) -> None:
    if status := getattr(library, name)(*arguments):
        raise RuntimeError(f"{name} failed with status {status}")


class GreenStream:
    """Made by the driver's own calls, so that the baseline owes nothing to gpushim."""

    def __init__(self, driver: ctypes.CDLL, resource: Resource) -> None:
        description, context, stream = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
        by = ctypes.byref
        call(driver, "cuDevResourceGenerateDesc", by(description), by(resource), 1)
        call(driver, "cuGreenCtxCreate", by(context), description, 0, DEFAULT_STREAM)
        call(driver, "cuGreenCtxStreamCreate", by(stream), context, NON_BLOCKING, 0)
        self.stream = torch.cuda.ExternalStream(stream.value)
        self.sm_count: int = resource.sm_count
        self.cublas = ctypes.CDLL(f"libcublas.so.{torch.version.cuda.split('.')[0]}")

    @contextmanager
    def use(self) -> Iterator[None]:
        with torch.cuda.stream(self.stream):
            handle = ctypes.c_void_p(torch.cuda.current_blas_handle())
            call(self.cublas, "cublasSetSmCountTarget", handle, self.sm_count)
            try:
                yield
            finally:
                call(self.cublas, "cublasSetSmCountTarget", handle, 0)


def split_green(decode_sms: int) -> tuple[GreenStream, GreenStream]:
    """One stream on so many SMs, and one on all the others."""
    driver, by = ctypes.CDLL("libcuda.so.1"), ctypes.byref
    whole, part, rest, groups = Resource(), Resource(), Resource(), ctypes.c_uint(1)
    call(driver, "cuDeviceGetDevResource", 0, by(whole), RESOURCE_TYPE_SM)
    split = (by(part), by(groups), by(whole), by(rest), 0, decode_sms)
    call(driver, "cuDevSmResourceSplitByCount", *split)
    return GreenStream(driver, part), GreenStream(driver, rest)


def measure(sizes: list[int], seconds: float) -> list[Result]:
    model = Transformer()
    results = []

    def serve(name: str, sms: tuple[int, int], *streams: AbstractContextManager[object]) -> None:
        with streams[0]:
            decode = capture(model.decode)
        with streams[1]:
            prefill = capture(model.prefill)
        results.append(Server().measure(name, sms, decode, prefill, seconds))
        torch.cuda.synchronize()

    whole = torch.cuda.get_device_properties(0).multi_processor_count
    for name, priority in (("shared", 0), ("stream priority", -1)):
        streams = (torch.cuda.Stream(priority=priority), torch.cuda.Stream())
        serve(name, (whole, whole), *map(torch.cuda.stream, streams))
    for size in sizes:
        # A graph stays in the green context that it was captured in: each split needs a capture.
        small, rest = split_green(size)
        serve("green contexts", (small.sm_count, rest.sm_count), small.use(), rest.use())
    return results
