"""The barriers that a gate across hosts runs on."""

import contextlib
import importlib
import math
import queue
import threading
import time
from collections.abc import Callable
from concurrent import futures
from typing import Any, Protocol

_MOST_RANKS_NAMED = 16
_LONGEST_NAP = 0.01
_STORE_GRACE = 0.5


class Barrier(Protocol):
    def arrive(self) -> None:
        """Starts this rank's next barrier, without blocking."""

    def wait(self, timeout: float) -> str | None:
        """None once all have arrived, or else why not. `timeout` is in seconds, or infinite."""

    def close(self) -> None:
        """Releases what it holds, without blocking."""


def _poll(is_done: Callable[[], bool], deadline: float) -> bool:
    """The naps grow with the wait: a short one ends promptly, and a long one costs little."""
    start = time.monotonic()
    while not is_done():
        now = time.monotonic()
        if now >= deadline:
            return False
        time.sleep(min((now - start) / 8, _LONGEST_NAP, deadline - now))
    return True


def _finishes(job: futures.Future[Any], timeout: float) -> bool:
    return bool(futures.wait([job], None if math.isinf(timeout) else timeout).done)


class _Worker:
    """Runs calls that may block for ever, in order. A ThreadPoolExecutor would hold up the exit."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[futures.Future[Any], Callable[[], Any]] | None]
        self._jobs = queue.SimpleQueue()
        threading.Thread(target=self._serve, name="gpushim-gate", daemon=True).start()

    def _serve(self) -> None:
        for job, call in iter(self._jobs.get, None):
            try:
                job.set_result(call())
            except BaseException as error:
                job.set_exception(error)

    def submit(self, call: Callable[[], Any]) -> futures.Future[Any]:
        job: futures.Future[Any] = futures.Future()
        self._jobs.put((job, call))
        return job

    def close(self) -> None:
        self._jobs.put(None)


class CallableBarrier:
    """A function that returns when every rank has called it."""

    def __init__(self, function: Callable[[], object]) -> None:
        self._function = function
        self._worker = _Worker()

    def arrive(self) -> None:
        self._call = self._worker.submit(self._function)

    def wait(self, timeout: float) -> str | None:
        if not _finishes(self._call, timeout):
            return "the barrier has not returned"
        self._call.result()
        return None

    def close(self) -> None:
        self._worker.close()


class StoreBarrier:
    """Counts arrivals in a torch.distributed store: one key for all, and one for each rank.

    No rank arrives in a phase before the last has opened, so the count never needs resetting.
    Store calls block while the store's host is stuck, so they run on the worker.
    """

    def __init__(self, store: Any, name: str, ranks: int, rank: int) -> None:
        self._store, self._ranks, self._rank = store, ranks, rank
        self._family = f"gpushim/gate/{name}"
        self._prefix = ""
        self._phase = 0
        self._worker = _Worker()
        self._joining = self._worker.submit(self._join)

    def _join(self) -> None:
        """Each rank's nth gate of one name is the same gate, and has keys of its own."""
        generation = self._store.add(f"{self._family}/made/{self._rank}", 1)
        self._prefix = f"{self._family}/{generation}"

    def _announce(self) -> None:
        self._joining.result()
        self._phase = self._store.add(f"{self._prefix}/{self._rank}", 1)
        self._store.add(f"{self._prefix}/all", 1)

    def _is_open(self) -> bool:
        return int(self._store.get(f"{self._prefix}/all")) >= self._phase * self._ranks

    def _name_missing(self, deadline: float) -> str:
        missing: list[str] = []
        for rank in range(self._ranks):
            if len(missing) == _MOST_RANKS_NAMED or time.monotonic() > deadline:
                missing.append("perhaps others" if missing else f"{rank} or above")
                break
            if self._store.add(f"{self._prefix}/{rank}", 0) < self._phase:
                missing.append(str(rank))
        if not missing:
            return "the last rank was just arriving; wait again"
        if len(missing) == 1:
            return f"rank {missing[0]} did not arrive"
        return f"ranks {', '.join(missing[:-1])} and {missing[-1]} did not arrive"

    def _await(self, deadline: float) -> str | None:
        self._arrival.result()
        if _poll(self._is_open, deadline):
            return None
        return self._name_missing(deadline + _STORE_GRACE / 2)

    def arrive(self) -> None:
        self._arrival = self._worker.submit(self._announce)

    def wait(self, timeout: float) -> str | None:
        deadline = time.monotonic() + timeout
        job: futures.Future[str | None] = self._worker.submit(lambda: self._await(deadline))
        if not _finishes(job, timeout + _STORE_GRACE):
            return "the process group's store does not answer; check the process that hosts it"
        return job.result()

    def close(self) -> None:
        self._worker.close()


class MpiBarrier:
    """MPI_Ibarrier on a duplicate of an mpi4py communicator. Only the caller's thread calls MPI."""

    def __init__(self, communicator: Any) -> None:
        self._own, self._request = communicator.Idup()

    def arrive(self) -> None:
        self._request = self._own.Ibarrier()

    def wait(self, timeout: float) -> str | None:
        if _poll(self._request.Test, time.monotonic() + timeout):
            return None
        return "a rank did not arrive, and MPI does not say which"

    def close(self) -> None:
        """MPI can neither cancel nor free an unfinished collective, so that is left to it."""
        mpi = importlib.import_module("mpi4py.MPI")
        with contextlib.suppress(mpi.Exception):
            if not mpi.Is_finalized() and self._request.Test():
                self._own.Free()
