"""The serving loop: decode steps back to back, while prefill keeps the GPU busy."""

import statistics
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import torch
from transformer import PREFILL_TOKENS

# Enough to outlast the slowest decode step.
QUEUED_BATCHES = 4


@dataclass(frozen=True)
class Result:
    name: str
    decode_sms: int
    prefill_sms: int
    steps: int
    p50_ms: float
    p99_ms: float
    tokens_per_second: float


@dataclass(frozen=True)
class Work:
    """A graph, and the stream to replay it on."""

    graph: torch.cuda.CUDAGraph
    stream: torch.cuda.Stream


def capture(step: Callable[[], None], *, warm_up: bool = True, pool: object = None) -> Work:
    """Captures on the current stream."""
    stream = torch.cuda.current_stream()
    if warm_up:
        step()
        stream.synchronize()
    graph = torch.cuda.CUDAGraph()
    # torch.cuda.graph() would also empty the allocator's cache, and so slow a timed capture.
    graph.capture_begin(pool=pool)
    step()
    graph.capture_end()
    return Work(graph, stream)


class Server:
    """One thread feeds both streams, so no step ever waits for Python's lock. Prefill is a graph
    too, so feeding it hardly pauses decode."""

    def __init__(self) -> None:
        self.queued: deque[torch.cuda.Event] = deque()
        self.finished: list[torch.cuda.Event] = []

    def feed(self, prefill: Work) -> None:
        while self.queued and self.queued[0].query():
            self.finished.append(self.queued.popleft())
        while len(self.queued) < QUEUED_BATCHES:
            with torch.cuda.stream(prefill.stream):
                prefill.graph.replay()
                self.queued.append(torch.cuda.Event(enable_timing=True))
                self.queued[-1].record()

    def step(self, decode: Work, prefill: Work) -> float:
        """The milliseconds that the host waits for one decode step."""
        self.feed(prefill)
        done = torch.cuda.Event()
        start = time.perf_counter()
        decode.graph.replay()
        done.record(decode.stream)
        done.synchronize()
        return (time.perf_counter() - start) * 1e3

    def measure(
        self, name: str, sms: tuple[int, int], decode: Work, prefill: Work, seconds: float
    ) -> Result:
        """Prefill is still queued on return, so the caller can change the split under load."""
        with torch.cuda.stream(decode.stream):
            # Batches queued before a change of split keep the old one: let them through first.
            self.finished.clear()
            while len(self.finished) <= QUEUED_BATCHES:
                self.step(decode, prefill)
            del self.finished[:-1]

            latencies: list[float] = []
            end = time.perf_counter() + seconds
            while time.perf_counter() < end or len(self.finished) < 2 or len(latencies) < 2:
                latencies.append(self.step(decode, prefill))
        elapsed = self.finished[0].elapsed_time(self.finished[-1]) / 1e3
        rate = (len(self.finished) - 1) * PREFILL_TOKENS / elapsed
        cuts = statistics.quantiles(latencies, n=100, method="inclusive")
        return Result(name, *sms, len(latencies), cuts[49], cuts[98], rate)
