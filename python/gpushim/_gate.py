"""The launch gate."""

import ctypes
import importlib
import math
import weakref
from collections.abc import Callable
from typing import Any, Literal

from . import _abi
from ._barriers import Barrier, CallableBarrier, MpiBarrier, StoreBarrier
from ._errors import Error, InvalidArgumentError, TimedOutError
from ._library import encode, library, read_handle, to_enum, to_int

Mode = Literal["default", "on", "auto", "off"]

_LONGEST_TIMEOUT = 1e9


class Gate:
    """A phase barrier for the ranks that launch NCCL work.

    The constructor joins the threads of one process, `open` the processes of one host, and
    `from_process_group`, `from_mpi` and `over` those of many hosts.

    `timeout` is in seconds, and None waits for ever. The default mode is what GPUSHIM_GATE says.
    """

    def __init__(
        self,
        ranks: int,
        name: str | None = None,
        timeout: float | None = 30.0,
        mode: Mode = "default",
    ) -> None:
        self._adopt(read_handle(library().gate_create, _options(ranks, name, timeout, mode)))

    @classmethod
    def open(
        cls, name: str, ranks: int, rank: int, timeout: float | None = 30.0, mode: Mode = "default"
    ) -> "Gate":
        """Joins the gate that this user's processes on this host know by `name`."""
        options = _options(ranks, name, timeout, mode)
        gate = cls.__new__(cls)
        gate._adopt(read_handle(library().gate_open, options, to_int("rank", rank)), rank)
        return gate

    @classmethod
    def over(
        cls,
        barrier: Callable[[], object],
        ranks: int,
        rank: int,
        name: str | None = None,
        timeout: float | None = 30.0,
        mode: Mode = "default",
    ) -> "Gate":
        """Runs on a function that returns when every rank has called it.

        It is called once a phase, on a thread of the gate's so that the timeout holds. What it
        raises, `wait` raises.
        """
        if not callable(barrier):
            raise TypeError(f"barrier is {barrier!r}, but must be a function with no arguments")
        options = _options(ranks, name, timeout, mode)
        return cls._on_barrier(options, to_int("rank", rank), CallableBarrier(barrier))

    @classmethod
    def from_process_group(
        cls,
        group: Any = None,
        name: str = "torch",
        timeout: float | None = 30.0,
        mode: Mode = "default",
    ) -> "Gate":
        """Runs on the store of a torch.distributed group, so it launches nothing on the GPU.

        None means the default group. Its ranks make their gates of one name in the same order.
        """
        distributed = importlib.import_module("torch.distributed")
        if not distributed.is_initialized():
            raise InvalidArgumentError("there is no process group; call init_process_group first")
        rank = distributed.get_rank(group)
        if rank < 0:
            raise InvalidArgumentError("this process is not in the group; give one that it is in")
        ranks = distributed.get_world_size(group)
        options = _options(ranks, name, timeout, mode)
        group = distributed.group.WORLD if group is None else group
        store = distributed.distributed_c10d._get_process_group_store(group)
        return cls._on_barrier(options, rank, StoreBarrier(store, name, ranks, rank))

    @classmethod
    def from_mpi(
        cls,
        communicator: Any,
        name: str = "mpi",
        timeout: float | None = 30.0,
        mode: Mode = "default",
    ) -> "Gate":
        """Runs on a duplicate of an mpi4py communicator, each of whose ranks must call this."""
        if not communicator or communicator.Is_inter():
            raise InvalidArgumentError(
                f"communicator is {communicator!r}; give an intracommunicator that this rank is in"
            )
        options = _options(communicator.Get_size(), name, timeout, mode)
        barrier = MpiBarrier(communicator)
        if barrier.wait(timeout or math.inf):
            raise TimedOutError(
                f'gate "{name}" timed out after {timeout:g} s: a rank did not call Gate.from_mpi'
            )
        return cls._on_barrier(options, communicator.Get_rank(), barrier)

    @classmethod
    def _on_barrier(cls, options: _abi.GateOptions, rank: int, barrier: Barrier) -> "Gate":
        bridge = _Bridge(barrier)
        try:
            handle = read_handle(library().gate_create_over, options, rank, bridge.functions)
        except BaseException:
            barrier.close()
            raise
        gate = cls.__new__(cls)
        gate._adopt(handle, rank, bridge)
        return gate

    def _adopt(self, handle: int, rank: int | None = None, bridge: "_Bridge | None" = None) -> None:
        self._handle, self._rank, self._bridge = handle, rank, bridge
        self._release = weakref.finalize(self, _destroy, handle, bridge)
        self._release.atexit = False  # A daemon thread may still be waiting.

    def __reduce__(self) -> str:
        raise TypeError("a Gate cannot be copied or pickled; call Gate.open in each process")

    def __enter__(self) -> "Gate":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Leaves the gate now, not when it is collected. No thread may be inside a call on it."""
        self._release()

    @property
    def is_on(self) -> bool:
        """Whether it holds ranks back."""
        return self._release.alive and bool(library().gate_is_on(self._handle))

    def arrive(self, rank: int | None = None) -> None:
        """Says that a rank is ready to launch, and returns at once. Only threads need `rank`."""
        self._call(library().gate_arrive, rank)

    def wait(self, rank: int | None = None) -> None:
        """Waits for all ranks. After TimedOutError the arrival stands, so call it again."""
        self._call(library().gate_wait, rank)

    def pass_(self, rank: int | None = None) -> None:
        """Arrives, then waits."""
        self._call(library().gate_pass, rank)

    def _call(self, function: Callable[[int, int], None], rank: int | None) -> None:
        if not self._release.alive:
            raise InvalidArgumentError("the gate is closed; make another")
        rank = self._rank if rank is None else rank
        if rank is None:
            raise TypeError("a gate for threads serves every rank; say which one this is")
        try:
            function(self._handle, to_int("rank", rank))
        except Error:
            if not self._bridge or not self._bridge.raised:
                raise
        else:
            return
        raise self._bridge.raised.pop()


class _Bridge:
    """A barrier as C functions. An exception cannot cross C, so it is kept for the caller."""

    def __init__(self, barrier: Barrier) -> None:
        self.barrier = barrier
        self.raised: list[BaseException] = []
        self.functions = _abi.Barrier(
            arrive=_abi.BarrierArrive(self._arrive), wait=_abi.BarrierWait(self._wait)
        )

    def _arrive(self, _context: int) -> int:
        try:
            self.barrier.arrive()
        except BaseException as error:
            self.raised.append(error)
            return _abi.ERROR_SYSTEM
        return 0

    def _wait(self, _context: int, timeout_ms: int, detail: int, detail_size: int) -> int:
        try:
            why = self.barrier.wait(
                math.inf if timeout_ms == _abi.GATE_FOREVER else timeout_ms / 1000
            )
        except BaseException as error:
            self.raised.append(error)
            # After Ctrl-C the arrival stands, as after a timeout.
            return _abi.ERROR_SYSTEM if isinstance(error, Exception) else _abi.ERROR_TIMEOUT
        if why is None:
            return 0
        text = why.encode()[: detail_size - 1] + b"\0"
        ctypes.memmove(detail, text, len(text))
        return _abi.ERROR_TIMEOUT


def _destroy(handle: int, bridge: _Bridge | None) -> None:
    library().gate_destroy(handle)
    if bridge:
        bridge.barrier.close()


def _options(ranks: int, name: str | None, timeout: float | None, mode: Mode) -> _abi.GateOptions:
    return _abi.GateOptions(
        name=None if name is None else encode("name", name),
        ranks=to_int("ranks", ranks),
        mode=to_enum("mode", mode, _abi.GATE_MODES),
        timeout_ms=_milliseconds(timeout),
    )


def _milliseconds(timeout: float | None) -> int:
    if timeout is None:
        return _abi.GATE_FOREVER
    if not 0 < timeout <= _LONGEST_TIMEOUT:
        raise InvalidArgumentError(
            f"timeout is {timeout}, but must be above 0 and at most {_LONGEST_TIMEOUT:g} seconds; "
            "None waits for ever"
        )
    return math.ceil(timeout * 1000)
