"""Turns a program into one that returns its gradients."""

import torch

from .crossing import leaves_of
from .tally import NotComparableError


def cotangent(side, like, seed, requires_grad=False):
    """Seeded values that are never zero and are exact in every floating dtype."""
    template = side.to_torch(like)
    generator = torch.Generator().manual_seed(seed)
    parts = (torch.randint(-64, 64, (2, *template.shape), generator=generator) * 2 + 1) / 64
    values = torch.complex(parts[0], parts[1]) if template.is_complex() else parts[0]
    tensor = side.library.from_dlpack(values.to(template.dtype, copy=True))
    return tensor.requires_grad_() if requires_grad else tensor


def is_tracked(side, value):
    return isinstance(value, side.library.Tensor) and value.requires_grad


def pull_back(side, outputs, inputs, seed, create_graph=False):
    """The gradients of the tracked `outputs`, and the cotangents used. One library may say None
    where the other says zeros, so both say zeros."""
    tracked = [(i, output) for i, output in enumerate(outputs) if is_tracked(side, output)]
    cotangents = [cotangent(side, output, seed + i, create_graph) for i, output in tracked]
    grads = [None] * len(inputs)
    if tracked and inputs:
        grads = side.library.autograd.grad(
            [output for _, output in tracked],
            inputs,
            cotangents,
            create_graph=create_graph,
            allow_unused=True,
        )
    return [
        side.library.from_dlpack(torch.zeros_like(side.to_torch(x))) if grad is None else grad
        for grad, x in zip(grads, inputs, strict=True)
    ], cotangents


def differentiated(program, order):
    """A program whose results are the gradient for each tracked argument of `program` and, at
    second order, for each first cotangent; then whether each result of `program` was tracked."""

    def gradients(side):
        outputs = leaves_of(program(side))
        inputs = [tensor for original, tensor in side.crossed.values() if original.requires_grad]
        try:
            grads, cotangents = pull_back(side, outputs, inputs, 1, create_graph=order == 2)
            if order == 2:
                grads, _ = pull_back(side, grads, inputs + cotangents, 1000)
        except RuntimeError as error:
            if side.library is torch:
                raise NotComparableError("PyTorch cannot differentiate this form") from error
            raise
        return [*grads, *(is_tracked(side, output) for output in outputs)]

    return gradients
