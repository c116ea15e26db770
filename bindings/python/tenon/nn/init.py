"""Ways to fill a weight. Each works in place, with gradients off, and returns its tensor."""

import math as _math

import tenon as _tn

from .._core import Generator, Tensor
from ..errors import InvalidValueError, ShapeError

__all__ = [
    "calculate_gain",
    "constant_",
    "dirac_",
    "eye_",
    "kaiming_normal_",
    "kaiming_uniform_",
    "normal_",
    "ones_",
    "orthogonal_",
    "sparse_",
    "trunc_normal_",
    "uniform_",
    "xavier_normal_",
    "xavier_uniform_",
    "zeros_",
]

_GAINS = {
    "linear": 1.0,
    **{f"conv{kind}{rank}d": 1.0 for kind in ("", "_transpose") for rank in (1, 2, 3)},
    "sigmoid": 1.0,
    "tanh": 5 / 3,
    "relu": _math.sqrt(2),
    "selu": 3 / 4,
}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The scale that makes up for `nonlinearity`. `param` is the slope of "leaky_relu"."""
    if nonlinearity == "leaky_relu":
        return _math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    if nonlinearity not in _GAINS:
        raise InvalidValueError(f"calculate_gain: there is no gain for {nonlinearity!r}")
    return _GAINS[nonlinearity]


def _require_axes(context: str, tensor: Tensor, least: int, most: int | None = None) -> None:
    if not least <= tensor.ndim <= (most or tensor.ndim):
        wanted = f"at least {least}" if most is None else f"{least} to {most}"
        wanted = str(least) if least == most else wanted
        raise ShapeError(f"{context}: expected {wanted} axes, got {list(tensor.shape)}")


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    _require_axes("fan in and fan out", tensor, 2)
    taps = _math.prod(tensor.shape[2:])
    return tensor.shape[1] * taps, tensor.shape[0] * taps


def constant_(tensor: Tensor, val: float) -> Tensor:
    tensor.detach().fill_(val)
    return tensor


def zeros_(tensor: Tensor) -> Tensor:
    return constant_(tensor, 0)


def ones_(tensor: Tensor) -> Tensor:
    return constant_(tensor, 1)


def uniform_(
    tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Generator | None = None
) -> Tensor:
    tensor.detach().uniform_(a, b, generator=generator)
    return tensor


def normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Generator | None = None
) -> Tensor:
    tensor.detach().normal_(mean, std, generator=generator)
    return tensor


def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Generator | None = None,
) -> Tensor:
    """Draws from the part of a normal distribution that lies from `a` to `b`."""
    _tn.trunc_normal_(tensor.detach(), mean, std, a, b, generator=generator)
    return tensor


def _xavier_deviation(tensor: Tensor, gain: float) -> float:
    return gain * _math.sqrt(2 / max(sum(_calculate_fan_in_and_fan_out(tensor)), 1))


def xavier_uniform_(
    tensor: Tensor, gain: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Draws evenly, with the variance `gain**2 * 2 / (fan_in + fan_out)`."""
    bound = _math.sqrt(3) * _xavier_deviation(tensor, gain)
    return uniform_(tensor, -bound, bound, generator)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Draws normally, with the variance `gain**2 * 2 / (fan_in + fan_out)`."""
    return normal_(tensor, 0.0, _xavier_deviation(tensor, gain), generator)


def _kaiming_deviation(tensor: Tensor, slope: float, mode: str, nonlinearity: str) -> float:
    if mode.lower() not in ("fan_in", "fan_out"):
        raise InvalidValueError(f"mode must be 'fan_in' or 'fan_out', got {mode!r}")
    fan = _calculate_fan_in_and_fan_out(tensor)[mode.lower() == "fan_out"]
    return calculate_gain(nonlinearity, slope) / _math.sqrt(max(fan, 1))


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """Draws evenly, with the variance `calculate_gain(nonlinearity, a)**2 / fan`."""
    bound = _math.sqrt(3) * _kaiming_deviation(tensor, a, mode, nonlinearity)
    return uniform_(tensor, -bound, bound, generator)


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """Draws normally, with the variance `calculate_gain(nonlinearity, a)**2 / fan`."""
    return normal_(tensor, 0.0, _kaiming_deviation(tensor, a, mode, nonlinearity), generator)


def eye_(tensor: Tensor) -> Tensor:
    _require_axes("eye_", tensor, 2, 2)
    tensor.detach().zero_().diagonal().fill_(1)
    return tensor


def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """Makes a convolution's weight pass on as many of its input channels as it can."""
    _require_axes("dirac_", tensor, 3, 5)
    if groups < 1 or tensor.shape[0] % groups:
        raise InvalidValueError(f"dirac_: {groups} groups do not divide {tensor.shape[0]} channels")
    centres = tensor.detach().zero_()[..., *(size // 2 for size in tensor.shape[2:])]
    centres.unflatten(0, (groups, -1)).diagonal(0, 1, 2).fill_(1)
    return tensor


def orthogonal_(tensor: Tensor, gain: float = 1, generator: Generator | None = None) -> Tensor:
    """Draws a matrix with orthonormal rows or columns, times `gain`. Later axes count as one."""
    _require_axes("orthogonal_", tensor, 2)
    sizes = tensor.shape[0], _math.prod(tensor.shape[1:])
    dtype = _tn.promote_types(tensor.dtype, _tn.float32)
    tall = _tn.randn(max(sizes), min(sizes), dtype=dtype, device=tensor.device, generator=generator)
    q, r = _tn.linalg.qr(tall)
    q = q * (r.diagonal().sgn() * gain)  # without these signs, not all matrices are equally likely
    tensor.detach().copy_((q.T if sizes[0] < sizes[1] else q).reshape(tensor.shape))
    return tensor


def sparse_(
    tensor: Tensor, sparsity: float, std: float = 0.01, generator: Generator | None = None
) -> Tensor:
    """Draws a normal matrix, and zeroes the share `sparsity` of each column."""
    _require_axes("sparse_", tensor, 2, 2)
    rows = _tn.rand(tensor.shape, device=tensor.device, generator=generator).argsort(0)
    zeroed = rows[: _math.ceil(sparsity * tensor.shape[0])]
    normal_(tensor, 0.0, std, generator).detach().scatter_(0, zeroed, 0)
    return tensor
