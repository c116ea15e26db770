"""Lets a class name an operator that a build with a list of operators may have left out."""

from collections.abc import Callable
from functools import partial

from .._core import Tensor, call
from . import functional


def function_named(name: str) -> Callable[..., Tensor]:
    """That function of `nn.functional`; if it is absent, one that says so when it is called."""
    found: Callable[..., Tensor] = getattr(functional, name, partial(call, name))
    return found
