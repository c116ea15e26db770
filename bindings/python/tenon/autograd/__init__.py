"""Reverse-mode differentiation."""

from collections.abc import Iterable
from typing import Any, TypeVar

from .. import _core
from .._core import Tensor
from .._grad_mode import enable_grad, no_grad, set_grad_enabled
from ..errors import AutogradError, InvalidValueError
from ._checking import GradcheckError, gradcheck, gradgradcheck
from .function import Function

__all__ = [
    "Function", "GradcheckError", "Node", "backward", "enable_grad", "grad", "gradcheck",
    "gradgradcheck", "no_grad", "set_grad_enabled",
]  # fmt: skip

_Item = TypeVar("_Item")


class Node:
    """The `grad_fn` of a tensor: the recorded operator that made it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def name(self) -> str:
        """The operator's name in the table."""
        return self._name

    def __repr__(self) -> str:
        return f"<{self._name}>"


def _as_tuple(tensors: Tensor | Iterable[_Item] | None) -> tuple[Tensor | _Item, ...]:
    if tensors is None:
        return ()
    return (tensors,) if isinstance(tensors, Tensor) else tuple(tensors)


def _nonempty(context: str, tensors: Tensor | Iterable[Tensor]) -> tuple[Tensor, ...]:
    items = _as_tuple(tensors)
    if not items:
        raise InvalidValueError(f"{context} cannot be empty")
    return items


def _output_grads(
    context: str, grads: Tensor | Iterable[Tensor | None] | None, count: int
) -> tuple[Tensor | None, ...]:
    items = _as_tuple(grads)
    if grads is not None and len(items) != count:
        raise AutogradError(f"{context}: got {len(items)} gradients for {count} outputs")
    return items


def backward(
    tensors: Tensor | Iterable[Tensor],
    grad_tensors: Tensor | Iterable[Tensor | None] | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    inputs: Tensor | Iterable[Tensor] | None = None,
) -> None:
    """Adds the gradient of `tensors` to `.grad` of every leaf they depend on, or of `inputs`.

    `grad_tensors` weighs each of `tensors`, and can be None for one of a single element. What the
    graph saved is freed unless `retain_graph`, which defaults to `create_graph`.
    """
    outputs = _nonempty("backward: tensors", tensors)
    _core.differentiate(
        outputs,
        _output_grads("backward", grad_tensors, len(outputs)),
        () if inputs is None else _nonempty("backward: inputs", inputs),
        create_graph if retain_graph is None else retain_graph,
        create_graph,
        True,  # allow_unused
        True,  # accumulate
    )


def grad(
    outputs: Tensor | Iterable[Tensor],
    inputs: Tensor | Iterable[Tensor],
    grad_outputs: Tensor | Iterable[Tensor | None] | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    allow_unused: bool | None = None,
    materialize_grads: bool = False,
) -> tuple[Tensor | Any, ...]:
    """The gradient of `outputs` with respect to each of `inputs`, leaving `.grad` alone.

    An input that the outputs do not depend on is an error, or gives None with `allow_unused`, or
    zeros with `materialize_grads`. The other arguments are as for `backward`.
    """
    if materialize_grads and allow_unused is False:
        raise InvalidValueError("grad: materialize_grads=True contradicts allow_unused=False")
    outputs = _nonempty("grad: outputs", outputs)
    inputs = _nonempty("grad: inputs", inputs)
    grads = _core.differentiate(
        outputs,
        _output_grads("grad", grad_outputs, len(outputs)),
        inputs,
        create_graph if retain_graph is None else retain_graph,
        create_graph,
        bool(allow_unused or materialize_grads),
        False,  # accumulate
    )
    if not materialize_grads:
        return grads
    return tuple(
        _core.call("zeros_like", input).requires_grad_(bool(create_graph)) if each is None else each
        for input, each in zip(inputs, grads, strict=True)
    )
