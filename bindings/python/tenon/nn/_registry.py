"""The parameters, buffers or children of one module, as a mapping."""

from collections.abc import Iterator, MutableMapping
from typing import Any, TypeVar

_V = TypeVar("_V")


class Registry(MutableMapping[str, _V]):
    """A live view of the `attributes` that `names` lists, in that order.

    Members are kept only among the module's ordinary attributes, so reading one runs no Python.
    """

    __slots__ = ("_attributes", "_names")

    def __init__(self, attributes: dict[str, Any], names: dict[str, None]) -> None:
        self._attributes = attributes
        self._names = names

    def __getitem__(self, name: str) -> _V:
        if name not in self._names:
            raise KeyError(name)
        member: _V = self._attributes[name]
        return member

    def __setitem__(self, name: str, member: _V) -> None:
        self._names[name] = None
        self._attributes[name] = member

    def __delitem__(self, name: str) -> None:
        del self._names[name]
        del self._attributes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(dict(self))
