"""Tenon's exceptions. Each is also the built-in one that code written for PyTorch catches."""


class TenonError(Exception):
    """Any failure that Tenon reports."""


class ArgumentError(TenonError, TypeError):
    """A missing, unknown or wrongly typed argument."""


class InvalidValueError(TenonError, ValueError, RuntimeError):
    """An argument of the right type, with a value that is not allowed."""


class IntegerOverflowError(InvalidValueError, OverflowError):
    """An integer that does not fit in 64 bits."""


class ShapeError(TenonError, RuntimeError):
    """Sizes or axis names that do not fit, or a size that overflows."""


class DTypeError(TenonError, RuntimeError, TypeError):
    """A dtype that the operator does not take."""


class IndexingError(TenonError, IndexError):
    """An axis or index that is out of range, or of a kind that cannot be used."""


class DivisionByZeroError(TenonError, RuntimeError, ZeroDivisionError):
    """Integer division by zero."""


class AutogradError(TenonError, RuntimeError):
    """A gradient that cannot be recorded or computed."""


class DeviceError(TenonError, RuntimeError):
    """An unknown device, or tensors on different ones."""


class OutOfMemoryError(TenonError, MemoryError, RuntimeError):
    """Memory that could not be allocated."""


class DefinitionError(TenonError, RuntimeError):
    """A mistake in the text of an operator."""


class LinAlgError(TenonError, RuntimeError):
    """A matrix that cannot be factorised, such as a singular one."""


class FileError(TenonError, OSError):
    """A file that cannot be read or written, or is not what it should be."""


class MissingFileError(FileError, FileNotFoundError):
    """A file that is not there to be read."""


class CallbackError(TenonError, RuntimeError):
    """A callback that broke its contract, or failed outside Python."""


# By tn_status.
_BY_STATUS: dict[int, type[TenonError]] = {
    1: ArgumentError,
    2: InvalidValueError,
    3: ShapeError,
    4: DTypeError,
    5: IndexingError,
    6: DivisionByZeroError,
    7: AutogradError,
    8: DeviceError,
    9: OutOfMemoryError,
    10: DefinitionError,
    11: LinAlgError,
    12: FileError,
    13: CallbackError,
}


def _for_status(status: int) -> type[TenonError]:
    return _BY_STATUS.get(status, TenonError)
