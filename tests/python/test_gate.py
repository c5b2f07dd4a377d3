"""Gates among processes and on other barriers. test_gate_jobs.py uses the real frameworks."""

import os
import subprocess
import sys
import threading
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import gpushim
from gpushim import Gate


@pytest.fixture(autouse=True)
def gates_are_on(monkeypatch):
    monkeypatch.delenv("GPUSHIM_GATE", raising=False)


@pytest.fixture
def name():
    return f"test-{os.getpid()}-{uuid.uuid4().hex[:8]}"


def assert_none_passes_early(gates, phases=100):
    arrivals = [0] * len(gates)

    def run(rank):
        for phase in range(1, phases + 1):
            arrivals[rank] = phase
            gates[rank].pass_()
            assert min(arrivals) >= phase

    with ThreadPoolExecutor(len(gates)) as pool:
        list(pool.map(run, range(len(gates))))


def test_a_named_gate_joins_processes_and_names_one_that_died(name):
    peer = f"import gpushim, os; g = gpushim.Gate.open({name!r}, 2, 1); g.pass_(); os._exit(0)"
    with Gate.open(name, 2, 0) as gate, subprocess.Popen([sys.executable, "-c", peer]):
        gate.pass_()
        with pytest.raises(gpushim.PeerLostError, match="rank 1"):
            gate.pass_()


def test_a_rank_is_taken_until_its_gate_is_closed(name):
    with Gate.open(name, 1, 0) as gate, pytest.raises(gpushim.ConflictError):
        Gate.open(name, 1, 0)
    with pytest.raises(gpushim.InvalidArgumentError, match="closed"):
        gate.pass_()
    with Gate.open(name, 1, 0) as gate:
        gate.pass_()


def test_a_function_holds_every_rank():
    barrier = threading.Barrier(3)
    assert_none_passes_early([Gate.over(barrier.wait, 3, rank, timeout=None) for rank in range(3)])


def test_a_blocked_function_times_out_and_is_not_called_again():
    calls, release = [], threading.Event()
    gate = Gate.over(lambda: calls.append(1) or release.wait(), 2, 0, timeout=0.2)
    gate.arrive()
    for _ in range(2):
        with pytest.raises(gpushim.TimedOutError, match="has not returned"):
            gate.wait()
    release.set()
    gate.wait()
    assert calls == [1]


def test_a_function_that_never_returns_does_not_hold_up_the_exit():
    program = "import gpushim, threading; gpushim.Gate.over(threading.Event().wait, 2, 0).arrive()"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)


def test_a_functions_exception_comes_back_and_the_gate_stays_shut():
    gate = Gate.over(lambda: 1 / 0, 2, 0)
    with pytest.raises(ZeroDivisionError):
        gate.pass_()
    with pytest.raises(gpushim.Error):
        gate.wait()


def test_bad_arguments_are_named():
    with pytest.raises(TypeError, match="barrier is 3"):
        Gate.over(3, 2, 0)
    with pytest.raises(gpushim.InvalidArgumentError, match="5"):
        Gate.over(print, 2, 5)
    with pytest.raises(TypeError, match="say which"):
        Gate(2).pass_()


class Store:
    """A stand-in for torch.distributed's, which can be made to hang."""

    def __init__(self):
        self.values, self.lock = Counter(), threading.Lock()

    def add(self, key, amount):
        with self.lock:
            self.values[key] += amount
            return self.values[key]

    def get(self, key):
        with self.lock:
            assert key in self.values, "a real store would block"
            return str(self.values[key]).encode()


@pytest.fixture
def store():
    return Store()


@pytest.fixture
def make_gates(monkeypatch, store):
    distributed = SimpleNamespace(
        is_initialized=lambda: True,
        get_rank=lambda group: group.rank,
        get_world_size=lambda group: group.ranks,
        distributed_c10d=SimpleNamespace(_get_process_group_store=lambda group: store),
    )
    monkeypatch.setitem(sys.modules, "torch.distributed", distributed)
    return lambda ranks, **options: [
        Gate.from_process_group(SimpleNamespace(rank=rank, ranks=ranks), **options)
        for rank in range(ranks)
    ]


def test_a_store_holds_every_rank_and_gains_no_keys(make_gates, store):
    gates = make_gates(3)
    assert_none_passes_early(gates, phases=1)
    keys = set(store.values)
    assert_none_passes_early(gates)
    assert set(store.values) == keys


def test_a_second_gate_of_one_name_starts_afresh_and_names_the_missing(make_gates):
    assert_none_passes_early(make_gates(3), phases=2)
    gates = make_gates(3, timeout=0.3)
    with pytest.raises(gpushim.TimedOutError, match="ranks 0 and 2 did not arrive"):
        gates[1].pass_()
    gates[0].arrive()
    with pytest.raises(gpushim.TimedOutError, match="rank 2 did not arrive"):
        gates[1].wait()
    gates[2].arrive()
    for gate in gates:
        gate.wait()


def test_the_timeout_holds_while_the_store_hangs(make_gates, store):
    with store.lock:
        (gate,) = make_gates(1, timeout=0.1)
        with pytest.raises(gpushim.TimedOutError, match="store does not answer"):
            gate.pass_()
    gate.wait()
