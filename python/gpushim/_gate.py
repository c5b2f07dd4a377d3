"""The launch gate."""

import math
from typing import Literal

from . import _abi
from ._errors import InvalidArgumentError
from ._library import encode, library, read_handle, to_enum, to_int, when_collected

_LONGEST_TIMEOUT = 1e9


class Gate:
    """A phase barrier for the threads of one process that launch NCCL work.

    `timeout` is in seconds, and None waits for ever. The default mode is what GPUSHIM_GATE says.
    """

    def __init__(
        self,
        ranks: int,
        name: str | None = None,
        timeout: float | None = 30.0,
        mode: Literal["default", "on", "auto", "off"] = "default",
    ) -> None:
        options = _abi.GateOptions(
            name=None if name is None else encode("name", name),
            ranks=to_int("ranks", ranks),
            mode=to_enum("mode", mode, _abi.GATE_MODES),
            timeout_ms=_milliseconds(timeout),
        )
        self._handle = read_handle(library().gate_create, options)
        when_collected(self, library().gate_destroy, self._handle)

    def __reduce__(self) -> str:
        raise TypeError("a Gate joins the threads of one process, and cannot be copied or pickled")

    @property
    def is_on(self) -> bool:
        """Whether it holds ranks back."""
        return bool(library().gate_is_on(self._handle))

    def arrive(self, rank: int) -> None:
        """Says that a rank is ready to launch, and returns at once."""
        library().gate_arrive(self._handle, to_int("rank", rank))

    def wait(self, rank: int) -> None:
        """Waits for all ranks. After TimedOutError the arrival stands, so call it again."""
        library().gate_wait(self._handle, to_int("rank", rank))

    def pass_(self, rank: int) -> None:
        """Arrives, then waits."""
        library().gate_pass(self._handle, to_int("rank", rank))


def _milliseconds(timeout: float | None) -> int:
    if timeout is None:
        return _abi.GATE_FOREVER
    if not 0 < timeout <= _LONGEST_TIMEOUT:
        raise InvalidArgumentError(
            f"timeout is {timeout}, but must be above 0 and at most {_LONGEST_TIMEOUT:g} seconds; "
            "None waits for ever"
        )
    return math.ceil(timeout * 1000)
