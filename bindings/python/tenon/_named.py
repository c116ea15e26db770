"""Devices, layouts and memory formats: objects that operators take by name."""

from typing import Any

from .errors import ArgumentError, DeviceError

_DEVICE_NAMES = ("cpu", "meta", "webgpu", "cuda")


class Named:
    """The extension passes an instance to an operator as the string `_name`."""

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"tenon.{self._name}"

    def __reduce__(self) -> str | tuple[type, tuple[str]]:
        return self._name


class layout(Named):
    """How a tensor's elements are stored."""

    __module__ = "tenon"
    __slots__ = ()


class memory_format(Named):
    """An order of a tensor's axes in memory."""

    __module__ = "tenon"
    __slots__ = ()


class device(Named):
    """Where a tensor's elements are: "cpu", "webgpu", "cuda", or "meta" if it has none."""

    __module__ = "tenon"
    __slots__ = ()

    def __init__(self, type: "str | device", index: int | None = None) -> None:
        if not isinstance(type, str | device):
            raise ArgumentError(f"device: expected a name, got {type.__class__.__name__}")
        given = str(type) if index is None else f"{type}:{index}"
        name, colon, number = given.partition(":")
        if name not in _DEVICE_NAMES:
            raise DeviceError(f"device: expected 'cpu', 'meta', 'webgpu' or 'cuda', got {type!r}")
        if colon and number != "0":
            raise DeviceError(f"device: a process has one device of each kind, got {given!r}")
        super().__init__(name)

    def __eq__(self, other: object) -> bool:
        return self._name == other._name if isinstance(other, device) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._name)

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"device(type={self._name!r})"

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return device, (self._name,)

    @property
    def type(self) -> str:
        return self._name

    @property
    def index(self) -> int | None:
        return None


def require_strided(context: str, tensor: Any) -> None:
    """Refuses a tensor whose elements cannot be found by its strides."""
    if tensor.layout is not strided:
        raise ArgumentError(
            f"{context}: expected a strided tensor, got a {tensor._layout_name} one; "
            "use .to_dense()"
        )


def cuda_device(given: device | str | int | None) -> device:
    """What the `cuda` methods take."""
    found = device(given) if isinstance(given, str | device) else device("cuda", given)
    if found.type != "cuda":
        raise DeviceError(f"cuda: expected a CUDA device, got {given!r}")
    return found


DEVICES = {name: device(name) for name in _DEVICE_NAMES}

strided = layout("strided")
packed = layout("packed")
sparse_csr = layout("sparse_csr")
row_sparse = layout("row_sparse")
LAYOUTS = {each._name: each for each in (strided, packed, sparse_csr, row_sparse)}
contiguous_format = memory_format("contiguous_format")
preserve_format = memory_format("preserve_format")
channels_last = memory_format("channels_last")
channels_last_3d = memory_format("channels_last_3d")
