"""The dtype classes, with the result of each dtype rule among their bases.

A stub reads a rule by matching its protocol: `Tensor[_ToFloat[R]] -> Tensor[R]`. A class that lacks
the base matches with `Any`, as where a `float` may turn out to be an int.
"""

from typing import Any, Protocol, TypeVar, final

_Exactly = TypeVar("_Exactly")
_Result = TypeVar("_Result", covariant=True)

class _Same(Protocol[_Exactly]):
    _same: _Exactly

class _Inexact(Protocol[_Result]):
    """With a real number, or with a tensor of integers."""

    @property
    def _inexact(self) -> _Result: ...

class _WithInt(Protocol[_Result]):
    @property
    def _with_int(self) -> _Result: ...

class _ToFloat(Protocol[_Result]):
    @property
    def _float(self) -> _Result: ...

class _ToWide(Protocol[_Result]):
    @property
    def _wide(self) -> _Result: ...

class _ToReal(Protocol[_Result]):
    @property
    def _real(self) -> _Result: ...

class _ToFloatReal(Protocol[_Result]):
    @property
    def _float_real(self) -> _Result: ...

class _ToBool(Protocol[_Result]):
    @property
    def _bool(self) -> _Result: ...

class _ToInt64(Protocol[_Result]):
    @property
    def _int64(self) -> _Result: ...

class _Item(Protocol[_Result]):
    @property
    def _item(self) -> _Result: ...

class DType(_ToBool[Bool], _ToInt64[Int64]):
    """The base of the dtype classes, and so the bound for a type variable that stands for one."""

    _same: Any
    _inexact: Any
    _with_int: Any
    _float: Any
    _wide: Any
    _real: Any
    _float_real: Any
    _bool: Any
    _int64: Any
    _item: Any

class _Exact(DType, _ToFloat[Float32], _ToWide[Int64], _ToFloatReal[Float32], _Item[int]): ...

@final
class Bool(_Exact, _Same[Bool], _ToReal[Bool]): ...

@final
class UInt8(_Exact, _Same[UInt8], _WithInt[UInt8], _ToReal[UInt8]): ...

@final
class Int8(_Exact, _Same[Int8], _WithInt[Int8], _ToReal[Int8]): ...

@final
class Int16(_Exact, _Same[Int16], _WithInt[Int16], _ToReal[Int16]): ...

@final
class Int32(_Exact, _Same[Int32], _WithInt[Int32], _ToReal[Int32]): ...

@final
class Int64(_Exact, _Same[Int64], _WithInt[Int64], _ToReal[Int64]): ...

@final
class Float16(
    DType, _Same[Float16], _Inexact[Float16], _WithInt[Float16], _ToFloat[Float16],
    _ToWide[Float16], _ToReal[Float16], _ToFloatReal[Float16], _Item[float],
): ...  # fmt: skip

@final
class BFloat16(
    DType, _Same[BFloat16], _Inexact[BFloat16], _WithInt[BFloat16], _ToFloat[BFloat16],
    _ToWide[BFloat16], _ToReal[BFloat16], _ToFloatReal[BFloat16], _Item[float],
): ...  # fmt: skip

@final
class Float32(
    DType, _Same[Float32], _Inexact[Float32], _WithInt[Float32], _ToFloat[Float32],
    _ToWide[Float32], _ToReal[Float32], _ToFloatReal[Float32], _Item[float],
): ...  # fmt: skip

@final
class Float64(
    DType, _Same[Float64], _Inexact[Float64], _WithInt[Float64], _ToFloat[Float64],
    _ToWide[Float64], _ToReal[Float64], _ToFloatReal[Float64], _Item[float],
): ...  # fmt: skip

@final
class Complex64(
    DType, _Same[Complex64], _Inexact[Complex64], _WithInt[Complex64], _ToFloat[Complex64],
    _ToWide[Complex64], _ToReal[Float32], _ToFloatReal[Float32], _Item[complex],
): ...  # fmt: skip

@final
class Complex128(
    DType, _Same[Complex128], _Inexact[Complex128], _WithInt[Complex128], _ToFloat[Complex128],
    _ToWide[Complex128], _ToReal[Float64], _ToFloatReal[Float64], _Item[complex],
): ...  # fmt: skip
