"""The ranges of the dtypes."""

import math

from . import _core
from .errors import DTypeError

# Bits of exponent and of fraction.
_FLOAT_FIELDS = {
    _core.float16: (5, 10),
    _core.bfloat16: (8, 7),
    _core.float32: (8, 23),
    _core.float64: (11, 52),
}
_REAL_PARTS = {_core.complex64: _core.float32, _core.complex128: _core.float64}
_INTEGERS = (_core.uint8, _core.int8, _core.int16, _core.int32, _core.int64)


def _name(dtype: _core.dtype) -> str:
    return repr(dtype).removeprefix("tenon.")


class finfo:
    """The range and precision of a floating dtype, or of the parts of a complex one."""

    __module__ = "tenon"

    def __init__(self, type: _core.dtype = _core.float32) -> None:
        real = _REAL_PARTS.get(type, type)
        if real not in _FLOAT_FIELDS:
            raise DTypeError(f"finfo: expected a floating or complex dtype, got {type!r}")
        exponent_bits, fraction_bits = _FLOAT_FIELDS[real]
        max_exponent = (1 << (exponent_bits - 1)) - 1
        self.dtype = _name(real)
        self.bits = 8 * real.itemsize
        self.eps = math.ldexp(1, -fraction_bits)
        self.max = math.ldexp(2 - self.eps, max_exponent)
        self.min = -self.max
        self.smallest_normal = self.tiny = math.ldexp(1, 1 - max_exponent)
        self.resolution = 10.0 ** -int(fraction_bits * math.log10(2))

    def __repr__(self) -> str:
        fields = ("resolution", "min", "max", "eps", "smallest_normal", "tiny")
        values = ", ".join(f"{field}={getattr(self, field):g}" for field in fields)
        return f"finfo({values}, dtype={self.dtype})"


class iinfo:
    """The range of an integer dtype."""

    __module__ = "tenon"

    def __init__(self, type: _core.dtype) -> None:
        if type not in _INTEGERS:
            raise DTypeError(f"iinfo: expected an integer dtype, got {type!r}")
        self.dtype = _name(type)
        self.bits = 8 * type.itemsize
        self.min = -(1 << (self.bits - 1)) if type.is_signed else 0
        self.max = self.min + (1 << self.bits) - 1

    def __repr__(self) -> str:
        return f"iinfo(min={self.min}, max={self.max}, dtype={self.dtype})"
