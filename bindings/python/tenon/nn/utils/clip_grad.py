"""Clipping gradients. Each tensor takes one pass, whatever `foreach` says."""

from collections.abc import Iterable
from typing import Any

from ..._core import Tensor, call
from ..._grad_mode import no_grad

Tensors = Tensor | Iterable[Tensor]


def _listed(tensors: Tensors) -> list[Any]:
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)


def _grads(parameters: Tensors) -> list[Any]:
    return [grad for param in _listed(parameters) if (grad := param.grad) is not None]


def _narrowed(norm: Any, tensors: list[Any]) -> Any:
    """The table gives at least float32, but PyTorch the dtype of the tensors."""
    dtypes = {tensor.dtype for tensor in tensors}
    return norm.to(*dtypes) if len(dtypes) == 1 and tensors[0].is_floating_point() else norm


def _wide_norm(tensors: list[Any], norm_type: float, error_if_nonfinite: bool) -> Any:
    with no_grad():
        return call("total_norm", tensors, float(norm_type), error_if_nonfinite=error_if_nonfinite)


def get_total_norm(
    tensors: Tensors,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Any:
    """The norm of the elements of `tensors`, taken as one vector."""
    tensors = _listed(tensors)
    return _narrowed(_wide_norm(tensors, norm_type, error_if_nonfinite), tensors)


def clip_grads_with_norm_(
    parameters: Tensors, max_norm: float, total_norm: Tensor, foreach: bool | None = None
) -> None:
    """Scales gradients whose norm is `total_norm`, so that it becomes at most `max_norm`."""
    with no_grad():
        for grad in _grads(parameters):
            call("clip_by_norm_", grad, total_norm, float(max_norm))


def clip_grad_norm_(
    parameters: Tensors,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Any:
    """Scales the gradients so that their norm is at most `max_norm`, and returns what it was."""
    parameters = _listed(parameters)
    grads = _grads(parameters)
    norm = _wide_norm(grads, norm_type, error_if_nonfinite)
    clip_grads_with_norm_(parameters, max_norm, norm)
    return _narrowed(norm, grads)


def clip_grad_value_(parameters: Tensors, clip_value: float, foreach: bool | None = None) -> None:
    """Clamps each element of the gradients to between `-clip_value` and `clip_value`."""
    with no_grad():
        for grad in _grads(parameters):
            call("clip_by_value_", grad, float(clip_value))
