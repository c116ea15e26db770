"""Operators whose results PyTorch nests, where the table gives one flat list."""

from collections.abc import Sequence
from typing import NamedTuple

from . import _core
from ._core import Tensor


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
    hist, *edges = _core.call("histogramdd", input, bins, range, weight, density)
    return Histogramdd(hist, tuple(edges))
