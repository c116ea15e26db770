"""The functions of `mxnet.nd.random`. A distribution's parameters are numbers, and `shape` is that
of the result; or they are tensors, and `shape` is drawn for each of their elements."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from .. import _core
from .._core import Tensor
from ..errors import ArgumentError, InvalidValueError
from ._calling import like_mxnet

__all__ = [
    "exponential",
    "gamma",
    "generalized_negative_binomial",
    "multinomial",
    "negative_binomial",
    "normal",
    "poisson",
    "randint",
    "randn",
    "shuffle",
    "uniform",
]

Parameter = float | Tensor
Shape = int | Sequence[int] | None


@cache
def _operator(name: str) -> Callable[..., Tensor]:
    return like_mxnet(f"mxnet::{name}", _core.find_function(f"mxnet::{name}"))


def _draw(
    law: str,
    parameters: Sequence[Parameter],
    shape: Shape = None,
    dtype: Any = None,
    ctx: Any = None,
    out: Tensor | None = None,
    *,
    name: str | None = None,
) -> Tensor:
    are_tensors = [isinstance(each, Tensor) for each in parameters]
    if all(are_tensors):
        if ctx is not None:
            raise ArgumentError(f"{law}: ctx cannot be given, since the parameters have a device")
        return _operator(f"_sample_{law}")(*parameters, shape=shape, dtype=dtype, out=out)
    if any(are_tensors):
        raise ArgumentError(f"{law}: the parameters must be all numbers or all tensors")
    sizes = 1 if shape is None and out is None else shape
    return _operator(f"_random_{law}")(*parameters, shape=sizes, ctx=ctx, dtype=dtype, out=out)


def uniform(low: Parameter = 0, high: Parameter = 1, *args: Any, **kwargs: Any) -> Tensor:
    """Numbers from `low` up to `high`. Then come `shape`, `dtype`, `ctx` and `out`."""
    return _draw("uniform", (low, high), *args, **kwargs)


def normal(loc: Parameter = 0, scale: Parameter = 1, *args: Any, **kwargs: Any) -> Tensor:
    """Numbers whose mean is `loc` and deviation `scale`. The rest is as for `uniform`."""
    return _draw("normal", (loc, scale), *args, **kwargs)


def randn(*shape: int, loc: Parameter = 0, scale: Parameter = 1, **kwargs: Any) -> Tensor:
    """`normal`, with the sizes first."""
    return normal(loc, scale, shape or None, **kwargs)


def exponential(scale: Parameter = 1, *args: Any, **kwargs: Any) -> Tensor:
    """Numbers whose mean is `scale`, where `random_exponential` takes the rate."""
    mean: Any = scale
    if not isinstance(mean, Tensor) and not mean > 0:
        raise InvalidValueError(f"exponential: scale must be positive, got {scale}")
    return _draw("exponential", (1 / mean,), *args, **kwargs)


def gamma(alpha: Parameter = 1, beta: Parameter = 1, *args: Any, **kwargs: Any) -> Tensor:
    """Numbers whose shape is `alpha` and scale `beta`. The rest is as for `uniform`."""
    return _draw("gamma", (alpha, beta), *args, **kwargs)


def poisson(lam: Parameter = 1, *args: Any, **kwargs: Any) -> Tensor:
    """Counts whose mean is `lam`. The rest is as for `uniform`."""
    return _draw("poisson", (lam,), *args, **kwargs)


def negative_binomial(k: Parameter = 1, p: Parameter = 1, *args: Any, **kwargs: Any) -> Tensor:
    """Counts of the successes before `k` failures of chance `p`. The rest is as for `uniform`."""
    return _draw("negative_binomial", (k, p), *args, **kwargs)


def generalized_negative_binomial(
    mu: Parameter = 1, alpha: Parameter = 1, *args: Any, **kwargs: Any
) -> Tensor:
    """Counts whose mean is `mu` and dispersion `alpha`. The rest is as for `uniform`."""
    return _draw("generalized_negative_binomial", (mu, alpha), *args, **kwargs)


def randint(
    low: int,
    high: int,
    shape: Shape = None,
    dtype: Any = None,
    ctx: Any = None,
    out: Tensor | None = None,
    *,
    name: str | None = None,
) -> Tensor:
    """Integers from `low` up to `high`, by default in int32."""
    sizes = 1 if shape is None and out is None else shape
    return _operator("_random_randint")(low, high, shape=sizes, ctx=ctx, dtype=dtype, out=out)


def multinomial(
    data: Tensor,
    shape: Shape = None,
    get_prob: bool = False,
    out: Tensor | None = None,
    dtype: Any = "int32",
    *,
    name: str | None = None,
) -> Tensor | Any:
    """Categories by the probabilities along the last axis of `data`, as `sample_multinomial`."""
    return _operator("_sample_multinomial")(data, shape, get_prob, dtype=dtype, out=out)


def shuffle(data: Tensor, **kwargs: Any) -> Tensor:
    """`data` with its first axis in a random order."""
    return _operator("_shuffle")(data, **kwargs)
