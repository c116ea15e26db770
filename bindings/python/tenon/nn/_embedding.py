"""Tables of learnt vectors."""

from typing import Literal, Self

from .._core import Tensor
from ..errors import InvalidValueError, ShapeError
from . import functional as F
from . import init
from ._module import Device, DType, Module
from ._weights import blank, show_changed
from .parameter import Parameter

_Mode = Literal["sum", "mean", "max"]


def _sizes_of(embeddings: Tensor) -> tuple[int, int]:
    if embeddings.ndim != 2:
        raise ShapeError(f"from_pretrained: expected 2 axes, got {list(embeddings.shape)}")
    return embeddings.shape[0], embeddings.shape[1]


class _Table(Module):
    def __init__(
        self,
        sizes: tuple[int, int],
        padding_idx: int | None,
        max_norm: float | None,
        norm_type: float,
        scale_grad_by_freq: bool,
        sparse: bool,
        weight: Tensor | None,
        device: Device,
        dtype: DType,
    ) -> None:
        super().__init__()
        name, rows = self._get_name(), sizes[0]
        if padding_idx is not None and not -rows <= padding_idx < rows:
            raise InvalidValueError(f"{name}: padding_idx {padding_idx} is outside {rows} rows")
        if weight is not None and weight.shape != sizes:
            raise ShapeError(f"{name}: _weight must be {list(sizes)}, got {list(weight.shape)}")
        self.num_embeddings, self.embedding_dim = sizes
        self.padding_idx = None if padding_idx is None else padding_idx % rows
        self.max_norm, self.norm_type = max_norm, norm_type
        self.scale_grad_by_freq, self.sparse = scale_grad_by_freq, sparse
        self.weight = blank(sizes, device, dtype) if weight is None else Parameter(weight)
        if weight is None:
            self.reset_parameters()

    def reset_parameters(self) -> None:
        init.normal_(self.weight)
        if self.padding_idx is not None:
            init.zeros_(self.weight.detach()[self.padding_idx])

    def _describe(self, before: list[str], after: list[str]) -> str:
        changed = show_changed(self, max_norm=None, norm_type=2, scale_grad_by_freq=False)
        return ", ".join(
            [f"{self.num_embeddings}, {self.embedding_dim}", *before, *changed, *after]
        )


class Embedding(_Table):
    """Looks up a row of `weight` for each index."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: Device = None,
        dtype: DType = None,
    ) -> None:
        options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
        super().__init__((num_embeddings, embedding_dim), *options, _weight, device, dtype)
        self.weight.requires_grad = not _freeze

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
    ) -> Self:
        options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
        rows, width = _sizes_of(embeddings)
        return cls(rows, width, *options, embeddings, freeze)

    def forward(self, input: Tensor) -> Tensor:
        options = self.max_norm, self.norm_type, self.scale_grad_by_freq, self.sparse
        return F.embedding(input, self.weight, self.padding_idx, *options)

    def extra_repr(self) -> str:
        return self._describe(
            show_changed(self, padding_idx=None), show_changed(self, sparse=False)
        )


class EmbeddingBag(_Table):
    """Gives the sum, mean or maximum of the rows of `weight` in each bag of indices."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: _Mode = "mean",
        sparse: bool = False,
        _weight: Tensor | None = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        device: Device = None,
        dtype: DType = None,
    ) -> None:
        options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
        super().__init__((num_embeddings, embedding_dim), *options, _weight, device, dtype)
        self.mode, self.include_last_offset = mode, include_last_offset

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: _Mode = "mean",
        sparse: bool = False,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
    ) -> Self:
        options = max_norm, norm_type, scale_grad_by_freq, mode, sparse
        rows, width = _sizes_of(embeddings)
        bag = cls(rows, width, *options, embeddings, include_last_offset, padding_idx)
        return bag.requires_grad_(not freeze)

    def forward(
        self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None
    ) -> Tensor:
        options = self.max_norm, self.norm_type, self.scale_grad_by_freq, self.mode, self.sparse
        bags = per_sample_weights, self.include_last_offset, self.padding_idx
        return F.embedding_bag(input, self.weight, offsets, *options, *bags)

    def extra_repr(self) -> str:
        return self._describe([], [f"mode={self.mode!r}", *show_changed(self, padding_idx=None)])
