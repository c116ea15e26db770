"""Tensors that a module registers when they become its attributes."""

import copy
from typing import TYPE_CHECKING, Any, Self, TypeVar, TypeVarTuple

from .. import _core
from .._core import Tensor
from ..errors import ArgumentError

__all__ = ["Buffer", "Parameter"]

_T = TypeVar("_T", bound=Tensor)

if TYPE_CHECKING:
    from .._core import _Axes, _Element
else:  # The stub's have defaults, which Python 3.11 lacks.
    _Element, _Axes = TypeVar("_Element"), TypeVarTuple("_Axes")


def _leaf(cls: type[_T], data: Tensor | None, requires_grad: bool) -> _T:
    """A new leaf over the elements of `data`. Stored pickles call this by name."""
    if data is None:
        data = _core.call("empty", 0)
    if not isinstance(data, Tensor):
        raise ArgumentError(f"{cls.__name__}: expected a tensor, got {type(data).__name__}")
    leaf: _T = data.detach()._as_subclass(cls)
    leaf.requires_grad = requires_grad
    return leaf


class _Member(Tensor[_Element, *_Axes]):
    """Keeps its class and attributes when it is copied. Operators on it give plain tensors."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _leaf, (type(self), self.detach(), self.requires_grad), vars(self) or None

    def __copy__(self) -> Self:
        twin = _leaf(type(self), self, self.requires_grad)
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        twin = memo[id(self)] = _leaf(type(self), copy.deepcopy(self.detach()), self.requires_grad)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin


class Parameter(_Member[_Element, *_Axes]):
    """A weight that is learnt: a leaf over the elements of `data`."""

    def __new__(
        cls, data: Tensor[_Element, *_Axes] | None = None, requires_grad: bool = True
    ) -> Self:
        return _leaf(cls, data, requires_grad)

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"


class Buffer(_Member[_Element, *_Axes]):
    """State that is not learnt. It is part of the state dict if it is `persistent`."""

    persistent: bool

    def __new__(
        cls, data: Tensor[_Element, *_Axes] | None = None, *, persistent: bool = True
    ) -> Self:
        buffer = _leaf(cls, data, isinstance(data, Tensor) and data.requires_grad)
        buffer.persistent = persistent
        return buffer
