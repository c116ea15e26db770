"""The dtypes, shapes and axis names of results, from those of the arguments."""

from collections.abc import Callable
from functools import partial
from typing import Any, final

from . import _core
from ._core import Tensor
from ._size import Size
from ._symbolic import SymInt
from .errors import ArgumentError, InvalidValueError


@final
class Spec:
    """A tensor's dtype, sizes and axis names, from a tensor or from text like "f32[batch,64]"."""

    __module__ = "tenon"
    __slots__ = ("_dtype", "_names", "_shape", "_text")

    def __init__(self, source: "str | Tensor | Spec", /) -> None:
        tensor = source if isinstance(source, Tensor) else from_spec(source)
        self._text = _core.format_text(tensor)
        self._dtype = tensor.dtype
        self._shape = tensor.shape
        self._names = tensor.names

    @property
    def dtype(self) -> _core.dtype:
        """The type of the elements."""
        return self._dtype

    @property
    def shape(self) -> Size:
        """For each axis, an int or a SymInt."""
        return self._shape

    @property
    def names(self) -> tuple[str | None, ...]:
        """For each axis, its name or None."""
        return self._names

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    def substitute(self, /, **values: int | SymInt) -> "Spec":
        """This spec with values in place of symbols. The axes keep their names."""
        sizes: list[Any] = [*self._shape]
        sizes = [size.substitute(**values) if isinstance(size, SymInt) else size for size in sizes]
        axes = [
            f"{name}={size}" if name else f"({size})"
            for name, size in zip(self._names, sizes, strict=True)
        ]
        return Spec(f"{self._text.partition('[')[0]}[{','.join(axes)}]")

    def __eq__(self, other: object) -> bool:
        """Whether the two are written alike. A spec's text stands for the spec."""
        if isinstance(other, str):
            try:
                other = Spec(other)
            except InvalidValueError:
                return False
        return self._text == other._text if isinstance(other, Spec) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._text)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"tenon.Spec({self._text!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Spec, (self._text,)


def from_spec(spec: str | Spec, /, *, requires_grad: bool = False) -> Tensor:
    """A tensor on the meta device, whose sizes may be symbolic or unknown."""
    if not isinstance(spec, str | Spec):
        raise ArgumentError(f"spec: expected a Spec or its text, got {type(spec).__name__}")
    return _core.tensor_of_spec(str(spec)).requires_grad_(requires_grad)


def _map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _map_leaves(function, item) for key, item in value.items()}
    if not isinstance(value, list | tuple):
        return function(value)
    items = [_map_leaves(function, item) for item in value]
    return getattr(type(value), "_make", type(value))(items)


def _starts_as_spec(text: str) -> bool:
    dtype, bracket, _ = text.partition("[")
    return bool(bracket) and dtype.strip().isidentifier()


def _without_data(value: Any) -> Any:
    if isinstance(value, Tensor):
        return _core.call("alias", value)
    if isinstance(value, Spec) or (isinstance(value, str) and _starts_as_spec(value)):
        return from_spec(value)
    return value


def _spec_if_tensor(value: Any) -> Any:
    return Spec(value) if isinstance(value, Tensor) else value


def call_inferring(infers: bool, function: Callable[[], Any]) -> Any:
    """Calls `function` with this thread's operators inferred, or else really run."""
    was_inferring = _core.swap_inferring(infers)
    try:
        return function()
    finally:
        _core.swap_inferring(was_inferring)


def infer(op: str | Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """What `op(*args, **kwargs)` would give, with a Spec for each tensor. No kernel runs.

    `op` is an operator, its name, or any function that calls operators, such as a whole model. A
    tensor argument may be a tensor, a Spec or a spec's text. No tensor is written, no gradient is
    recorded and no random number is drawn.
    """
    if not isinstance(op, str) and not callable(op):
        raise ArgumentError(f"infer: expected an operator or its name, got {type(op).__name__}")
    function = partial(_core.call, op) if isinstance(op, str) else op
    args, kwargs = call_inferring(True, lambda: _map_leaves(_without_data, (args, kwargs)))
    results = call_inferring(True, partial(function, *args, **kwargs))
    return _map_leaves(_spec_if_tensor, results)
