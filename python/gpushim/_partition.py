"""A set of TPCs, and the ways to confine work to it."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Literal

from . import _abi, _pool, _stream
from ._errors import InvalidArgumentError, PooledStreamWarning
from ._handles import graph_handles, is_from_torch_pool
from ._library import cluster_flags, decode, library, read_int, to_enum, to_int, when_collected

if TYPE_CHECKING:
    from ._device import Device

Backend = Literal["auto", "stream-field", "green-context", "cu-mask"]


class Partition:
    """A set of one device's TPCs, from Device.partition or Device.split. It never changes."""

    def __init__(self, device: Device, handle: int) -> None:
        self.device = device
        self._handle = handle
        self._list = decode(library().partition_list(handle))
        when_collected(self, library().partition_destroy, handle)

    def __str__(self) -> str:
        return self._list

    def __repr__(self) -> str:
        return f"<gpushim.Partition of GPU {self.device.ordinal}: TPCs {self}, {self.sm_count} SMs>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Partition) and (self.device, self._list) == (
            other.device,
            other._list,
        )

    def __hash__(self) -> int:
        return hash((self.device, self._list))

    def __reduce__(self) -> tuple[object, ...]:
        return _remake, (self.device, self._list)

    @property
    def tpcs(self) -> tuple[int, ...]:
        """Its TPCs in order. str(partition) gives them as a list such as "0,4-7"."""
        runs = [run.split("-") for run in self._list.split(",")]
        return tuple(tpc for run in runs for tpc in range(int(run[0]), int(run[-1]) + 1))

    @property
    def sms(self) -> tuple[int, ...]:
        """The %smid of each of its SMs."""
        per_tpc = self.device.sms_per_tpc
        return tuple(tpc * per_tpc + half for tpc in self.tpcs for half in range(per_tpc))

    @property
    def sm_count(self) -> int:
        return int(library().partition_sm_count(self._handle))

    @property
    def largest_cluster(self) -> int:
        """The most blocks that a cluster can have and be sure to fit; 0 without clusters."""
        return read_int(library().partition_largest_cluster, self._handle)

    def fits(
        self, cluster_blocks: int = 0, cooperative_blocks: int = 0, blocks_per_sm: int = 1
    ) -> bool:
        """Whether a launch with such clusters, or such a cooperative grid, is sure to fit."""
        launch = _abi.Launch(
            cluster_blocks=to_int("cluster_blocks", cluster_blocks),
            cooperative_blocks=to_int("cooperative_blocks", cooperative_blocks),
            blocks_per_sm=to_int("blocks_per_sm", blocks_per_sm),
        )
        return bool(read_int(library().partition_fits, self._handle, launch))

    def stream(
        self,
        backend: Backend = "auto",
        priority: int = 0,
        no_clusters: bool = False,
        *,
        sync: bool = True,
        tell_cublas: bool = True,
    ) -> _stream.Stream:
        """A stream on this partition that nobody else holds. It installs no hook.

        `no_clusters` is the caller's word that no kernel there has clusters. `sync` and
        `tell_cublas` say what `with` does: see Stream.
        """
        request = _pool.Request(
            self,
            to_enum("backend", backend, _abi.BACKENDS),
            to_int("priority", priority),
            cluster_flags(no_clusters),
        )
        return _stream.Stream(_pool.Lease(request), sync, tell_cublas)

    def bind(self, stream: object, no_clusters: bool = False) -> None:
        """Confines an existing stream's later launches, and keeps it alive until `unbind`."""
        if is_from_torch_pool(stream):
            warnings.warn(
                "torch.cuda.Stream() hands out streams from a shared pool of 32, so binding one "
                "also confines whoever else gets it; use partition.stream() instead",
                PooledStreamWarning,
                stacklevel=2,
            )
        _stream.bind(stream, self, cluster_flags(no_clusters))

    def apply_to_process(self) -> None:
        """Confines every later launch on the device that has no partition. Installs the hook."""
        library().process_set_partition(self._handle)

    def apply_to_next_launch(self) -> None:
        """Confines this thread's next kernel launch. Installs the hook."""
        library().next_launch_set_partition(self._handle)

    def move(self, graph: object, source: int | None = None) -> None:
        """Moves a graph here from its next launch on, with no new capture. Installs the hook.

        `graph` is PyTorch's, CuPy's, or a CUgraphExec as an integer, with its CUgraph in `source`.
        """
        _set_graph_partition(graph, source, self._handle)


def cancel_next_launch() -> None:
    """Undoes this thread's Partition.apply_to_next_launch."""
    library().next_launch_set_partition(None)


def reset_graph(graph: object, source: int | None = None) -> None:
    """Gives a moved graph back the partition that it was captured with, or else the process's."""
    _set_graph_partition(graph, source, None)


def _set_graph_partition(graph: object, source: int | None, partition: int | None) -> None:
    executable, source = graph_handles(graph, source)
    try:
        library().graph_set_partition(executable, source, partition)
    except InvalidArgumentError as error:
        if isinstance(graph, int) or source is not None or "before the hook" not in str(error):
            raise
        raise InvalidArgumentError(
            f"{error}. In PyTorch, call device.enable_guard() before the capture, or capture "
            "into torch.cuda.CUDAGraph(keep_graph=True)"
        ) from None


def _remake(device: Device, tpcs: str) -> Partition:
    return device.partition(tpcs=tpcs)
