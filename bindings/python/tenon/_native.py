"""Operators whose work is done by Python functions."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from . import _core
from ._core import Tensor
from .errors import ArgumentError, AutogradError


class Invocation(NamedTuple):
    """The call whose gradients a backward computes."""

    args: tuple[Any, ...]  # one for each parameter
    results: tuple[Tensor, ...]
    wanted: tuple[bool, ...]  # whether the gradient of each argument is needed


class Callbacks:
    """What the extension calls."""

    def __init__(self, functions: dict[str, Callable[..., Any]]) -> None:
        self.name = ""
        self.functions = functions

    def _results(self, stage: str, args: tuple[Any, ...], count: int) -> tuple[Tensor, ...]:
        returned = self.functions[stage](*args)
        results = tuple(returned) if isinstance(returned, tuple | list) else (returned,)
        if len(results) != count or not all(isinstance(item, Tensor) for item in results):
            expected = "a tensor" if count == 1 else f"{count} tensors"
            got = ", ".join(type(item).__name__ for item in results) or "nothing"
            raise ArgumentError(f"{self.name}: {stage} must return {expected}, got {got}")
        return results

    def forward(self, args: tuple[Any, ...], count: int) -> tuple[Tensor, ...]:
        return self._results("forward", args, count)

    def shape(self, args: tuple[Any, ...], count: int) -> tuple[Tensor, ...]:
        return self._results("shape", args, count)

    def backward(
        self,
        args: tuple[Any, ...],
        results: tuple[Tensor, ...],
        grads: tuple[Tensor | None, ...],
        wanted: bytes,
    ) -> tuple[Any, ...]:
        call = Invocation(args, results, tuple(map(bool, wanted)))
        returned = self.functions["backward"](call, *grads)
        gradients = returned if isinstance(returned, tuple) else (returned,)
        if any(wanted[len(gradients) :]) or len(gradients) > len(args):
            raise AutogradError(
                f"{self.name}: backward gave {len(gradients)} gradients for {len(args)} arguments"
            )
        checked = tuple(tuple(g) if isinstance(g, list) else g for g in gradients)
        for index, gradient in enumerate(checked):
            for item in gradient if isinstance(gradient, tuple) else (gradient,):
                if item is not None and not isinstance(item, Tensor):
                    raise ArgumentError(
                        f"{self.name}: gradient {index} must be a tensor or None, "
                        f"got {type(item).__name__}"
                    )
        return checked


def define_native(
    text: str,
    forward: Callable[..., Any],
    *,
    shape: Callable[..., Any] | None = None,
    backward: Callable[..., Any] | None = None,
    saves: str | Iterable[str] | None = None,
) -> Callable[..., Any]:
    """As `define`, with functions doing the work of the last entry, which may be a bare signature.

    `forward(*args)` gets every argument by position, and returns the results. `shape(*args)` gets
    tensors on the meta device, and returns ones like the results; without it, each is like the
    first tensor. `backward(call, *grads)` sees `call.args`, `call.results` and `call.wanted`, and
    returns a gradient or None for each parameter, up to the last that is wanted. `saves` names the
    parameters and results whose elements it reads; by default, all are kept.
    """
    given = {"forward": forward, "shape": shape, "backward": backward}
    for stage, function in given.items():
        if not callable(function) and (function is not None or stage == "forward"):
            raise ArgumentError(f"define_native: {stage} must be a function, got {function!r}")
    callbacks = Callbacks({stage: f for stage, f in given.items() if f is not None})
    if saves is not None and not isinstance(saves, str):
        saves = ",".join(saves)
    operator = _core.define_native(text, callbacks, shape is not None, backward is not None, saves)
    callbacks.name = operator.__qualname__
    return operator
