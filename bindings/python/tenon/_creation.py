"""Tensors from Python data and from other libraries' arrays."""

from typing import TYPE_CHECKING, Any

from . import _core, _named
from ._core import Tensor
from .errors import ArgumentError

if TYPE_CHECKING:
    from ._stubs.vocabulary import _DType, _Given, _Unknown


def _convert(
    context: str, data: object, dtype: Any, device: _named.device | str | None
) -> tuple[Tensor, bool]:
    """`data` as a tensor, and whether the two may share memory."""
    if isinstance(data, Tensor):
        source, shared = data, True
    elif _core.has_buffer(data) and not isinstance(data, bytes):
        source, shared = _core.from_buffer(context, data), True
    elif hasattr(data, "__dlpack__"):
        source, shared = from_dlpack(data), True
    else:
        source, shared = _core.from_nested(context, data, dtype), False
    result = source
    if dtype is not None and dtype is not result.dtype:
        result = result.to(dtype=dtype)
    if device is not None:
        result = result.to(device=device)
    return result, shared and result is source


def tensor(
    data: object,
    *,
    dtype: "_DType[_Given] | None" = None,
    device: _named.device | str | None = None,
    requires_grad: bool = False,
) -> "Tensor[_Given, *_Unknown]":
    """A new leaf that holds a copy of a number, nested sequences, an array or a tensor."""
    if isinstance(data, Tensor):
        data = data.detach()
    result, shared = _convert("tensor", data, dtype, device)
    if shared:
        result = result.clone()
    if requires_grad is not False:
        result.requires_grad = requires_grad
    return result


def as_tensor(
    data: object, dtype: "_DType[_Given] | None" = None, device: _named.device | str | None = None
) -> "Tensor[_Given, *_Unknown]":
    """Like `tensor`, but shares memory, and a tensor's graph, wherever it can."""
    return _convert("as_tensor", data, dtype, device)[0]


def from_numpy(array: object, /) -> Tensor:
    """A tensor over the memory of a NumPy array; a copy if that is read-only or misaligned."""
    if not hasattr(array, "__array_interface__") or not _core.has_buffer(array):
        raise ArgumentError(f"from_numpy: expected a NumPy array, got {type(array).__name__}")
    return _core.from_buffer("from_numpy", array)


def _capsule(source: Any) -> object:
    if not hasattr(source, "__dlpack__"):
        return source
    try:
        return source.__dlpack__(max_version=(1, 0))
    except TypeError:  # how the protocol recognises a producer from before version 1
        return source.__dlpack__()


def from_dlpack(
    source: object, /, *, device: _named.device | str | None = None, copy: bool | None = None
) -> Tensor:
    """A tensor over the memory of an object with `__dlpack__`, or of a DLPack capsule.

    Read-only or misaligned memory is copied. `copy=True` always copies, and `copy=False` raises
    BufferError where a copy is needed.
    """
    may_copy = copy is None or copy
    moves = device is not None and _named.device(device).type != "cpu"
    if moves and not may_copy:
        raise BufferError(f"from_dlpack: copy=False, but the memory is not on {device}")
    result = _core.from_capsule(_capsule(source), may_copy)
    if moves:
        result = result.to(device=device)
    elif copy:
        result = result.clone()
    return result
