"""The gate in real torch.distributed and mpi4py jobs, on the CPU. The ranks run this file."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gpushim

RANKS, LATE_RANK, PHASES = 3, 1, 200


def require(module):
    if not importlib.util.find_spec(module):
        pytest.skip(f"{module} is not installed")


def exercise(make_gate, rank, folder, side_barrier, complaint):
    arrivals = Path(folder, "arrivals")
    with make_gate(timeout=60) as gate, arrivals.open("ab", buffering=0) as log:
        for phase in range(1, PHASES + 1):
            log.write(b".")
            gate.pass_()
            assert arrivals.stat().st_size >= phase * RANKS

    with make_gate(timeout=1) as gate:
        if rank != LATE_RANK:
            with pytest.raises(gpushim.TimedOutError, match=complaint):
                gate.pass_()
        side_barrier()
        if rank == LATE_RANK:
            gate.arrive()
        gate.wait()
        gate.pass_()


def torch_rank(folder, rank):
    import torch.distributed as dist

    rank = int(rank)
    with pytest.raises(gpushim.InvalidArgumentError, match="init_process_group"):
        gpushim.Gate.from_process_group()
    dist.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=RANKS)
    complaint = f"rank {LATE_RANK} did not arrive"
    exercise(gpushim.Gate.from_process_group, rank, folder, dist.barrier, complaint)

    pair = dist.new_group([0, 2])
    if rank == 1:
        with pytest.raises(gpushim.InvalidArgumentError, match="not in the group"):
            gpushim.Gate.from_process_group(pair)
    else:
        gpushim.Gate.from_process_group(pair).pass_()
    dist.barrier()
    dist.destroy_process_group()


def mpi_rank(folder):
    from mpi4py.MPI import COMM_NULL, COMM_WORLD

    def make_gate(timeout):
        return gpushim.Gate.from_mpi(COMM_WORLD, timeout=timeout)

    with pytest.raises(gpushim.InvalidArgumentError, match="intracommunicator"):
        gpushim.Gate.from_mpi(COMM_NULL)
    exercise(make_gate, COMM_WORLD.rank, folder, COMM_WORLD.Barrier, "did not arrive")


def test_a_torch_process_group(tmp_path):
    require("torch")
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "GPUSHIM_GATE": "on"}
    command = [sys.executable, __file__, "torch_rank", tmp_path]
    ranks = [subprocess.Popen([*command, str(rank)], env=environment) for rank in range(RANKS)]
    try:
        assert [rank.wait(120) for rank in ranks] == [0] * RANKS
    finally:
        for rank in ranks:
            rank.kill()


def test_an_mpi4py_communicator(tmp_path):
    require("mpi4py")
    mpirun = shutil.which("mpirun") or pytest.skip("mpirun is not installed")
    if ") 4." not in subprocess.check_output([mpirun, "--version"], text=True):
        pytest.skip("the flags that keep the job on loopback are Open MPI 4's")
    flags = f"--allow-run-as-root --oversubscribe -n {RANKS} --host localhost:{RANKS}"
    local = "--bind-to none --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
    # With -m mpi4py, a rank that raises ends the job.
    program = [sys.executable, "-m", "mpi4py", __file__, "mpi_rank", tmp_path]
    command = [mpirun, *flags.split(), *local.split(), *program]
    subprocess.run(command, env=os.environ | {"GPUSHIM_GATE": "on"}, check=True, timeout=120)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
