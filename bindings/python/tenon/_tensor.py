"""The members of Tensor that are conveniences over the extension's own."""

from collections.abc import Callable, Sequence
from functools import partial
from types import GenericAlias
from typing import Any, TypeGuard

from . import _core, _creation, _named, autograd
from ._core import Tensor
from ._exchange import ExchangeMembers
from ._handles import RemovableHandle
from ._pickling import PicklingMembers
from ._refining import refine
from .errors import ArgumentError

_DTYPE_METHODS = {
    "bool": _core.bool,
    "byte": _core.uint8,
    "char": _core.int8,
    "short": _core.int16,
    "int": _core.int32,
    "long": _core.int64,
    "half": _core.float16,
    "bfloat16": _core.bfloat16,
    "float": _core.float32,
    "double": _core.float64,
    "cfloat": _core.complex64,
    "cdouble": _core.complex128,
}

# Axes from the fastest to the slowest.
_AXIS_ORDERS = {_named.channels_last: (1, 3, 2, 0), _named.channels_last_3d: (1, 4, 3, 2, 0)}


def is_tensor(obj: object) -> TypeGuard[Tensor]:
    """Whether `obj` is a Tenon tensor."""
    return isinstance(obj, Tensor)


def is_floating_point(input: Tensor) -> bool:
    """Whether the elements are real floating-point numbers."""
    return input.dtype.is_floating_point


def is_complex(input: Tensor) -> bool:
    """Whether the elements are complex numbers."""
    return input.dtype.is_complex


def numel(input: Tensor) -> int:
    """The number of elements."""
    return input.numel()


def _is_dense_in_order(tensor: Tensor, axes: Sequence[int]) -> bool:
    if tensor.ndim != len(axes):
        return False
    expected = 1
    for axis in axes:
        # By their text, since a comparison of symbolic sizes may be undecided.
        if str(tensor.size(axis)) != "1" and str(tensor.stride(axis)) != str(expected):
            return False
        expected *= tensor.size(axis)
    return True


class _Members:
    is_floating_point = is_floating_point
    is_complex = is_complex
    refine = refine
    __class_getitem__: Any = classmethod(GenericAlias)
    ndimension = Tensor.dim
    nelement = Tensor.numel
    __rdiv__ = Tensor.__rtruediv__

    @property
    def device(self: Any) -> _named.device:
        """Where the elements are."""
        return _named.DEVICES[self._device_name]

    @property
    def layout(self: Any) -> _named.layout:
        """How the elements are stored: `strided`, `packed`, `sparse_csr` or `row_sparse`."""
        return _named.LAYOUTS[self._layout_name]

    @property
    def grad_fn(self: Any) -> autograd.Node | None:
        """The recorded operator that made this tensor; None for a leaf."""
        return None if self.is_leaf else autograd.Node(self._grad_fn_name)

    @property
    def itemsize(self: Any) -> Any:
        """Bytes in one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self: Any) -> Any:
        """Bytes in all the elements."""
        _named.require_strided("nbytes", self)
        return self.numel() * self.dtype.itemsize

    def new_tensor(self: Any, data: Any, **options: Any) -> Tensor:
        """A copy of `data`, by default with the dtype and device of this tensor."""
        given = {name: value for name, value in options.items() if value is not None}
        return _creation.tensor(data, **({"dtype": self.dtype, "device": self.device} | given))

    def element_size(self: Any) -> Any:
        """Bytes in one element."""
        return self.dtype.itemsize

    def is_contiguous(
        self: Any, memory_format: _named.memory_format = _named.contiguous_format
    ) -> Any:
        """Whether the elements lie without gaps in the order of `memory_format`."""
        if memory_format in _AXIS_ORDERS:
            return _is_dense_in_order(self, _AXIS_ORDERS[memory_format])
        if not isinstance(memory_format, _named.memory_format):
            raise ArgumentError(f"is_contiguous: expected a memory format, got {memory_format!r}")
        return self._is_row_major()

    def cpu(self: Any) -> Any:
        """This tensor on the CPU."""
        return self.to(device="cpu")

    def cuda(self: Any, device: Any = None, non_blocking: bool = False) -> Any:
        """This tensor on the CUDA device."""
        return self.to(device=_named.cuda_device(device), non_blocking=non_blocking)

    @property
    def is_cuda(self: Any) -> bool:
        return bool(self._device_name == "cuda")

    def requires_grad_(self: Any, requires_grad: bool = True) -> Any:
        """Starts or stops tracking this leaf, and returns it."""
        self.requires_grad = requires_grad
        return self

    def backward(
        self: Any,
        gradient: Tensor | None = None,
        retain_graph: bool | None = None,
        create_graph: bool = False,
        inputs: Tensor | Sequence[Tensor] | None = None,
    ) -> None:
        """Adds the gradient of this tensor to `.grad` of every leaf, or of `inputs`."""
        autograd.backward(self, gradient, retain_graph, create_graph, inputs=inputs)

    def register_hook(self: Any, hook: Callable[[Tensor], Tensor | None]) -> RemovableHandle:
        """Has `hook(grad)` see this tensor's gradient in each pass, and perhaps return another."""
        return RemovableHandle(partial(_core.remove_hook, _core.add_hook(self, hook)))

    def __format__(self: Any, spec: str) -> str:
        if self.ndim == 0 and self._device_name != "meta":
            return format(self.item(), spec)
        return object.__format__(self, spec)


def _dtype_method(name: str, dtype: _core.dtype) -> Callable[..., Any]:
    def convert(self: Tensor, **options: Any) -> Any:
        return self.to(dtype, **options)

    convert.__name__ = convert.__qualname__ = name
    convert.__doc__ = f"This tensor as {dtype}."
    return convert


def install_members() -> None:
    """Copies onto Tensor the members of the classes that exist to hold them."""

    class Empty:
        """Has only what Python puts in every class."""

    for holder in (_Members, ExchangeMembers, PicklingMembers):
        for name, member in vars(holder).items():
            if name not in vars(Empty):
                setattr(Tensor, name, member)
    for name, dtype in _DTYPE_METHODS.items():
        setattr(Tensor, name, _dtype_method(name, dtype))
