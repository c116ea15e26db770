"""What the layers with weights have in common."""

import math

from .. import _core
from .._core import Tensor
from ..errors import ShapeError
from . import init
from ._module import Device, DType, Module
from .parameter import Parameter


def blank(sizes: tuple[int, ...], device: Device, dtype: DType) -> Parameter:
    """A parameter that is yet to be initialised."""
    return Parameter(_core.call("empty", sizes, device=device, dtype=dtype))


def add_blank(
    module: Module, name: str, wanted: bool, sizes: tuple[int, ...], device: Device, dtype: DType
) -> None:
    """Registers a `blank`, or None if it is not `wanted`."""
    module.register_parameter(name, blank(sizes, device, dtype) if wanted else None)


def draw_within(fan: int, *parameters: Tensor | None) -> None:
    """PyTorch's usual start: evenly within one over the root of `fan`."""
    bound = 1 / math.sqrt(fan) if fan > 0 else 0
    for parameter in parameters:
        if parameter is not None:
            init.uniform_(parameter, -bound, bound)


def is_batched(module: Module, input: Tensor, rank: int) -> bool:
    """Whether `input` has an axis of samples beside the `rank` axes of one."""
    if input.ndim not in (rank, rank + 1):
        raise ShapeError(
            f"{module._get_name()}: expected {rank} or {rank + 1} axes, got {list(input.shape)}"
        )
    return input.ndim > rank


def show_changed(module: Module, **defaults: object) -> list[str]:
    """For `extra_repr`: the attributes that differ from their `defaults`."""
    values = ((name, getattr(module, name)) for name in defaults)
    return [f"{name}={value}" for name, value in values if value != defaults[name]]
