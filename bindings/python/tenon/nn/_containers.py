"""Modules that only hold other modules, or parameters."""

import itertools
import operator
from collections import OrderedDict
from collections.abc import (
    ItemsView,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    ValuesView,
)
from typing import Any, Self

from .._core import Tensor
from ..errors import ArgumentError, IndexingError
from ._module import _MODULE, _PARAMETER, Module
from ._registry import Registry
from .parameter import Parameter


class _Container(Module):
    _kind = _MODULE

    @property
    def _items(self) -> Registry[Any]:
        return Registry(vars(self), self._names[self._kind])

    def _admit(self, item: Any) -> Any:
        """A tensor that joins parameters becomes one."""
        is_bare = isinstance(item, Tensor) and not isinstance(item, Parameter)
        return Parameter(item) if is_bare and self._kind == _PARAMETER else item

    def _put(self, name: str, item: Any) -> None:
        self._register(self._kind, name, self._admit(item))

    def __len__(self) -> int:
        return len(self._names[self._kind])


class _List(_Container):
    def _name_at(self, index: int) -> str:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexingError(f"index {index} is out of range for {len(self)} items")
        return list(self._names[self._kind])[index]

    def _renumber(self, items: list[Any]) -> None:
        self._items.clear()
        self.extend(items)

    def __iter__(self) -> Iterator[Any]:
        return map(vars(self).__getitem__, self._names[self._kind])

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self._slice(list(self._items.items())[index])
        return vars(self)[self._name_at(index)]

    def _slice(self, items: list[tuple[str, Any]]) -> "_List":
        raise NotImplementedError

    def __setitem__(self, index: int, item: Any) -> None:
        self._put(self._name_at(index), item)

    def __delitem__(self, index: int | slice) -> None:
        items = list(self)
        del items[index]
        self._renumber(items)

    def append(self, module: Any) -> Self:
        names = map(str, itertools.count(len(self)))  # a slice of a Sequential keeps its numbers
        self._put(next(name for name in names if name not in vars(self)), module)
        return self

    def extend(self, modules: Iterable[Any]) -> Self:
        for module in list(modules):
            self.append(module)
        return self

    def __iadd__(self, modules: Iterable[Any]) -> Self:
        return self.extend(modules)

    def insert(self, index: int, module: Any) -> Self:
        items = list(self)
        items.insert(index, self._admit(module))
        self._check_member(self._kind, str(index), self._admit(module))
        self._renumber(items)
        return self

    def pop(self, key: int | slice) -> Any:
        item = self[key]
        del self[key]
        return item


class Sequential(_List):
    """Calls each of its modules on what the one before gave. A dict gives them names."""

    def __init__(self, *args: Module | Mapping[str, Module]) -> None:
        super().__init__()
        if len(args) == 1 and isinstance(args[0], Mapping):
            for name, module in args[0].items():
                self.add_module(name, module)
        else:
            self.extend(args)

    def _slice(self, items: list[tuple[str, Any]]) -> "Sequential":
        return Sequential(OrderedDict(items))

    def __add__(self, other: "Sequential") -> "Sequential":
        return Sequential(*self, *other) if isinstance(other, Sequential) else NotImplemented

    def forward(self, input: Any) -> Tensor | Any:
        for module in self:
            input = module(input)
        return input


class ModuleList(_List):
    """A list whose modules are registered."""

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        self.extend(() if modules is None else modules)

    def _slice(self, items: list[tuple[str, Any]]) -> "ModuleList":
        return ModuleList(module for _, module in items)

    def __add__(self, other: Iterable[Module]) -> "ModuleList":
        return ModuleList([*self, *other])

    def _describe_children(self) -> list[str]:
        """A run of modules that look alike takes one line."""
        lines, first = [], 0
        for text, run in itertools.groupby(map(repr, self)):
            count = len(list(run))
            span = f"({first}-{first + count - 1}): {count} x" if count > 1 else f"({first}):"
            lines.append(f"{span} {text}")
            first += count
        return lines


def _describe_parameters(parameters: Mapping[str, Tensor | None]) -> str:
    def describe(parameter: Tensor | None) -> str:
        if parameter is None:
            return "None"
        sizes = "x".join(map(str, parameter.shape))
        return f"Parameter containing: [{parameter.dtype} of size {sizes}]"

    return "\n".join(f"  ({name}): {describe(item)}" for name, item in parameters.items())


class ParameterList(_List):
    """A list whose parameters are registered. A tensor that joins it becomes a parameter."""

    _kind = _PARAMETER

    def __init__(self, values: Iterable[Tensor] | None = None) -> None:
        super().__init__()
        self.extend(() if values is None else values)

    def _slice(self, items: list[tuple[str, Any]]) -> "ParameterList":
        return ParameterList(parameter for _, parameter in items)

    def extra_repr(self) -> str:
        return _describe_parameters(self._items)


class _Dict(_Container):
    def __getitem__(self, key: str) -> Any:
        return self._items[key]

    def __setitem__(self, key: str, item: Any) -> None:
        self._put(key, item)

    def __delitem__(self, key: str) -> None:
        del self._items[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __contains__(self, key: object) -> bool:
        return key in self._items

    def keys(self) -> KeysView[str]:
        return self._items.keys()

    def values(self) -> ValuesView[Any]:
        return self._items.values()

    def items(self) -> ItemsView[str, Any]:
        return self._items.items()

    def pop(self, key: str) -> Any:
        return self._items.pop(key)

    def clear(self) -> None:
        self._items.clear()

    def update(self, items: Mapping[str, Any] | Iterable[tuple[str, Any]], /) -> None:
        try:
            pairs = dict(items)
        except (TypeError, ValueError) as error:
            raise ArgumentError(f"{self._get_name()}: expected a mapping, or pairs") from error
        for key, item in pairs.items():
            self[key] = item


class ModuleDict(_Dict):
    """A dict whose modules are registered."""

    def __init__(self, modules: Mapping[str, Module] | None = None) -> None:
        super().__init__()
        self.update(() if modules is None else modules)


class ParameterDict(_Dict):
    """A dict whose parameters are registered. A tensor that joins it becomes a parameter."""

    _kind = _PARAMETER

    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        self.update(() if parameters is None else parameters)

    def update(self, items: Mapping[str, Any] | Iterable[tuple[str, Any]], /) -> None:
        """Takes a plain dict in the order of its keys, as PyTorch does: an optimiser's stored
        state goes by the order of the parameters."""
        if isinstance(items, Mapping) and not isinstance(items, OrderedDict):
            items = [(key, items[key]) for key in sorted(items.keys())]
        super().update(items)

    def get(self, key: str, default: Any = None) -> Any:
        return self._items.get(key, default)

    def extra_repr(self) -> str:
        return _describe_parameters(self._items)
