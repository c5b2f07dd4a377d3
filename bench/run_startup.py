"""What `gpushim run` adds to a trivial CUDA program once MPS is up."""

import statistics
import sys
import time
from collections.abc import Mapping, Sequence

from programs import Program, conclude, set_up, skip

TRIALS = 9
MOST_ADDED_MS = 100


def time_program(command: Sequence[object], environment: Mapping[str, str]) -> tuple[float, float]:
    """Milliseconds until its first kernel has finished, and until it has exited."""
    start = time.perf_counter()
    with Program(command, environment) as program:
        program.ask("launch")
        launched = time.perf_counter()
        program.input.close()
        program.output.read()  # Waiting with a time limit polls, which would blur the figure.
        exited = time.perf_counter()
        if status := program.finish():
            sys.exit(f"failed: {program.command} ended with status {status}")
    return (launched - start) * 1e3, (exited - start) * 1e3


def main() -> int:
    build = set_up(__doc__, least_sms=32)
    probe = build / "tests/gpu/run_probe"
    if not probe.is_file():
        skip(f"this needs {probe}: build the tests with nvcc on PATH")
    run = [build / "bin/gpushim", "run", "--sms", 16, "--", probe]

    with Program(run) as keeper:
        # The baseline joins the same daemon, since MPS by itself changes how long a start takes.
        same_mps = {"CUDA_MPS_PIPE_DIRECTORY": keeper.ask("pipes")}
        pairs = [(time_program([probe], same_mps), time_program(run, {})) for _ in range(TRIALS)]

    added = []
    for index, until in enumerate(("the first kernel's end", "exit")):
        plain, ours = (statistics.median(pair[side][index] for pair in pairs) for side in (0, 1))
        print(f"to {until}: {plain:.1f} ms under MPS alone, {ours:.1f} ms under run")
        added.append(ours - plain)
    claim = f"run adds at most {MOST_ADDED_MS} ms to a program's start ({added[0]:.1f} ms)"
    return 0 if conclude(added[0] <= MOST_ADDED_MS, claim) else 1


if __name__ == "__main__":
    sys.exit(main())
