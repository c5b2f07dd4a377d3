"""A short PyTorch job beside a batch job in another process: time-sliced, under MPS alone, and
under `gpushim run`. Neither program knows of gpushim."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from programs import Program, conclude, private_mps, set_up

JOB = [
    sys.executable,
    *(Path(__file__).with_name(name) for name in ("tell_cublas.py", "torch_jobs.py")),
]
SHORT_SMS, BATCH_SMS = 32, 96
LEAST_GAIN = 3


def measure(
    name: str,
    prefixes: Sequence[Sequence[object]] = ((), ()),
    environment: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    with (
        Program([*prefixes[0], *JOB, "short"], environment) as short,
        Program([*prefixes[1], *JOB, "batch"], environment) as batch,
    ):
        short.read()
        batch.read()
        batch.tell("start")
        latency = json.loads(short.ask("start"))
        throughput = json.loads(batch.ask("stop"))
        if short.finish() or batch.finish():
            sys.exit(f"failed: a job ended with an error ({name})")
    print(
        f"{name:24} {latency['median_us']:10.0f} {latency['p99_us']:8.0f}"
        f" {throughput['tflops']:15.0f}  {latency['digest'][:8]} {throughput['digest'][:8]}",
        flush=True,
    )
    return {"median": latency["median_us"], "outputs": (latency["digest"], throughput["digest"])}


def main() -> int:
    build = set_up(__doc__, least_sms=SHORT_SMS + BATCH_SMS, torch=True)

    def confined(*flags: str) -> list[list[object]]:
        run = [build / "bin/gpushim", "run", *flags]
        return [[*run, "--sms", sms, "--"] for sms in (SHORT_SMS, BATCH_SMS)]

    print(f"{'':24} {'median µs':>10} {'p99 µs':>8} {'batch TFLOP/s':>15}  outputs")
    unconfined = measure("time-sliced")
    with private_mps() as variables:
        mps = measure("MPS alone", environment=variables)
    measure("gpushim run --log-only", confined("--log-only"))
    ours = measure(f"gpushim run, {SHORT_SMS}+{BATCH_SMS} SMs", confined())

    gain = mps["median"] / ours["median"]
    verdicts = [
        conclude(
            gain >= LEAST_GAIN,
            f"the short job's median is at least {LEAST_GAIN} times lower than under MPS alone"
            f" ({gain:.1f} times)",
        ),
        conclude(
            ours["outputs"] == unconfined["outputs"], "both outputs equal an unconfined run's"
        ),
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
