"""The driver's handles inside other libraries' streams and graphs."""

from typing import Any

from ._errors import InvalidArgumentError

_POINTER_RANGE = range(2**64)
_STREAM_PROTOCOL_VERSION = 0


def stream_handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        # Early adopters of the protocol made it a property.
        protocol = stream.__cuda_stream__
        version, handle = protocol() if callable(protocol) else protocol
        if version != _STREAM_PROTOCOL_VERSION:
            raise InvalidArgumentError(
                f"__cuda_stream__ has version {version}, but only {_STREAM_PROTOCOL_VERSION} is "
                "known; pass the stream's handle as an integer"
            )
        return _pointer("stream", handle)
    if hasattr(stream, "cuda_stream"):
        return _pointer("stream", stream.cuda_stream)
    # CuPy's events and memory have a `ptr` too.
    if hasattr(stream, "ptr") and hasattr(stream, "wait_event"):
        return _pointer("stream", stream.ptr)
    if isinstance(stream, int):
        return _pointer("stream", stream)
    raise TypeError(
        f"stream is {stream!r}; pass a PyTorch or CuPy stream, an object with __cuda_stream__, "
        "or a handle as an integer"
    )


def is_from_torch_pool(stream: Any) -> bool:
    """PyTorch's id for a stream is its handle if it is the default one or external."""
    return hasattr(stream, "stream_id") and getattr(stream, "cuda_stream", 0) not in (
        0,
        stream.stream_id,
    )


def graph_handles(graph: Any, source: int | None) -> tuple[int, int | None]:
    """The CUgraphExec, and the CUgraph that it came from where that is known."""
    if hasattr(graph, "raw_cuda_graph_exec"):
        return _torch_graph_handles(graph)
    if hasattr(graph, "graphExec"):
        return graph.graphExec, graph.graph
    if isinstance(graph, int):
        return _pointer("graph", graph), None if source is None else _pointer("source", source)
    raise TypeError(
        f"graph is {graph!r}; pass a torch.cuda.CUDAGraph of a PyTorch that has "
        "raw_cuda_graph_exec, a CuPy graph, or a CUgraphExec as an integer"
    )


def _torch_graph_handles(graph: Any) -> tuple[int, int | None]:
    try:
        source = graph.raw_cuda_graph()
    except RuntimeError:
        source = None
    try:
        return graph.raw_cuda_graph_exec(), source
    except RuntimeError as error:
        if source is None:
            raise InvalidArgumentError(
                "the CUDAGraph holds no graph; finish capturing it before moving it"
            ) from error
    # With keep_graph=True, PyTorch puts this off until the first replay.
    graph.instantiate()
    return graph.raw_cuda_graph_exec(), source


def _pointer(name: str, value: object) -> int:
    if not isinstance(value, int) or isinstance(value, bool):
        raise TypeError(f"{name} has the handle {value!r}, but a handle must be an integer")
    if int(value) not in _POINTER_RANGE:
        raise InvalidArgumentError(f"{name} has the handle {value}, which is no 64-bit address")
    return int(value)
