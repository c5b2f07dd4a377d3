"""The same loop with gpushim: the split changes under load, and the streams stay."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from serving import Result, Server, Work, capture
from transformer import Transformer

import gpushim

TRIALS = 101


@dataclass(frozen=True)
class Outcome:
    tuned: list[Result]  # A decode graph for each split, as green contexts must have.
    moved: list[Result]  # One decode graph for all splits.
    move_ms: float
    recapture_ms: float
    guard: str


def time_to_next_step(prepare: Callable[[int], torch.cuda.CUDAGraph], trial: int) -> float:
    """Milliseconds from a change of split until a step has been launched on it. The launch counts,
    since that is when the driver prepares a new or a moved graph."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    graph = prepare(trial)
    graph.replay()
    milliseconds = (time.perf_counter() - start) * 1e3
    torch.cuda.synchronize()
    return milliseconds


def split(
    device: gpushim.Device, decode_sms: int, spread: bool
) -> tuple[gpushim.Partition, gpushim.Partition]:
    """Decode chooses first, since it needs the memory bandwidth of many GPCs."""
    (decode,) = device.split(sms=[decode_sms], spread=spread)
    others = set(range(device.sm_count // device.sms_per_tpc)) - set(decode.tpcs)
    return decode, device.partition(tpcs=sorted(others))


def measure(sizes: list[int], seconds: float, spread: bool, log_only: bool) -> Outcome:
    model = Transformer()
    device = gpushim.device(0)
    device.enable_guard(log_only=log_only)  # A graph can move only if this comes before capture.
    splits = [split(device, size, spread) for size in sizes]
    decode_stream, prefill_stream = (partition.stream() for partition in splits[0])

    def capture_on(stream: gpushim.Stream, side: int, step: Callable[[], None]) -> list[Work]:
        graphs = []
        for partitions in splits:
            stream.move_to(partitions[side])
            with stream:  # This also tells cuBLAS the partition's SM count.
                graphs.append(capture(step))
        return graphs

    decodes = capture_on(decode_stream, 0, model.decode)
    prefills = capture_on(prefill_stream, 1, model.prefill)
    # A moved graph keeps the kernels that cuBLAS chose. Those for the smallest partition fit all.
    decode = decodes[0]

    server, tuned, moved = Server(), [], []
    counts = [(one.sm_count, other.sm_count) for one, other in splits]
    for sms, own, prefill in zip(counts, decodes, prefills, strict=True):
        tuned.append(server.measure("gpushim", sms, own, prefill, seconds))
    for sms, (for_decode, _), prefill in zip(counts, splits, prefills, strict=True):
        for_decode.move(decode.graph)
        moved.append(server.measure("gpushim, moved", sms, decode, prefill, seconds))

    ends = (splits[0][0], splits[-1][0])

    def move(trial: int) -> torch.cuda.CUDAGraph:
        ends[trial % 2].move(decode.graph)
        return decode.graph

    def recapture(trial: int) -> torch.cuda.CUDAGraph:
        decode_stream.move_to(ends[trial % 2])
        return capture(model.decode, warm_up=False, pool=decode.graph.pool()).graph

    with decode_stream:
        pairs = [
            (time_to_next_step(move, trial), time_to_next_step(recapture, trial))
            for trial in range(TRIALS)
        ]
    move_ms, recapture_ms = (statistics.median(times) for times in zip(*pairs, strict=True))
    return Outcome(tuned, moved, move_ms, recapture_ms, str(device.guard_report()))
