"""The fake driver through ctypes, and as much of PyTorch and CuPy as the package calls."""

import contextlib
import ctypes
import functools
import sys
from ctypes import byref, c_void_p
from types import SimpleNamespace


@functools.cache
def driver():
    cuda = ctypes.CDLL("libcuda.so.1")
    cuda.fake_cuda_run.restype = cuda.fake_cuda_run_graph.restype = ctypes.c_char_p
    context = c_void_p()
    assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    return cuda


def new_stream():
    stream = c_void_p()
    assert driver().cuStreamCreate(byref(stream), 1) == 0
    return stream.value


def run(stream, executable=None):
    """The SMs that a kernel or a graph runs on."""
    if executable:
        text = driver().fake_cuda_run_graph(c_void_p(executable), c_void_p(stream))
    else:
        text = driver().fake_cuda_run(c_void_p(stream))
    runs = [each.split(b"-") for each in text.split(b",") if each]
    return tuple(sm for each in runs for sm in range(int(each[0]), int(each[-1]) + 1))


class TorchGraph:
    def __init__(self, keep_graph=False):
        self.keep_graph, self.source, self.executable = keep_graph, c_void_p(), c_void_p()
        stream = new_stream()
        assert driver().cuStreamBeginCapture_v2(c_void_p(stream), 0) == 0
        run(stream)
        assert driver().cuStreamEndCapture(c_void_p(stream), byref(self.source)) == 0
        if not keep_graph:
            self.instantiate()
            assert driver().cuGraphDestroy(self.source) == 0

    def instantiate(self):
        instantiate = driver().cuGraphInstantiateWithFlags
        assert instantiate(byref(self.executable), self.source, ctypes.c_uint64(0)) == 0

    def raw_cuda_graph(self):
        if not self.keep_graph:
            raise RuntimeError("needs keep_graph=True")
        return self.source.value

    def raw_cuda_graph_exec(self):
        if not self.executable:
            raise RuntimeError("needs instantiate()")
        return self.executable.value


class Framework:
    """Stands in for torch or cupy. `waits` has a (waiter, awaited) pair of handles for each."""

    def __init__(self, name):
        self.waits, self.capturing, self.carve_out = [], False, None
        self.current = [self.wrap(0)]
        self.cublas, self.sm_target = ctypes.CDLL("libcublas.so.13"), ctypes.c_int()
        self.version = SimpleNamespace(cuda="13.0", hip=None)
        self._C = SimpleNamespace(
            _get_sm_carveout_experimental=lambda: self.carve_out,
            _set_sm_carveout_experimental=lambda count: setattr(self, "carve_out", count),
        )
        self.cuda = SimpleNamespace(
            ExternalStream=lambda handle, device: self.wrap(handle),
            stream=lambda stream: stream,
            device=contextlib.nullcontext,
            current_stream=lambda device=None: self.current[-1],
            is_current_stream_capturing=lambda: self.capturing,
            current_blas_handle=lambda: ctypes.addressof(self.sm_target),
            Device=contextlib.nullcontext,
            Stream=SimpleNamespace(from_external=lambda s: self.wrap(s.__cuda_stream__()[1])),
            get_current_stream=lambda: self.current[-1],
            runtime=SimpleNamespace(is_hip=False),
        )
        sys.modules[name] = self

    def wrap(self, handle):
        return FrameworkStream(self, handle)


class FrameworkStream:
    def __init__(self, framework, handle):
        self.framework = framework
        self.ptr = self.cuda_stream = self.stream_id = handle

    def __enter__(self):
        self.framework.current.append(self)

    def __exit__(self, *exception):
        self.framework.current.pop()

    def record(self):
        return self.ptr

    record_event = record

    def wait_event(self, event):
        self.framework.waits.append((self.ptr, event))

    def is_capturing(self):
        return self.framework.capturing
