"""One exception for each status of the library."""


class Error(Exception):
    """A call failed. `driver_code` is the CUresult or hipError_t behind that, or 0."""

    def __init__(self, message: str, driver_code: int = 0) -> None:
        super().__init__(message)
        self.driver_code = driver_code


class InvalidArgumentError(Error, ValueError):
    """An argument or environment variable breaks a rule."""


class OutOfMemoryError(Error, MemoryError):
    """Host memory ran out."""


class NoDriverError(Error):
    """The vendor's library cannot be loaded."""


class StubDriverError(Error):
    """The toolkit's link-time stub was loaded instead of a driver."""


class DriverTooOldError(Error):
    """The driver lacks a function that the call needs."""


class NoDeviceError(Error):
    """The driver works and sees no GPU."""


class DriverError(Error):
    """A driver call failed."""


class UnsupportedError(Error):
    """This GPU, driver or stream cannot do what was asked."""


class UnconfirmedError(Error):
    """A private driver interface failed its probe."""


class TimedOutError(Error, TimeoutError):
    """A deadline passed."""


class SystemCallError(Error):
    """A call to the operating system failed."""


class ConflictError(Error):
    """Something else holds what the call needs."""


class PeerLostError(Error):
    """A rank that the call waits for is gone."""


class LibraryNotFoundError(Error):
    """libgpushim itself cannot be loaded."""


class PooledStreamWarning(UserWarning):
    """A stream from PyTorch's shared pool was given a partition."""


BY_STATUS: dict[int, type[Error]] = {
    1: InvalidArgumentError,
    2: OutOfMemoryError,
    3: NoDriverError,
    4: StubDriverError,
    5: DriverTooOldError,
    6: NoDeviceError,
    7: DriverError,
    8: UnsupportedError,
    9: UnconfirmedError,
    10: TimedOutError,
    11: SystemCallError,
    12: ConflictError,
    13: PeerLostError,
}
