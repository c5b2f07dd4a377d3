"""Two plain PyTorch programs for two_programs.py: `short` and `batch`.

Each prints "ready", starts at the first line of input, and prints one line of JSON. Every product
is a small integer, so the outputs are the same bits in whatever order a kernel sums them.
"""

import hashlib
import json
import select
import statistics
import sys
import time

import torch

SHORT_SECONDS, PAUSE_SECONDS, LONGEST_BATCH_SECONDS = 1.5, 0.001, 30


def signs(rows: int, columns: int) -> torch.Tensor:
    return torch.randint(-1, 2, (rows, columns), dtype=torch.int8).cuda().half()


def digest(output: torch.Tensor) -> str:
    return hashlib.sha256(output.short().cpu().numpy().tobytes()).hexdigest()


def wait_for_start() -> None:
    torch.cuda.synchronize()
    print("ready", flush=True)
    if not sys.stdin.readline():
        sys.exit("the input ended before the line that starts the job")


def short() -> dict[str, object]:
    request, layers = signs(1024, 2048), [signs(2048, 2048) for _ in range(4)]

    def answer() -> torch.Tensor:
        state = request
        for layer in layers:
            state = state.sign() @ layer
        return state

    output = answer()
    wait_for_start()
    latencies = []
    end = time.perf_counter() + SHORT_SECONDS
    while (start := time.perf_counter()) < end:
        output = answer()
        torch.cuda.synchronize()
        latencies.append((time.perf_counter() - start) * 1e6)
        time.sleep(PAUSE_SECONDS)
    cuts = statistics.quantiles(latencies, n=100, method="inclusive")
    return {"median_us": cuts[49], "p99_us": cuts[98], "digest": digest(output)}


def batch() -> dict[str, object]:
    """Multiplies until its input ends."""
    size, queued = 8192, 16
    left, right = signs(size, size), signs(size, size)
    output = left @ right
    wait_for_start()
    start, products = time.perf_counter(), 0
    while True:
        for _ in range(queued):
            torch.mm(left, right, out=output)
        torch.cuda.synchronize()
        products += queued
        elapsed = time.perf_counter() - start
        if elapsed > LONGEST_BATCH_SECONDS or select.select([sys.stdin], [], [], 0)[0]:
            return {"tflops": 2 * size**3 * products / elapsed / 1e12, "digest": digest(output)}


if __name__ == "__main__":
    jobs = {"short": short, "batch": batch}
    if len(sys.argv) != 2 or sys.argv[1] not in jobs:
        sys.exit(f"usage: {sys.argv[0]} short|batch")
    torch.manual_seed(0)
    print(json.dumps(jobs[sys.argv[1]]()), flush=True)
