"""PyTorch's arguments and results that are lists of lists, which the table has no type for."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from ._axis import Axis
from ._core import Tensor, call
from ._size import Size
from .errors import ArgumentError, InvalidValueError

_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


def broadcast_shapes(*shapes: int | Sequence[int]) -> Size:
    """The sizes to which tensors of all of `shapes` broadcast."""
    common = Size()
    for shape in shapes:
        common = call("broadcast_shapes", common, shape)
    return common


def tensordot(
    a: Tensor,
    b: Tensor,
    dims: int | Sequence[Sequence[int | str | type[Axis]]] | Tensor = 2,
    out: Tensor | None = None,
) -> Tensor:
    """Adds up the products of `a` and `b` over the last `dims` axes of `a` and the first of `b`.

    `dims` may also be two lists, of the axes of each.
    """
    axes: Any = dims
    if isinstance(dims, Tensor):
        axes = dims.item() if dims.numel() == 1 else dims.tolist()
    if not isinstance(axes, list | tuple):
        axes = [axes]
    elif len(axes) != 2:
        raise InvalidValueError(f"tensordot: dims must be an int or two lists, got {axes}")
    result: Tensor = call("tensordot", a, b, *axes, out=out)
    return result


def _subscript(item: Any) -> str:
    if item is Ellipsis:
        return "..."
    if not hasattr(item, "__index__") or not 0 <= operator.index(item) < len(_LETTERS):
        raise InvalidValueError(f"einsum: a subscript must be ... or from 0 to 51, got {item!r}")
    return _LETTERS[item]


def _subscripts(sublist: object) -> str:
    if not isinstance(sublist, list | tuple):
        raise ArgumentError(f"einsum: expected a list of subscripts, got {type(sublist).__name__}")
    return "".join(map(_subscript, sublist))


def einsum(*args: Any) -> Tensor:
    """Adds up products of operands in Einstein's notation; see `schema("einsum")`.

    Call it as `einsum("ij,jk->ik", a, b)`, with the operands in one list, or with a list of
    subscripts after each and then optionally the result's: `einsum(a, [0, 1], b, [1, 2], [0, 2])`.
    """
    if len(args) > 1 and isinstance(args[0], Tensor):
        equation = ",".join(map(_subscripts, args[1::2]))
        if len(args) % 2:
            equation += f"->{_subscripts(args[-1])}"
        args = equation, args[:-1:2]
    result: Tensor = call("einsum", *args)
    return result


class Histogramdd(NamedTuple):
    hist: Tensor
    bin_edges: tuple[Tensor, ...]


def histogramdd(
    input: Tensor,
    bins: int | Sequence[int] | Sequence[Tensor],
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Histogramdd:
    """Counts points in a grid of bins: see `tenon.schema("histogramdd")`."""
    hist, *edges = call("histogramdd", input, bins, range, weight, density)
    return Histogramdd(hist, tuple(edges))
