"""Convolutions and their transposes, over one to three axes."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, Literal

from .._core import Tensor
from ..errors import InvalidValueError, ShapeError
from . import functional as F
from ._module import Device, DType, Module
from ._optional import function_named
from ._weights import add_blank, blank, draw_within, is_batched, show_changed

_Sizes = int | Sequence[int]

_PADDING_MODES = "zeros", "reflect", "replicate", "circular"

_PaddingMode = Literal["zeros", "reflect", "replicate", "circular"]


class _Convolution(Module):
    transposed: ClassVar[bool]
    _rank: ClassVar[int]
    _convolve: ClassVar[Callable[..., Tensor]]
    padding: tuple[int, ...] | str

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: _Sizes,
        stride: _Sizes,
        padding: _Sizes | str,
        dilation: _Sizes,
        output_padding: _Sizes,
        groups: int,
        bias: bool,
        padding_mode: _PaddingMode,
        device: Device,
        dtype: DType,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size, self.stride = self._per_axis(kernel_size), self._per_axis(stride)
        self.padding = padding if isinstance(padding, str) else self._per_axis(padding)
        self.dilation = self._per_axis(dilation)
        self.output_padding = self._per_axis(output_padding)
        self.padding_mode = padding_mode
        if problem := self._problem():
            raise InvalidValueError(f"{self._get_name()}: {problem}")
        whole, grouped = (in_channels, out_channels)[:: 1 if self.transposed else -1]
        self.weight = blank((whole, grouped // groups, *self.kernel_size), device, dtype)
        add_blank(self, "bias", bias, (out_channels,), device, dtype)
        self.reset_parameters()

    def _per_axis(self, sizes: _Sizes) -> tuple[int, ...]:
        return tuple(sizes) if isinstance(sizes, Iterable) else (sizes,) * self._rank

    def _problem(self) -> str | None:
        modes = _PADDING_MODES[:1] if self.transposed else _PADDING_MODES
        if self.groups < 1 or self.in_channels % self.groups or self.out_channels % self.groups:
            channels = f"{self.in_channels} and {self.out_channels}"
            return f"groups must be positive and divide the channels, {channels}; got {self.groups}"
        if self.padding_mode not in modes:
            return f"padding_mode must be one of {modes}, got {self.padding_mode!r}"
        if isinstance(self.padding, str) and self.transposed:
            return f"padding must be numbers, got {self.padding!r}"
        if isinstance(self.padding, str) and self.padding not in ("same", "valid"):
            return f"padding must be numbers, 'same' or 'valid', got {self.padding!r}"
        if self.padding == "same" and set(self.stride) != {1}:
            return f"padding 'same' needs a stride of 1, got {self.stride}"
        return None

    def reset_parameters(self) -> None:
        draw_within(math.prod(self.weight.shape[1:]), self.weight, self.bias)

    def extra_repr(self) -> str:
        zeros, ones = (0,) * self._rank, (1,) * self._rank
        parts = [
            f"{self.in_channels}, {self.out_channels}",
            f"kernel_size={self.kernel_size}, stride={self.stride}",
            *show_changed(self, padding=zeros, dilation=ones, output_padding=zeros, groups=1),
            *(["bias=False"] if self.bias is None else []),
            *show_changed(self, padding_mode="zeros"),
        ]
        return ", ".join(parts)


class _Conv(_Convolution):
    transposed = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: _Sizes,
        stride: _Sizes = 1,
        padding: _Sizes | str = 0,
        dilation: _Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: _PaddingMode = "zeros",
        device: Device = None,
        dtype: DType = None,
    ) -> None:
        window = kernel_size, stride, padding, dilation, 0
        super().__init__(
            in_channels, out_channels, *window, groups, bias, padding_mode, device, dtype
        )

    def _margins(self) -> list[int]:
        """The padding as `pad` takes it."""
        if not isinstance(self.padding, str):
            totals = [2 * margin for margin in self.padding]
        else:
            taps = zip(self.kernel_size, self.dilation, strict=True)
            totals = [(size - 1) * gap if self.padding == "same" else 0 for size, gap in taps]
        return [half for total in reversed(totals) for half in (total // 2, total - total // 2)]

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            input, padding = F.pad(input, self._margins(), self.padding_mode), (0,)
        return self._convolve(input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


class _ConvTranspose(_Convolution):
    transposed = True
    padding: tuple[int, ...]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: _Sizes,
        stride: _Sizes = 1,
        padding: _Sizes = 0,
        output_padding: _Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: _Sizes = 1,
        padding_mode: _PaddingMode = "zeros",
        device: Device = None,
        dtype: DType = None,
    ) -> None:
        window = kernel_size, stride, padding, dilation, output_padding
        super().__init__(
            in_channels, out_channels, *window, groups, bias, padding_mode, device, dtype
        )

    def _padding_to_reach(self, input: Tensor, output_size: Sequence[int]) -> tuple[int, ...]:
        rank = self._rank
        is_batched(self, input, rank + 1)
        axes = input.shape[-rank:], self.stride, self.padding, self.dilation, self.kernel_size
        least = [(n - 1) * s - 2 * p + d * (k - 1) + 1 for n, s, p, d, k in zip(*axes, strict=True)]
        most = [size + step - 1 for size, step in zip(least, self.stride, strict=True)]
        if len(output_size) in (rank, input.ndim):
            ranges = list(zip(least, output_size[-rank:], most, strict=True))
            if all(low <= size <= high for low, size, high in ranges):
                return tuple(size - low for low, size, _ in ranges)
        raise ShapeError(
            f"{self._get_name()}: output_size must be from {least} to {most} for an input of "
            f"{list(input.shape)}, got {list(output_size)}"
        )

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        """`output_size` chooses among the sizes that convolve to those of `input`."""
        extra = self.output_padding
        if output_size is not None:
            extra = self._padding_to_reach(input, output_size)
        window = self.stride, self.padding, extra, self.groups, self.dilation
        return self._convolve(input, self.weight, self.bias, *window)


class Conv1d(_Conv):
    """Convolves sequences, [N, C, L] or [C, L]."""

    _rank, _convolve = 1, function_named("conv1d")


class Conv2d(_Conv):
    """Convolves images, [N, C, H, W] or [C, H, W]."""

    _rank, _convolve = 2, function_named("conv2d")


class Conv3d(_Conv):
    """Convolves volumes, [N, C, D, H, W] or [C, D, H, W]."""

    _rank, _convolve = 3, function_named("conv3d")


class ConvTranspose1d(_ConvTranspose):
    """The transpose of `Conv1d`."""

    _rank, _convolve = 1, function_named("conv_transpose1d")


class ConvTranspose2d(_ConvTranspose):
    """The transpose of `Conv2d`."""

    _rank, _convolve = 2, function_named("conv_transpose2d")


class ConvTranspose3d(_ConvTranspose):
    """The transpose of `Conv3d`."""

    _rank, _convolve = 3, function_named("conv_transpose3d")
