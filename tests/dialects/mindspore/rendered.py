"""The renderings in PyTorch as the reference."""

import inspect

import numpy as np
import torch

from .reference import WITHOUT_CPU_KERNEL, Outcome, RefusalError, flattened, mapped
from .renderings import RENDERINGS

TITLE = f"a rendering in PyTorch {torch.__version__}"
DTYPES = np.float16, np.float32, np.float64
ERRORS = RuntimeError, TypeError, ValueError, IndexError
DIFFERENCES = SINGLE_PRECISION = ()


def serves(name):
    return name in WITHOUT_CPU_KERNEL or name in RENDERINGS


def comparable(name, arguments, found, expected):
    return enumerate(zip(found, expected, strict=True))


def to_torch(value):
    if isinstance(value, type):
        return getattr(torch, np.dtype(value).name)
    return torch.tensor(value) if isinstance(value, np.ndarray) else value


def to_numpy(value):
    return value.detach().numpy().copy() if isinstance(value, torch.Tensor) else value


def run(name, arguments, written):
    given = {key: mapped(to_torch, value) for key, value in arguments.items()}
    try:
        results = mapped(to_numpy, RENDERINGS[name](**given))
    except ERRORS as error:
        raise RefusalError(str(error)) from error
    return Outcome(results, {key: mapped(to_numpy, value) for key, value in given.items()})


def gradients(name, arguments, leaves, upstream):
    """Those of the arrays `leaves`, from one or None for each result; None if there are none."""
    if "Grad" in name or "Backward" in name:  # whose renderings run autograd themselves
        return None
    tracked = {id(leaf): torch.tensor(leaf, requires_grad=True) for leaf in leaves}

    def convert(value):
        return tracked[id(value)] if id(value) in tracked else to_torch(value)

    results = RENDERINGS[name](**{key: mapped(convert, value) for key, value in arguments.items()})
    pairs = [
        (result, torch.tensor(outer))
        for result, outer in zip(flattened(results), upstream, strict=True)
        if outer is not None and result.requires_grad
    ]
    if not pairs:
        return None
    roots, outer = zip(*pairs, strict=True)
    found = torch.autograd.grad(roots, [*tracked.values()], outer, materialize_grads=True)
    return mapped(to_numpy, found)


def check_signature(row, params):
    """Defaults are compared by the samples that leave them out."""
    if row.name in RENDERINGS:
        theirs = inspect.signature(RENDERINGS[row.name]).parameters
        is_open = any(each.kind is each.VAR_KEYWORD for each in theirs.values())
        row.require(is_open or [*params] == [*theirs], f"the parameters are not {[*theirs]}")
