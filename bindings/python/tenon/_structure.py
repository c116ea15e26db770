"""Nested containers as JSON that refers to tensors by name. docs/files.md specifies the format."""

import json
import math
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _core
from ._core import Tensor
from ._files import is_c_text, is_unicode
from ._named import DEVICES, device
from ._opaque import Opaque
from ._size import Size
from .errors import ArgumentError, InvalidValueError

VERSION = 1
DEEPEST = 100

# A subclass comes before its base.
_SEQUENCES: dict[str, Any] = {"size": Size, "tuple": tuple, "set": set, "frozenset": frozenset}
_MAPPINGS: dict[str, Any] = {"ordered_dict": OrderedDict, "counter": Counter, "dict": dict}
_BYTES: dict[str, Any] = {"bytes": bytes, "bytearray": bytearray}

_Path = tuple[str, ...]


def _tag_of(value: object, kinds: dict[str, Any]) -> str | None:
    return next((tag for tag, kind in kinds.items() if isinstance(value, kind)), None)


def _is_int64(value: int) -> bool:
    return -(2**63) <= value < 2**63


def _name_part(key: object, position: int) -> str:
    if isinstance(key, str) and is_c_text(key):
        return str.__str__(key)
    is_number = isinstance(key, int) and not isinstance(key, bool) and _is_int64(key)
    return int.__repr__(key) if is_number else str(position)


def _plain_node(value: object) -> Any:
    """NotImplemented for a value that holds others, or that has no node."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return value if _is_int64(value) else {"int": hex(value)}
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": float.__repr__(value)}
    if isinstance(value, complex):
        return {"complex": [_plain_node(value.real), _plain_node(value.imag)]}
    if isinstance(value, str):
        return value if is_unicode(value) else {"str": value.encode(errors="surrogatepass").hex()}
    if isinstance(value, bytes | bytearray):
        return {_tag_of(value, _BYTES): value.hex()}
    if isinstance(value, _core.dtype):
        return {"dtype": str(value).rpartition(".")[2]}
    if isinstance(value, device):
        return {"device": str(value)}
    return NotImplemented


class _Flattening:
    def __init__(self) -> None:
        self.tensors: dict[str, Tensor] = {}
        self._open: set[int] = set()

    def node(self, value: object, path: _Path) -> Any:
        if isinstance(value, Tensor):
            return self._tensor(value, ".".join(path) if path else "tensor")
        if (plain := _plain_node(value)) is not NotImplemented:
            return plain
        if id(value) in self._open:
            raise InvalidValueError(f"save: {'.'.join(path)!r} contains itself")
        if len(self._open) == DEEPEST:
            raise InvalidValueError(f"save: containers may be nested at most {DEEPEST} deep")
        self._open.add(id(value))
        node = self._container(value, path)
        self._open.remove(id(value))
        return node

    def _tensor(self, tensor: Tensor, name: str) -> Any:
        if name in self.tensors:
            raise InvalidValueError(f"save: two tensors would both be named {name!r}")
        self.tensors[name] = tensor
        return {"tensor": name}

    def _items(self, items: Iterable[object], path: _Path) -> list[Any]:
        return [self.node(item, (*path, str(index))) for index, item in enumerate(items)]

    def _entries(self, pairs: Iterable[tuple[object, object]], path: _Path) -> list[Any]:
        entries = []
        for position, (key, value) in enumerate(pairs):
            inner = (*path, _name_part(key, position))
            entries.append([self.node(key, (*inner, "key")), self.node(value, inner)])
        return entries

    def _opaque(self, value: Opaque, path: _Path) -> Any:
        node: dict[str, Any] = {"object": value.qualname}
        if value.args is not None:
            node["args"] = self._items(value.args, (*path, "args"))
        if value.state is not None:
            node["state"] = self.node(value.state, path)
        if value.items:
            node["items"] = self._items(value.items, path)
        if value.entries:
            node["entries"] = self._entries(value.entries, path)
        return node

    def _container(self, value: Any, path: _Path) -> Any:
        if isinstance(value, list):
            return self._items(value, path)
        if tag := _tag_of(value, _SEQUENCES):
            return {tag: self._items(value, path)}
        if isinstance(value, Mapping):
            return {_tag_of(value, _MAPPINGS) or "dict": self._entries(value.items(), path)}
        if isinstance(value, Opaque):
            return self._opaque(value, path)
        where = repr(".".join(path)) if path else "the argument"
        advice = "; save its state_dict()" if hasattr(value, "state_dict") else ""
        raise ArgumentError(
            f"save: {where} has the type {type(value).__module__}.{type(value).__qualname__}, "
            f"which is not a tensor, a container or a plain value{advice}"
        )


def flatten(value: object) -> tuple[dict[str, Tensor], str]:
    """The tensors in `value` by their dotted names, and the JSON of its structure."""
    flattening = _Flattening()
    document = {"version": VERSION, "value": flattening.node(value, ())}
    return flattening.tensors, json.dumps(document, separators=(",", ":"), ensure_ascii=False)


class Refusal(Exception):
    """Why a structure cannot be rebuilt, in words that follow the path of its file."""


def _dtype_named(name: str) -> _core.dtype:
    dtype = getattr(_core, name, None)
    if not isinstance(dtype, _core.dtype):
        raise ValueError(f"{name!r} is not a dtype")
    return dtype


def _listed(content: object) -> list[Any]:
    if not isinstance(content, list):
        raise TypeError(f"expected a list, got {type(content).__name__}")
    return content


_PLAIN: dict[str, Callable[[Any], object]] = {
    "int": lambda digits: int(digits, 16),
    "float": {"inf": math.inf, "-inf": -math.inf, "nan": math.nan}.__getitem__,
    "str": lambda digits: bytes.fromhex(digits).decode(errors="surrogatepass"),
    "bytes": bytes.fromhex,
    "bytearray": bytearray.fromhex,
    "dtype": _dtype_named,
    "device": lambda name: DEVICES.get(name, name),
}


class _Rebuilding:
    def __init__(self, tensors: Mapping[str, Tensor], weights_only: bool) -> None:
        self.used: set[str] = set()
        self._tensors = tensors
        self._weights_only = weights_only

    def value(self, node: Any) -> Any:
        if isinstance(node, list):
            return self._items(node)
        if not isinstance(node, dict):
            return node
        if "tensor" in node:
            return self._tensor(node)
        if "object" in node:
            return self._opaque(node)
        for tag, content in node.items():
            if tag in _PLAIN:
                return _PLAIN[tag](content)
            if tag in _SEQUENCES:
                return _SEQUENCES[tag](self._items(content))
            if tag in _MAPPINGS:
                return self._mapping(node, tag)
            if tag == "complex":
                return complex(*self._items(content))
        raise Refusal(f"its structure has a value of an unknown kind, with the keys {list(node)}")

    def _items(self, nodes: object) -> list[Any]:
        return [self.value(node) for node in _listed(nodes)]

    def _entries(self, pairs: object) -> list[tuple[Any, Any]]:
        return [(self.value(key), self.value(value)) for key, value in map(_listed, _listed(pairs))]

    def _tensor(self, node: dict[str, Any]) -> Tensor:
        name = node["tensor"]
        if name not in self._tensors:
            raise Refusal(f"its structure needs the tensor {name!r}, which is not there")
        self.used.add(name)
        tensor = self._tensors[name]
        if node.get("parameter"):
            from .nn import Parameter  # here, since tenon.nn loads on first use

            return Parameter(tensor, requires_grad=bool(node.get("requires_grad")))
        return tensor.requires_grad_() if node.get("requires_grad") else tensor

    def _mapping(self, node: dict[str, Any], tag: str) -> Any:
        mapping = _MAPPINGS[tag](dict(self._entries(node[tag])))
        if "state" in node:
            vars(mapping).update(self.value(node["state"]))
        return mapping

    def _opaque(self, node: dict[str, Any]) -> Opaque:
        if self._weights_only:
            raise Refusal(
                f"it holds a pickled {node['object']!r}, which weights_only=True forbids; "
                "without that, this loads as an inert tenon.Opaque"
            )
        return Opaque(
            node["object"],
            tuple(self._items(node["args"])) if "args" in node else None,
            self.value(node.get("state")),
            self._items(node.get("items", [])),
            self._entries(node.get("entries", [])),
        )


def rebuild(text: str, tensors: Mapping[str, Tensor], weights_only: bool) -> Any:
    """The inverse of `flatten`. Raises Refusal."""
    rebuilding = _Rebuilding(tensors, weights_only)
    try:
        document = json.loads(text)
        if document["version"] != VERSION:
            raise Refusal(
                f"its structure has version {document['version']!r}, "
                f"but this release of Tenon reads version {VERSION}"
            )
        value = rebuilding.value(document["value"])
    except (ValueError, TypeError, KeyError, OverflowError, RuntimeError) as error:
        raise Refusal(f"its structure is damaged ({type(error).__name__}: {error})") from None
    if unused := tensors.keys() - rebuilding.used:
        raise Refusal(f"its structure has no place for the tensor {min(unused)!r}")
    return value
