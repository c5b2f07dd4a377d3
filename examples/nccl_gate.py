"""Two PyTorch processes all-reduce with NCCL behind the gate, while one of them allocates and
frees device memory between the steps. Every element of every sum is checked.

It exits with 0 when all held, 1 when not, and 77 without PyTorch, NCCL or a GPU.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from datetime import timedelta

import gpushim

SKIPPED = 77

try:
    import torch
    import torch.distributed as dist
except ImportError:
    print("skipped: PyTorch is not installed", file=sys.stderr)
    sys.exit(SKIPPED)

RANKS, STEPS, ELEMENTS = 2, 1000, 1024
COLLECTIVE_PATIENCE_S = 5
PEER_PATIENCE_S = 30
LONGEST_LIFE_S = 100


def contribution(rank: int, step: int) -> torch.Tensor:
    """It differs by rank, step and element, so that a stale or shifted sum shows."""
    return (torch.arange(ELEMENTS, dtype=torch.int32) + step * ELEMENTS + 1) * (rank + 1)


def all_reduce(gate: gpushim.Gate, rank: int, step: int, values: torch.Tensor) -> None:
    values.copy_(contribution(rank, step))

    gate.pass_(rank)
    work = dist.all_reduce(values, async_op=True)

    # Reading the sum at once would wait with no deadline.
    deadline = time.monotonic() + COLLECTIVE_PATIENCE_S
    while not work.is_completed():
        if time.monotonic() > deadline:
            raise TimeoutError(f"rank {rank}: the all-reduce of step {step} passed its deadline")
        os.sched_yield()
    work.wait()
    if not torch.equal(values.cpu(), contribution(0, step) + contribution(1, step)):
        raise ArithmeticError(f"rank {rank}: a sum of step {step} is wrong")


def allocate_and_free(step: int) -> None:
    """PyTorch keeps freed memory: it is empty_cache that calls cudaFree."""
    scratch = torch.empty((1 + step % 8) << 21, dtype=torch.uint8, device="cuda")
    reserved = torch.cuda.memory_reserved()
    del scratch
    torch.cuda.empty_cache()
    if torch.cuda.memory_reserved() >= reserved:
        raise RuntimeError(f"step {step} gave no memory back to the driver")


def run_steps(rank: int) -> None:
    gate = gpushim.Gate.from_process_group(name="allreduce", timeout=PEER_PATIENCE_S, mode="on")
    values = torch.empty(ELEMENTS, dtype=torch.int32, device="cuda")
    all_reduce(gate, rank, 0, values)  # A warm-up, which loads NCCL's kernel and connects.
    start = time.monotonic()
    for step in range(1, STEPS + 1):
        if rank == 1:
            allocate_and_free(step)
        all_reduce(gate, rank, step, values)
    print(f"rank {rank}: {STEPS} right sums in {time.monotonic() - start:.1f} s", flush=True)
    gate.pass_(rank)  # No rank closes its connections while the other still uses them.


def run_rank(rank: int, rendezvous: str) -> int:
    signal.alarm(LONGEST_LIFE_S)  # NCCL's calls that connect and disconnect have no deadline.
    dist.init_process_group(
        "nccl",
        init_method=f"file://{rendezvous}",
        rank=rank,
        world_size=RANKS,
        timeout=timedelta(seconds=PEER_PATIENCE_S),
    )
    try:
        run_steps(rank)
    except BaseException:
        traceback.print_exc()
        # A kernel whose peer is lost spins for ever. This calls ncclCommAbort, which ends it.
        dist.group.WORLD.abort()
        return 1
    dist.destroy_process_group()
    return 0


def start_rank(rank: int, rendezvous: str) -> subprocess.Popen[bytes]:
    # NCCL refuses two ranks on one GPU, unless they claim different hosts.
    own_host = {"NCCL_HOSTID": f"host{rank}", "NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1"}
    command = [sys.executable, __file__, str(rank), rendezvous]
    return subprocess.Popen(command, env=os.environ | own_host)


def main() -> int:
    if not (torch.cuda.is_available() and dist.is_available() and dist.is_nccl_available()):
        print("skipped: PyTorch has no GPU, or no NCCL", file=sys.stderr)
        return SKIPPED
    with tempfile.TemporaryDirectory() as folder:
        ranks = [start_rank(rank, f"{folder}/rendezvous") for rank in range(RANKS)]
        statuses = [rank.wait() for rank in ranks]
    if any(statuses):
        print(f"DID NOT HOLD: the ranks ended with the statuses {statuses}")
        return 1
    print("held: every all-reduce behind the gate gave the right sums")
    return 0


if __name__ == "__main__":
    sys.exit(run_rank(int(sys.argv[1]), sys.argv[2]) if sys.argv[1:] else main())
