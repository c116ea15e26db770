"""Pickling and copying tensors. Both keep values, not the sharing of memory between views."""

from typing import Any

from . import _core, _named
from ._core import Tensor
from ._inference import call_inferring
from .errors import AutogradError


def rebuild(
    data: bytes | None,
    dtype: _core.dtype,
    shape: tuple[int, ...],
    device: str,
    requires_grad: bool,
    names: tuple[str | None, ...] | None = None,
) -> Tensor:
    """Stored pickles call this by name. `data` is row-major and little-endian."""
    tensor: Tensor = _core.call(
        "empty", shape, dtype=dtype, device="meta" if data is None else "cpu"
    )
    if data is not None:
        _core.fill_from_bytes(tensor, data)
        tensor = tensor.to(device=device)
    if names is not None:
        tensor = _core.call("named", tensor, names)
    tensor.requires_grad = requires_grad
    return tensor


class PicklingMembers:
    def __reduce__(self: Any) -> tuple[Any, ...]:
        _named.require_strided("pickle", self)
        device = self._device_name
        data = None
        if device != "meta":
            data = call_inferring(False, lambda: self.detach().cpu().contiguous())._to_bytes()
        names = (self.names,) if any(self.names) else ()
        return rebuild, (data, self.dtype, tuple(self.shape), device, self.requires_grad, *names)

    # Nothing can change a packed tensor, so it serves as its own copy.
    def __copy__(self: Any) -> Any:
        if self.layout is _named.packed:
            return self
        return self.detach().requires_grad_(self.requires_grad)

    def __deepcopy__(self: Any, memo: dict[int, object]) -> Any:
        if self.layout is _named.packed:
            return self
        if not self.is_leaf:
            raise AutogradError("deepcopy: only a leaf can be copied; use .detach()")
        twin = self.detach().clone().requires_grad_(self.requires_grad)
        if self.grad is not None:
            twin.grad = self.grad.detach().clone()
        return twin
