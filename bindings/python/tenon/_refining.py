"""Checks a tensor against a type such as `Tensor[Float32, Batch, Time]`."""

from typing import Any, TypeVar, Unpack, get_args, get_origin

from . import _core
from ._axis import Axis
from ._core import Tensor
from ._dtypes import DType
from .errors import ArgumentError, DTypeError, ShapeError


def _is_open(argument: object) -> bool:
    return argument is Any or isinstance(argument, TypeVar)


def _is_run(argument: object) -> bool:
    """Whether it stands for any number of axes: `*tuple[Any, ...]`, or `*Ts`."""
    if get_origin(argument) is Unpack:
        (inner,) = get_args(argument)
        return get_args(inner) in ((), (Any, ...))
    return getattr(argument, "__unpacked__", False) and get_args(argument) == (Any, ...)


def _is_below(argument: object, base: type) -> bool:
    return isinstance(argument, type) and issubclass(argument, base) and argument is not base


def _dtype_of(argument: Any) -> _core.dtype | None:
    if _is_open(argument) or argument is DType:
        return None
    found = _is_below(argument, DType) and getattr(_core, argument.__name__.lower(), None)
    if not isinstance(found, _core.dtype):
        raise ArgumentError(f"refine: expected a dtype class such as Float32, got {argument!r}")
    return found


def _name_of(argument: Any) -> str | None:
    if _is_run(argument):
        return "..."
    if not _is_open(argument) and not _is_below(argument, Axis):
        raise ArgumentError(f"refine: expected a subclass of Axis, or Any, got {argument!r}")
    return None if _is_open(argument) else argument.__name__


def _names_for(rank: int, names: list[str | None]) -> list[str | None]:
    """With a run of axes written out, as far as the rank allows."""
    if names.count("...") > 1:
        raise ArgumentError("refine: a type may have only one run of unknown axes")
    if "..." not in names:
        return names
    at = names.index("...")
    return [*names[:at], *[None] * (rank - len(names) + 1), *names[at + 1 :]]


def refine(self: Tensor, type: Any, /) -> Tensor:
    """This tensor as a `type` such as `Tensor[Float32, Batch, Time]`, or an error if it is none.

    Its dtype and rank must be those. Where axes lack their names, the result is a view with them.
    """
    if type is Tensor:
        return self
    if get_origin(type) is not Tensor or not get_args(type):
        raise ArgumentError(f"refine: expected a type such as Tensor[Float32, Batch], got {type!r}")
    element, *axes = get_args(type)
    dtype, written = _dtype_of(element), [_name_of(axis) for axis in axes]
    if dtype is not None and dtype is not self.dtype:
        raise DTypeError(f"refine: expected {dtype}, got {_core.format_text(self)}")
    names = _names_for(self.ndim, written)
    pairs = list(zip(names, self.names, strict=False))
    if len(names) != self.ndim or any(name and own and name != own for name, own in pairs):
        wanted = ",".join(name or "?" for name in written)
        raise ShapeError(f"refine: expected the axes [{wanted}], got {_core.format_text(self)}")
    return self.refine_names(names) if any(name and not own for name, own in pairs) else self
