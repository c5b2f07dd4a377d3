"""A GPU: its attributes, facts and topology, and the partitions made of it."""

import ctypes
import dataclasses
from collections.abc import Callable, Iterable
from typing import Generic, Literal, NoReturn, TypeVar, overload

from . import _abi
from ._errors import InvalidArgumentError
from ._library import (
    cluster_flags,
    decode,
    encode,
    library,
    read_handle,
    read_int,
    to_enum,
    to_int,
)
from ._partition import Partition
from ._quirks import Verdict, find_quirk, gather_facts, make_verdict

Vendor = Literal["nvidia", "amd"]
_Value = TypeVar("_Value")


@dataclasses.dataclass(frozen=True)
class Tpc:
    """One TPC: its GPC and its mask bits. What is unknown is None."""

    gpc: int | None
    stream_bit: int | None
    hook_bit: int | None


@dataclasses.dataclass(frozen=True)
class Topology:
    """A calibrated device. Each note is "" where that part was found, and else says why not."""

    sm_count: int
    tpc_count: int
    sms_per_tpc: int
    tpcs: tuple[Tpc, ...]
    gpcs: tuple[tuple[int, ...], ...]
    stream_field_offset: int | None
    hook_layout: str
    gpc_note: str
    stream_note: str
    hook_note: str


@dataclasses.dataclass(frozen=True)
class GuardReport:
    """What the launch hook has seen. `mode` is "off", "on" or "log-only"."""

    mode: str
    clusters_widened: int
    cooperative_widened: int
    unconfined: int
    graphs_stuck: int


def device_count(vendor: Vendor = "nvidia") -> int:
    """Counts the vendor's visible GPUs. With none, the exception says why."""
    return read_int(library().device_count, to_enum("vendor", vendor, _abi.VENDORS))


def device(ordinal: int = 0, vendor: Vendor = "nvidia") -> "Device":
    """Finds a GPU by the vendor's ordinal. It creates no context."""
    return Device(ordinal, vendor)


class _Attribute(Generic[_Value]):
    """A read-only property for one gpushim_attribute."""

    def __init__(self, number: int, convert: Callable[[int], _Value]) -> None:
        self.number = number
        self._convert = convert

    @overload
    def __get__(self, instance: None, owner: type) -> "_Attribute[_Value]": ...
    @overload
    def __get__(self, instance: "Device", owner: type) -> _Value: ...
    def __get__(self, instance: "Device | None", owner: type) -> "_Value | _Attribute[_Value]":
        if instance is None:
            return self
        return self._convert(read_int(library().device_attribute, instance._handle, self.number))

    def __set__(self, instance: "Device", value: NoReturn) -> None:
        raise AttributeError("a device's attributes are read-only")


class Device:
    """One GPU. Sizes are in bytes. On AMD, read CU for both SM and TPC."""

    sm_count = _Attribute(0, int)
    warp_size = _Attribute(1, int)
    compute_major = _Attribute(2, int)
    compute_minor = _Attribute(3, int)
    threads_per_block = _Attribute(4, int)
    threads_per_sm = _Attribute(5, int)
    shared_memory_per_block = _Attribute(6, int)
    shared_memory_per_block_optin = _Attribute(7, int)
    shared_memory_per_sm = _Attribute(8, int)
    memory_pools = _Attribute(9, bool)
    cluster_launch = _Attribute(10, bool)
    cooperative_launch = _Attribute(11, bool)
    tensor_maps = _Attribute(12, bool)
    integrated = _Attribute(13, bool)

    def __init__(self, ordinal: int = 0, vendor: Vendor = "nvidia") -> None:
        self.ordinal = to_int("ordinal", ordinal)
        self.vendor = vendor
        self._handle = read_handle(
            library().device_get, to_enum("vendor", vendor, _abi.VENDORS), self.ordinal
        )

    def __repr__(self) -> str:
        return f"<gpushim.Device {self.ordinal}: {self.name}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self._handle == other._handle

    def __hash__(self) -> int:
        return hash(self._handle)

    def __reduce__(self) -> tuple[object, ...]:
        return Device, (self.ordinal, self.vendor)

    @property
    def name(self) -> str:
        return decode(library().device_name(self._handle))

    @property
    def architecture(self) -> str:
        """The compiler target, such as "sm_90"."""
        return decode(library().device_architecture(self._handle))

    @property
    def memory(self) -> int:
        return int(library().device_memory(self._handle))

    @property
    def tpc_count(self) -> int:
        count = ctypes.c_int()
        library().device_tpcs(self._handle, count, None)
        return count.value

    @property
    def sms_per_tpc(self) -> int:
        return read_int(library().device_tpcs, self._handle, None)

    def vendor_attribute(self, number: int) -> int:
        """Any attribute, by its CUdevice_attribute or hipDeviceAttribute_t number."""
        return read_int(library().device_vendor_attribute, self._handle, to_int("number", number))

    def facts(self) -> dict[str, str]:
        """What is known of this GPU and its software, in the form that `judge` takes."""
        return gather_facts(self._handle)

    def verdict(self, id: str) -> Verdict:
        """Whether a quirk applies to this GPU."""
        verdict, reason = ctypes.c_int(), ctypes.c_char_p()
        library().device_verdict(self._handle, find_quirk(id), verdict, reason)
        return make_verdict(id, verdict.value, reason.value or b"")

    def topology(self) -> Topology:
        """Calibrates the device if need be, and describes it."""
        found = _abi.Topology()
        library().device_topology(self._handle, found)
        tpcs = tuple(self._tpc(index) for index in range(found.tpc_count))
        return Topology(
            sm_count=found.sm_count,
            tpc_count=found.tpc_count,
            sms_per_tpc=found.sms_per_tpc,
            tpcs=tpcs,
            gpcs=tuple(
                tuple(index for index, tpc in enumerate(tpcs) if tpc.gpc == gpc)
                for gpc in range(found.gpc_count)
            ),
            stream_field_offset=_known(found.stream_field_offset),
            hook_layout=decode(found.hook_layout),
            gpc_note=decode(found.gpc_note),
            stream_note=decode(found.stream_note),
            hook_note=decode(found.hook_note),
        )

    def partition(
        self,
        *,
        tpcs: str | Iterable[int] | None = None,
        sms: int | None = None,
        share: float | None = None,
        gpcs: str | Iterable[int] | None = None,
    ) -> Partition:
        """One partition. Two calls by `sms` or `share` overlap: use `split` for disjoint ones."""
        _require_one(tpcs=tpcs, sms=sms, share=share, gpcs=gpcs)
        choice: object
        if tpcs is not None:
            make, choice = library().partition_from_list, _as_list("tpcs", tpcs)
        elif gpcs is not None:
            make, choice = library().partition_from_gpcs, _as_list("gpcs", gpcs)
        elif sms is not None:
            make, choice = library().partition_from_count, self._whole_tpcs(sms)
        else:
            make, choice = library().partition_from_share, ctypes.c_double(share or 0)
        return Partition(self, read_handle(make, self._handle, choice))

    def split(
        self,
        shares: Iterable[float] | None = None,
        *,
        sms: Iterable[int] | None = None,
        spread: bool = False,
        within: Partition | None = None,
        no_clusters: bool = False,
    ) -> list[Partition]:
        """Disjoint partitions, packed into few GPCs or spread over many. The rest stays free."""
        _require_one(shares=shares, sms=sms)
        plan = _abi.Plan(
            within=None if within is None else within._handle,
            placement=_abi.PLACEMENTS.index("spread" if spread else "packed"),
            flags=cluster_flags(no_clusters),
        )
        if shares is not None:
            fractions = list(shares)
            plan.count = len(fractions)
            plan.shares = (ctypes.c_double * plan.count)(*fractions)
        elif sms is not None:
            counts = [self._whole_tpcs(count) for count in sms]
            plan.count = len(counts)
            plan.tpc_counts = (ctypes.c_int * plan.count)(*counts)
        handles = (ctypes.c_void_p * plan.count)()
        library().partition_split(self._handle, plan, handles)
        return [Partition(self, handle) for handle in handles]

    def enable_guard(self, log_only: bool = False) -> None:
        """Installs the launch hook for good. No profiler can attach afterwards."""
        mode = _abi.GUARD_MODES.index("log-only" if log_only else "on")
        library().guard_enable(self._handle, mode)

    def guard_report(self) -> GuardReport:
        """The guard's counts. It does not install the hook."""
        found = _abi.GuardReport()
        library().guard_read(self._handle, found)
        return GuardReport(
            mode=_abi.GUARD_MODES[found.mode],
            clusters_widened=found.clusters_widened,
            cooperative_widened=found.cooperative_widened,
            unconfined=found.unconfined,
            graphs_stuck=found.graphs_stuck,
        )

    def clear_process_partition(self) -> None:
        """Undoes Partition.apply_to_process."""
        library().process_clear_partition(self._handle)

    def _tpc(self, index: int) -> Tpc:
        found = _abi.Tpc()
        library().device_tpc(self._handle, index, found)
        return Tpc(_known(found.gpc), _known(found.stream_bit), _known(found.hook_bit))

    def _whole_tpcs(self, sms: int) -> int:
        per_tpc = self.sms_per_tpc
        count, rest = divmod(to_int("sms", sms), per_tpc)
        if rest or not 0 < count <= self.tpc_count:
            raise InvalidArgumentError(
                f"sms is {sms}, but this GPU has {self.tpc_count} TPCs of {per_tpc} SMs; use a "
                f"multiple of {per_tpc} from {per_tpc} to {self.tpc_count * per_tpc}"
            )
        return count


def _known(value: int) -> int | None:
    return None if value < 0 else value


def _require_one(**choices: object) -> None:
    given = [name for name, value in choices.items() if value is not None]
    if len(given) != 1:
        raise TypeError(
            f"give exactly one of {', '.join(choices)}; got {' and '.join(given) or 'none'}"
        )


def _as_list(name: str, numbers: str | Iterable[int]) -> bytes:
    if isinstance(numbers, str):
        return encode(name, numbers)
    if not isinstance(numbers, Iterable):
        raise TypeError(f'{name} is {numbers!r}, but must list them, as "0,4-7" or range(8) do')
    return ",".join(str(to_int(f"an entry of {name}", number)) for number in numbers).encode()
