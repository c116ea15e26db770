"""TensorFlow takes numbers, lists and arrays for tensors, and tensors for numbers and lists."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from .. import _core
from .._core import Tensor
from .._creation import as_tensor
from .._schema import schema
from ..errors import DTypeError

# What the table takes as it is.
_PLAIN = {type(None), bool, int, float, complex, str, _core.dtype}


def _is_array(value: object) -> bool:
    return hasattr(value, "dtype")


def _category(dtype: _core.dtype) -> int:
    return (dtype is not _core.bool) + dtype.is_floating_point + 2 * dtype.is_complex


def _tensor_of(context: str, value: Any, partner: Tensor | None) -> Tensor:
    """Python's numbers take the dtype of `partner`, or else int32, float32 or complex128."""
    tensor = as_tensor(value)
    if _is_array(value) or (isinstance(value, list | tuple) and value and _is_array(value[0])):
        return tensor
    if partner is not None:
        if tensor.numel() and _category(tensor.dtype) > _category(partner.dtype):
            raise DTypeError(f"{context} cannot be converted to {partner.dtype}")
        return as_tensor(value, partner.dtype, partner.device)
    if tensor.dtype is _core.int64 and bool((tensor.int() == tensor).all()):
        return as_tensor(tensor, _core.int32)
    return as_tensor(value, _core.complex128) if tensor.dtype.is_complex else tensor


def _convert(name: str, tags: dict[str, list[str]], arguments: dict[str, Any]) -> dict[str, Any]:
    """The operands share a dtype. They are the parameters that take numbers or lists of tensors as
    well, and one that is called `x`."""
    given = {key: value for key, value in arguments.items() if value is not None and key in tags}
    operands = [key for key in given if key == "x" or {"tensor", "float"} <= {*tags[key]}]
    lists = [
        key for key in given if "tensors" in tags[key] and isinstance(given[key], list | tuple)
    ]
    typed = [given[key] for key in operands] + [item for key in lists for item in given[key]]
    partner = next((as_tensor(value) for value in typed if _is_array(value)), None)

    def operand(key: str, value: Any) -> Tensor:
        nonlocal partner
        tensor = _tensor_of(f"{name}: {key}", value, partner)
        partner = tensor if partner is None else partner
        return tensor

    converted = {key: operand(key, given[key]) for key in operands}
    for key, value in given.items():
        if key in lists:
            arguments[key] = [operand(key, item) for item in value]
        elif "tensor" in tags[key]:
            arguments[key] = converted[key] if key in operands else _tensor_of(name, value, None)
        elif _is_array(value) and "tensors" not in tags[key]:
            arguments[key] = value.tolist()
    return arguments


def converting(name: str, operator: Any) -> Callable[..., Any]:
    """`operator`, with the conversions that its parameters call for."""

    @cache
    def parameters() -> dict[str, list[str]]:
        return {each["name"]: each["tags"] for each in schema(name)["overloads"][0]["params"]}

    def is_ready(key: str, value: object) -> bool:
        tags = parameters().get(key, ())
        if "tensor" in tags:
            return isinstance(value, Tensor) or value is None
        return type(value) in _PLAIN

    @wraps(operator, assigned=())
    def function(*args: Any, **kwargs: Any) -> Any:
        arguments = dict(zip(parameters(), args, strict=False), **kwargs)
        # The table says what is wrong with too many arguments, or one that is given twice.
        if len(arguments) < len(args) + len(kwargs) or all(
            map(is_ready, arguments, arguments.values())
        ):
            return operator(*args, **kwargs)
        return operator(**_convert(name, parameters(), arguments))

    function.__name__ = function.__qualname__ = name.rpartition("::")[2]
    function.__module__, function.__doc__ = "tenon.tf.math", operator.__doc__
    return function
