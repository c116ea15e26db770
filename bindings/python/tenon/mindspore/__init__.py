"""MindSpore's operators, on Tenon's tensors: here as functions, and in `ops` as primitives."""

import typing as _typing

from .. import _namespaces
from ..errors import ArgumentError as _ArgumentError
from . import ops as ops


def _sequence(name: str, x: object) -> list[_typing.Any] | tuple[_typing.Any, ...]:
    if not isinstance(x, list | tuple):
        raise _ArgumentError(f"mindspore::{name}: x must be a list or a tuple, got {x!r}")
    return x


def ListToTuple(x: list[_typing.Any] | tuple[_typing.Any, ...]) -> tuple[_typing.Any, ...]:
    """The items of `x`, whatever they are, as a tuple."""
    return tuple(_sequence("ListToTuple", x))


def TupleToList(x: list[_typing.Any] | tuple[_typing.Any, ...]) -> list[_typing.Any]:
    """The items of `x`, whatever they are, as a list."""
    return list(_sequence("TupleToList", x))


if _typing.TYPE_CHECKING:
    from .._stubs.mindspore import *  # type: ignore[assignment]  # noqa: F403
else:
    __all__ = ["ListToTuple", "TupleToList", "ops"]

_namespaces.install_functions("mindspore")
