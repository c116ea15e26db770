"""Sizes that are not numbers."""

import operator
from collections.abc import Callable
from typing import Any, NoReturn, final

import tenon

from .errors import ArgumentError, DivisionByZeroError, ShapeError

# The bits of tn_size_compare.
_LESS, _EQUAL, _GREATER = 1, 2, 4


def _is_size(value: object) -> bool:
    """Tensors, which have `__index__` too, are left to their own operators."""
    return hasattr(value, "__index__") and not hasattr(value, "__getitem__")


def _apply(function: str, a: object, b: object) -> Any:
    if function == "//" and not isinstance(b, SymInt) and b == 0:
        raise DivisionByZeroError(f"{a} // 0: integer division by zero")
    return tenon._core.size_apply(function, a, b)


def _remainder(a: object, b: object) -> Any:
    return _apply("-", a, _apply("*", _apply("//", a, b), b))


def _unknown_float() -> Any:
    """It promotes as a Python float does, serves for a number, and cannot be branched on."""
    return tenon._core.tensor_of_spec("f32[]")


def _arithmetic(on_sizes: Callable[[Any, Any], Any], reflected: bool = False) -> Any:
    def method(self: "SymInt", other: object) -> Any:
        if isinstance(other, float):
            return _unknown_float()
        if not _is_size(other):
            return NotImplemented
        return on_sizes(other, self) if reflected else on_sizes(self, other)

    return method


def _both_ways(on_sizes: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    return _arithmetic(on_sizes), _arithmetic(on_sizes, reflected=True)


def _comparison(sign: str, wanted: int) -> Any:
    def method(self: "SymInt", other: object) -> Any:
        if isinstance(other, float) and other.is_integer():
            other = int(other)
        if not _is_size(other) and not isinstance(other, float):
            return NotImplemented
        orders = _apply("compare", self, other) if _is_size(other) else _LESS | _EQUAL | _GREATER
        if orders & wanted and orders & ~wanted:
            raise ShapeError(f"cannot tell whether {self} {sign} {other} without real sizes")
        return bool(orders & wanted)

    return method


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, SymInt):
        return symbol("?")
    if exponent < 0:
        return _unknown_float()
    if exponent == 0:
        return 1
    root = _power(base, exponent // 2)
    return root * root * (base if exponent % 2 else 1)


@final
class SymInt:
    """A size that is an expression in symbols, or unknown. `tenon.symbol` makes one.

    It has the arithmetic of an int. A comparison that its symbols leave open raises ShapeError.
    """

    __module__ = "tenon"
    __slots__ = ("_handle",)
    _handle: int

    def __new__(cls, *args: object) -> "SymInt":
        raise ArgumentError("SymInt: make one with tenon.symbol")

    @classmethod
    def _of_handle(cls, handle: int) -> "SymInt":
        size = object.__new__(cls)
        size._handle = handle
        return size

    @property
    def is_unknown(self) -> bool:
        """Whether it depends on data, or is too complex to follow."""
        return str(self) == "?"

    def substitute(self, /, **values: "int | SymInt") -> "int | SymInt":
        """This size with values in place of symbols, all at once."""
        size: int | SymInt = self
        # A symbol in one value must not be replaced by another value, so each is set aside first.
        if any(isinstance(value, SymInt) for value in values.values()):
            stand_ins = {name: f"_tenon_substitute_{i}" for i, name in enumerate(values)}
            for name, stand_in in stand_ins.items():
                size = tenon._core.size_substitute(size, name, symbol(stand_in))
            values = {stand_ins[name]: value for name, value in values.items()}
        for name, value in values.items():
            size = tenon._core.size_substitute(size, name, value)
        return size

    __add__, __radd__ = _both_ways(lambda a, b: _apply("+", a, b))
    __sub__, __rsub__ = _both_ways(lambda a, b: _apply("-", a, b))
    __mul__, __rmul__ = _both_ways(lambda a, b: _apply("*", a, b))
    __floordiv__, __rfloordiv__ = _both_ways(lambda a, b: _apply("//", a, b))
    __mod__, __rmod__ = _both_ways(_remainder)
    __divmod__, __rdivmod__ = _both_ways(lambda a, b: (a // b, a % b))
    __truediv__, __rtruediv__ = _both_ways(lambda a, b: _unknown_float())
    __pow__, __rpow__ = _both_ways(_power)

    __lt__ = _comparison("<", _LESS)
    __le__ = _comparison("<=", _LESS | _EQUAL)
    __eq__ = _comparison("==", _EQUAL)
    __ne__ = _comparison("!=", _LESS | _GREATER)
    __gt__ = _comparison(">", _GREATER)
    __ge__ = _comparison(">=", _GREATER | _EQUAL)

    def __neg__(self) -> Any:
        return _apply("-", 0, self)

    def __pos__(self) -> "SymInt":
        return self

    def __abs__(self) -> Any:
        return _apply("max", self, -self)

    def __bool__(self) -> bool:
        return bool(operator.ne(self, 0))

    def __index__(self) -> NoReturn:
        kind = "unknown" if self.is_unknown else "symbolic"
        raise ShapeError(f"a number is needed here, but the size {self} is {kind}")

    __float__ = __index__

    def __hash__(self) -> int:
        return hash((SymInt, self._handle))

    def __repr__(self) -> str:
        return tenon._core.format_text(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return symbol, (str(self),)


def symbol(text: str, /) -> Any:
    """The size that `text` writes: a symbol such as "batch", an expression, or "?" for unknown."""
    if not isinstance(text, str):
        raise ArgumentError(f"symbol: expected a str, got {type(text).__name__}")
    return tenon._core.size_parse(text)


def sym_min(a: int | SymInt, b: int | SymInt, /) -> Any:
    """The lesser of two sizes, even where `min` could not tell which that is."""
    return _apply("min", a, b)


def sym_max(a: int | SymInt, b: int | SymInt, /) -> Any:
    """The greater of two sizes, even where `max` could not tell which that is."""
    return _apply("max", a, b)
