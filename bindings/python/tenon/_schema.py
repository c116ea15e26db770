"""Descriptions of operators, read from the library when asked for."""

from typing import Any

from . import _core


def schema(name: str | None = None) -> dict[str, Any]:
    """The table's entry for `name`, with all its overloads; the whole table if there is no name."""
    import json  # here, since it would add half again to the time that importing Tenon takes

    entry: dict[str, Any] = json.loads(_core.schema_json(name))
    return entry


def decode(value: Any) -> Any:
    """A value of the schema as a Python object."""
    match value:
        case {"dtype": name}:
            return getattr(_core, name)
        case {"float": text}:
            return float(text)
        case {"complex": parts}:
            return complex(*decode(parts))
        case list():
            return tuple(map(decode, value))
    return value


def docstring(name: str) -> str:
    overloads = schema(name)["overloads"]
    return "\n\n".join(f"{name}{each['signature']}\n\n{each['doc']}" for each in overloads)
