"""How much memory the tensors of a device take."""

from typing import NamedTuple

from . import _core, _named


class MemoryStats(NamedTuple):
    """Bytes of tensors, in the whole process. On "meta", those that they would take."""

    live_bytes: int
    peak_bytes: int
    uncounted: int  # allocations of a symbolic or unknown size, which the bytes leave out


def memory_stats(device: _named.device | str = "cpu") -> MemoryStats:
    """The bytes of the tensors on `device` now, and at their peak since the last reset."""
    return MemoryStats(*_core.device_usage(str(_named.device(device))))


def reset_peak_memory_stats(device: _named.device | str = "cpu") -> None:
    """Starts the peak of `device` again from the bytes that are live."""
    _core.reset_device_peak(str(_named.device(device)))
