"""The table of results, and whether each claim held."""

from itertools import pairwise

from partitioned import Outcome
from serving import Result

LEAST_MOVE_GAIN, LEAST_LATENCY_GAIN = 5, 3
# Two runs of one set-up differ by about this much, so a smaller gap shows nothing.
NOISE = 0.03


def print_table(results: list[Result]) -> None:
    print(f"{'':16} {'SMs: decode':>11} prefill  steps  p50 ms  p99 ms  prefill tokens/s")
    for row in results:
        print(
            f"{row.name:16} {row.decode_sms:11} {row.prefill_sms:7} {row.steps:6}"
            f" {row.p50_ms:7.3f} {row.p99_ms:7.3f} {row.tokens_per_second:17,.0f}"
        )


def p99_at(curve: list[Result], rate: float) -> float | None:
    """The p99 at a prefill throughput, interpolated; None outside what was measured."""
    for low, high in pairwise(sorted(curve, key=lambda row: row.tokens_per_second)):
        if low.tokens_per_second <= rate < high.tokens_per_second:
            along = (rate - low.tokens_per_second) / (
                high.tokens_per_second - low.tokens_per_second
            )
            return low.p99_ms + along * (high.p99_ms - low.p99_ms)
    return None


def conclude(held: bool, claim: str) -> bool:
    print(f"{'held' if held else 'DID NOT HOLD'}: {claim}")
    return held


def compare_with_green(ours: list[Result], green: list[Result]) -> list[float]:
    """Prints the ratios, and returns those of p99 at equal throughput."""
    print(f"\n{ours[0].name}, as a multiple of green contexts:")
    ratios = []
    for row, peer in zip(ours, green, strict=True):
        equal = "beyond their range of throughput"
        if p99 := p99_at(green, row.tokens_per_second):
            ratios.append(row.p99_ms / p99)
            equal = f"at equal throughput, p99 {ratios[-1]:.2f}"
        print(
            f"  {row.decode_sms} SMs: at the same size, p99 {row.p99_ms / peer.p99_ms:.2f} and"
            f" throughput {row.tokens_per_second / peer.tokens_per_second:.2f}; {equal}"
        )
    return ratios


def matches_green(ratios: list[float]) -> bool:
    claim = (
        f"with a graph for each split, decode p99 is at most {NOISE:.0%} above green contexts'"
        " at equal prefill throughput"
    )
    if not ratios:
        return conclude(False, f"{claim} (nothing to compare: give --sms a wider range)")
    span = f"{min(ratios):.2f} to {max(ratios):.2f} times theirs"
    return conclude(max(ratios) <= 1 + NOISE, f"{claim} ({span})")


def judge(baselines: list[Result], outcome: Outcome) -> bool:
    shared, _priority, *green = baselines
    latency_gain = shared.p99_ms / max(row.p99_ms for row in outcome.tuned + outcome.moved)
    move_gain = outcome.recapture_ms / outcome.move_ms
    ratios = compare_with_green(outcome.tuned, green)
    compare_with_green(outcome.moved, green)
    print()
    verdicts = [
        matches_green(ratios),
        conclude(
            latency_gain >= LEAST_LATENCY_GAIN,
            f"decode p99 is at least {LEAST_LATENCY_GAIN} times lower than shared at every split"
            f" ({latency_gain:.1f} times at the worst)",
        ),
        conclude(
            move_gain >= LEAST_MOVE_GAIN,
            f"moving the graph is at least {LEAST_MOVE_GAIN} times faster than capturing it again"
            f" ({outcome.move_ms:.3f} against {outcome.recapture_ms:.3f} ms:"
            f" {move_gain:.1f} times)",
        ),
    ]
    return all(verdicts)
