"""Turning the recording of gradients on and off, for one thread."""

import functools
from collections.abc import Callable, Generator
from typing import Any, ClassVar, ParamSpec, TypeVar, cast

from . import _core

_P = ParamSpec("_P")
_R = TypeVar("_R")


def _in_mode(mode: bool, function: Callable[_P, _R], /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
    previous = _core.swap_grad_mode(mode)
    try:
        return function(*args, **kwargs)
    finally:
        _core.swap_grad_mode(previous)


def _resume_in_mode(mode: bool, generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """Runs each step of `generator` in `mode`, and its consumer in the consumer's own."""
    resume: Callable[[Any], Any] = generator.send
    message: Any = None
    while True:
        try:
            item = _in_mode(mode, resume, message)
        except StopIteration as stop:
            return stop.value
        try:
            resume, message = generator.send, (yield item)
        except GeneratorExit:
            _in_mode(mode, generator.close)
            raise
        except BaseException as error:
            resume, message = generator.throw, error


def _decorate(mode: bool, function: Callable[_P, _R]) -> Callable[_P, _R]:
    import inspect  # here, since it takes longer to import than all of Tenon

    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        return _in_mode(mode, function, *args, **kwargs)

    def generate(*args: _P.args, **kwargs: _P.kwargs) -> Any:
        return (yield from _resume_in_mode(mode, cast(Any, function(*args, **kwargs))))

    return functools.wraps(function)(generate if inspect.isgeneratorfunction(function) else call)


class _FixedMode:
    _mode: ClassVar[bool]

    def __new__(cls, function: Callable[..., Any] | None = None) -> Any:
        """As a decorator, the class needs no parentheses."""
        return super().__new__(cls) if function is None else _decorate(cls._mode, function)

    def __init__(self) -> None:
        self._previous: list[bool] = []

    def __enter__(self) -> None:
        self._previous.append(_core.swap_grad_mode(self._mode))

    def __exit__(self, *exception: object) -> None:
        _core.swap_grad_mode(self._previous.pop())

    def __call__(self, function: Callable[_P, _R]) -> Callable[_P, _R]:
        return _decorate(self._mode, function)


class no_grad(_FixedMode):
    """A context manager and decorator under which operators record no gradients."""

    __module__ = "tenon"
    _mode = False


class enable_grad(_FixedMode):
    """A context manager and decorator under which operators record their gradients."""

    __module__ = "tenon"
    _mode = True


class set_grad_enabled:
    """Sets the mode at once. As a context manager or decorator, restores it afterwards."""

    __module__ = "tenon"

    def __init__(self, mode: bool) -> None:
        self._mode = mode
        self._previous = _core.swap_grad_mode(mode)

    def __enter__(self) -> None:
        _core.swap_grad_mode(self._mode)

    def __exit__(self, *exception: object) -> None:
        _core.swap_grad_mode(self._previous)

    def __call__(self, function: Callable[_P, _R]) -> Callable[_P, _R]:
        _core.swap_grad_mode(self._previous)
        return _decorate(self._mode, function)
