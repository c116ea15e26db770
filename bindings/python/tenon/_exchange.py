"""The methods of Tensor that hand its memory to other libraries."""

from typing import Any

from . import _core, _named
from ._core import Tensor
from ._creation import as_tensor
from ._inference import call_inferring
from .errors import AutogradError, DeviceError, DTypeError, InvalidValueError

_DLPACK_CPU = (1, 0)


class _ArraySource:
    """The base of an exported NumPy array. NumPy before 2.1 makes DLPack's arrays read-only."""

    def __init__(self, tensor: Tensor, typestr: str) -> None:
        self.tensor = tensor
        self.__array_interface__ = {
            "version": 3,
            "data": (tensor.data_ptr(), False),
            "typestr": typestr,
            "shape": tuple(tensor.shape),
            "strides": tuple(stride * tensor.dtype.itemsize for stride in tensor.stride()),
        }


class ExchangeMembers:
    # Has NumPy's scalars and arrays leave mixed arithmetic to Tensor's reflected operators.
    __array_priority__ = 1000

    def numpy(self: Any, *, force: bool = False) -> Any:
        """A NumPy array over the same memory. `force` allows a tensor that requires grad."""
        import numpy

        _named.require_strided("numpy", self)
        if self.requires_grad and _core.is_grad_enabled() and not force:
            raise AutogradError("numpy: the tensor requires grad; use .detach().numpy()")
        if self._device_name != "cpu":
            raise DeviceError(f"numpy: expected a tensor on cpu, got one on {self._device_name}")
        if self.dtype is _core.bfloat16:
            raise DTypeError("numpy: NumPy has no bfloat16; use .float().numpy()")
        dtype = numpy.dtype(repr(self.dtype).removeprefix("tenon."))
        if self.numel() == 0:
            return numpy.empty(self.shape, dtype)
        return numpy.asarray(_ArraySource(call_inferring(False, self.detach), dtype.str))

    def __array__(self: Any, dtype: Any = None, copy: bool | None = None) -> Any:
        array = self.numpy()
        converted = array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))
        if copy is False and converted is not array:
            raise InvalidValueError(f"__array__: copy=False, but {dtype} needs a conversion")
        return converted

    def __array_wrap__(
        self, array: Any, context: Any = None, return_scalar: bool = False
    ) -> Tensor:
        return as_tensor(array)

    def __dlpack_device__(self: Any) -> tuple[int, int]:
        if self._device_name != "cpu":
            raise BufferError(f"DLPack cannot describe a tensor on {self._device_name}")
        return _DLPACK_CPU

    def __dlpack__(
        self: Any,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        device = self.__dlpack_device__()
        if self.requires_grad:
            raise BufferError("__dlpack__: the tensor requires grad; use .detach()")
        if stream not in (None, -1):
            raise BufferError(f"__dlpack__: the CPU has no streams, got stream={stream!r}")
        if dl_device is not None and tuple(dl_device) != device:
            raise BufferError(f"__dlpack__: cannot export to dl_device={dl_device!r}")
        versioned = max_version is not None and max_version[0] >= 1
        source = call_inferring(False, self.clone) if copy else self
        return _core.to_capsule(source, versioned, bool(copy))
