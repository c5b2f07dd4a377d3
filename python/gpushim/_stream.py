"""Streams on partitions: those made here, and other libraries' that were bound."""

from __future__ import annotations

import contextlib
import importlib
import threading
from typing import TYPE_CHECKING, Any

from . import _cublas, _frameworks, _pool
from ._errors import InvalidArgumentError
from ._handles import stream_handle
from ._library import library

if TYPE_CHECKING:
    from ._partition import Partition

# The driver hands a destroyed stream's partition to the next new stream, so a bound stream must
# not be collected.
_bound: dict[int, object] = {}


class _OpenBlocks(threading.local):
    def __init__(self) -> None:
        self.exits: list[contextlib.ExitStack] = []


class Stream:
    """A stream whose work stays on a partition, from Partition.stream.

    `with stream:` makes it the current stream in whichever of PyTorch and CuPy is imported. With
    `sync` its work follows the outer stream's, and the outer stream's later work follows it; the
    host never waits. With `tell_cublas` PyTorch's cuBLAS sizes its grids for the partition.
    """

    def __init__(self, lease: _pool.Lease, sync: bool, tell_cublas: bool) -> None:
        self._lease = lease
        self._sync = sync
        self._tell_cublas = tell_cublas
        self._torch: Any = None
        self._blocks = _OpenBlocks()

    def __repr__(self) -> str:
        return f"<gpushim.Stream {self.handle:#x} ({self.backend}) on TPCs {self.partition}>"

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle

    @property
    def handle(self) -> int:
        """The CUstream or hipStream_t. Keep this object for as long as you use it."""
        return self._lease.stream.handle

    @property
    def backend(self) -> str:
        """What confines it: "stream-field", "green-context" or "cu-mask"."""
        return self._lease.stream.backend

    @property
    def partition(self) -> Partition:
        """Where its work runs. A green context may have got only some of the TPCs asked for."""
        return self._lease.stream.partition

    @property
    def torch(self) -> Any:
        """The same stream as a torch.cuda.ExternalStream, which keeps it reserved too."""
        if self._torch is None:
            cuda = importlib.import_module("torch").cuda
            external = cuda.ExternalStream(self.handle, device=self.partition.device.ordinal)
            external._gpushim_lease = self._lease
            self._torch = external
        return self._torch

    def move_to(self, partition: Partition) -> None:
        """Runs later launches on another partition. Only a "stream-field" stream can move."""
        self._lease.stream.move(partition, self._lease.flags)
        self._retell()

    def __enter__(self) -> Stream:
        with contextlib.ExitStack() as stack:
            stack.enter_context(_frameworks.made_current(self, self._sync))
            if torch := self._torch_to_tell():
                stack.enter_context(_cublas.told(torch, self))
            self._blocks.exits.append(stack.pop_all())
        return self

    def __exit__(self, *exception: object) -> None:
        self._blocks.exits.pop().close()

    def _retell(self) -> None:
        if self._blocks.exits and (torch := self._torch_to_tell()):
            _cublas.retell(torch, self)

    def _torch_to_tell(self) -> Any:
        device = self.partition.device
        if not self._tell_cublas or device.vendor != "nvidia":
            return None
        return _frameworks.imported_torch(device)


def bind(stream: object, partition: Partition, flags: int) -> None:
    handle = stream_handle(stream)
    if handle in _pool.by_handle:
        _pool.by_handle[handle].move(partition, flags)
        if isinstance(stream, Stream):
            stream._retell()
        return
    library().stream_set_partition(handle, partition._handle, flags)
    if not isinstance(stream, int):
        _bound.setdefault(handle, stream)


def unbind(stream: object) -> None:
    """Lifts the partition that Partition.bind gave a stream. Do so before destroying the stream."""
    handle = stream_handle(stream)
    if handle in _pool.by_handle:
        raise InvalidArgumentError(
            f"stream {handle:#x} comes from partition.stream(), and always has a partition; call "
            "its move_to, or drop it"
        )
    library().stream_clear_partition(handle)
    _bound.pop(handle, None)
