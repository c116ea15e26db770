"""Functions that run before and after a module's `forward`."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from .._handles import RemovableHandle
from ..errors import CallbackError


class Hook(NamedTuple):
    function: Callable[..., Any]
    with_kwargs: bool
    always_call: bool = False


class Hooks:
    """Those of one module. They are tuples, so that a hook may add or remove hooks as it runs."""

    before: tuple[Hook, ...] = ()
    after: tuple[Hook, ...] = ()

    def add_before(self, hook: Hook, prepend: bool) -> RemovableHandle:
        self.before = (hook, *self.before) if prepend else (*self.before, hook)
        return RemovableHandle(partial(self.remove, hook))

    def add_after(self, hook: Hook, prepend: bool) -> RemovableHandle:
        self.after = (hook, *self.after) if prepend else (*self.after, hook)
        return RemovableHandle(partial(self.remove, hook))

    def remove(self, hook: Hook) -> None:
        self.before = tuple(other for other in self.before if other is not hook)
        self.after = tuple(other for other in self.after if other is not hook)

    def call(self, module: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result = None
        waiting = list(self.after)
        try:
            for hook in self.before:
                args, kwargs = _run_before(hook, module, args, kwargs)
            result = module.forward(*args, **kwargs)
            waiting = list(self.after)
            while waiting:
                result = _run_after(waiting.pop(0), module, args, kwargs, result)
            return result
        finally:
            for hook in waiting:
                if hook.always_call:
                    _run_after(hook, module, args, kwargs, result)


def _run_before(
    hook: Hook, module: object, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    given = hook.function(module, args, kwargs) if hook.with_kwargs else hook.function(module, args)
    if given is None:
        return args, kwargs
    if not hook.with_kwargs:
        return given if isinstance(given, tuple) else (given,), kwargs
    if not isinstance(given, tuple) or len(given) != 2:
        raise CallbackError("a forward pre-hook with_kwargs must return None or (args, kwargs)")
    return given


def _run_after(
    hook: Hook, module: object, args: tuple[Any, ...], kwargs: dict[str, Any], result: Any
) -> Any:
    inputs = (args, kwargs) if hook.with_kwargs else (args,)
    given = hook.function(module, *inputs, result)
    return result if given is None else given
