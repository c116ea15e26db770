"""Operators that are defined while the program runs."""

from collections.abc import Callable
from typing import Any

from . import _core
from .errors import ArgumentError


def define(text: str | bytes, *, filename: str = "<text>") -> Callable[..., Any]:
    """Compiles table text, and returns its last operator.

    `tenon.call`, `tenon.schema`, `tenon.infer` and later definitions then know all its operators by
    name. A mistake raises `DefinitionError`, which cites `filename`, and defines nothing.
    """
    if isinstance(text, str):
        text = text.encode(errors="surrogatepass")
    if not isinstance(text, bytes):
        raise ArgumentError(f"define: text must be str or bytes, got {type(text).__name__}")
    return _core.define(filename, text)
