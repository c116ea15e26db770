"""The names in which the generated stubs are written."""

import math as _math
from collections.abc import Sequence
from types import EllipsisType
from typing import (
    Any,
    Literal,
    Never,
    Protocol,
    Self,
    SupportsComplex,
    SupportsFloat,
    SupportsIndex,
    TypeAlias,
    TypeVarTuple,
    overload,
)

from typing_extensions import TypeVar

from .. import _core, _dtypes
from .._axis import Axis as _Axis
from .._core import Generator as _Generator
from .._core import Tensor
from .._dtypes import (
    _Inexact,
    _Result,
    _Same,
    _ToBool,
    _ToFloat,
    _ToFloatReal,
    _ToInt64,
    _ToReal,
    _ToWide,
    _WithInt,
)
from .._named import device
from .._named import layout as _Layout
from .._named import memory_format as _MemoryFormat
from .._size import Size as _Size
from .._symbolic import SymInt
from . import results as _results

__all__ = [
    "_A",
    "_B",
    "_C",
    "_D",
    "_E",
    "_K",
    "_M",
    "_N",
    "_R",
    "_S",
    "_T",
    "Any",
    "Literal",
    "Never",
    "Protocol",
    "Self",
    "Sequence",
    "Tensor",
    "_Array",
    "_Axis",
    "_Bare",
    "_Complex",
    "_DType",
    "_Data",
    "_Device",
    "_Dim",
    "_Extent",
    "_Float",
    "_Generator",
    "_Given",
    "_Inexact",
    "_Int",
    "_Layout",
    "_MemoryFormat",
    "_Mismatch",
    "_Name",
    "_NdArray",
    "_Number",
    "_NumpyDType",
    "_OneOrMore",
    "_Place",
    "_Ranked",
    "_Result",
    "_Same",
    "_Scalar",
    "_Size",
    "_ToBool",
    "_ToFloat",
    "_ToFloatReal",
    "_ToInt64",
    "_ToReal",
    "_ToWide",
    "_Unknown",
    "_WithInt",
    "_core",
    "_dtypes",
    "_math",
    "_results",
    "overload",
]  # fmt: skip

# Axes: single ones, and a run of them.
_A = TypeVar("_A", default=Any)
_B = TypeVar("_B", default=Any)
_C = TypeVar("_C", default=Any)
_D = TypeVar("_D", default=Any)
_E = TypeVar("_E", default=Any)
_K = TypeVar("_K")
_M = TypeVar("_M")
_N = TypeVar("_N")
_S = TypeVarTuple("_S")
_Unknown: TypeAlias = tuple[Any, ...]

# Matches a tensor of unknown rank, and none of a known rank up to 5.
_Bare: TypeAlias = Tensor[Any, Any, Any, Any, Any, Any, Any, *tuple[Any, ...]]

# A tensor of a rank from 1 to 5, and a dim that one may have.
_Ranked: TypeAlias = (
    Tensor[Any, Any]
    | Tensor[Any, Any, Any]
    | Tensor[Any, Any, Any, Any]
    | Tensor[Any, Any, Any, Any, Any]
    | Tensor[Any, Any, Any, Any, Any, Any]
)
_Place: TypeAlias = Literal[-5, -4, -3, -2, -1, 0, 1, 2, 3, 4]

# The tensor that a call writes and returns.
_T = TypeVar("_T", bound=Tensor)

# The arguments decide whether this is a tensor or a tuple of them.
_OneOrMore: TypeAlias = Tensor | Any

# The dtype of a result: as computed, and as asked for.
_R = TypeVar("_R", bound=_dtypes.DType, default=Any)
_Given = TypeVar("_Given", bound=_dtypes.DType, default=Any)

class _Mismatch:
    """In an error: the call gives other axes or another dtype than those wanted there."""

class _Array(Protocol):
    """One of NumPy's arrays or scalars."""

    @property
    def __array_interface__(self) -> Any: ...

class _NdArray(_Array, Protocol):
    """It passes for a `_NumpyScalar` too, so an overload for it must come first."""

    def __len__(self) -> int: ...

class _NumpyScalar(Protocol):
    @property
    def __array_interface__(self) -> Any: ...
    def __float__(self) -> float: ...

class _HasKind(Protocol):
    @property
    def kind(self) -> str: ...

# Arguments. The first three take NumPy's scalars and tensors without axes too.
_Int: TypeAlias = SupportsIndex
_Float: TypeAlias = SupportsFloat | SupportsIndex
_Scalar: TypeAlias = complex | SupportsComplex | SupportsFloat | SupportsIndex
_Complex: TypeAlias = complex
_Number: TypeAlias = complex | SymInt | _NumpyScalar
_Extent: TypeAlias = int | SymInt
_Dim: TypeAlias = int | str | type[_Axis]
_Name: TypeAlias = str | type[_Axis] | EllipsisType
_Device: TypeAlias = device | str
_DType: TypeAlias = _core.dtype[_Given] | type[int] | type[float] | type[complex]
_NumpyDType: TypeAlias = _core.dtype | type | _HasKind
_Data: TypeAlias = complex | Sequence[Any] | _Array
