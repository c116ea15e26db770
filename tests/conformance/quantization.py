"""Fake quantization, which has no OpInfo: values, ties, straight-through gradients and refusals."""

import math
from functools import partial

import torch

from .crossing import describe_call, lookup
from .gradients import differentiated
from .judging import judge, judge_error
from .runner import Job

PER_TENSOR = "fake_quantize_per_tensor_affine"
PER_CHANNEL = "fake_quantize_per_channel_affine"


def program_of(name, *args):
    return lambda side: lookup(side.library, name)(*side.receive(args))


def compare(tally, name, source, *rest):
    case = describe_call((source, *rest), {})
    tally.check(name, source.dtype, case, judge, program_of(name, source, *rest))
    program = program_of(name, source.detach().requires_grad_(), *rest)
    for order in 1, 2:
        tally.check("gradient", source.dtype, case, judge, differentiated(program, order))


def refuse(tally, name, *args):
    tally.check("error", None, describe_call(args, {}), judge_error, program_of(name, *args))


def sources(dtypes):
    """Of the sizes [2, 3, 67]: ordinary values, and ones that fall between two levels."""
    ties = (torch.arange(402.0) - 201).reshape(2, 3, 67) / 8
    for dtype in dtypes:
        if dtype.is_floating_point:
            yield (3 * torch.randn(67, 3, 2)).to(dtype).permute(2, 1, 0)
            yield ties.to(dtype)


def check_per_tensor(dtypes, tally):
    for source in sources(dtypes):
        for scale, zero, low, high in (0.25, 3, 0, 15), (0.1, -7, -128, 127), (0.013, 0, 0, 255):
            compare(tally, PER_TENSOR, source, scale, zero, low, high)
            tensors = torch.tensor([scale]), torch.tensor([zero], dtype=torch.int32)
            compare(tally, PER_TENSOR, source, *tensors, low, high)
    for source in torch.tensor([math.nan, math.inf, -math.inf]), torch.tensor(0.3), torch.ones(0):
        compare(tally, PER_TENSOR, source, 0.25, 3, 0, 15)
    refuse(tally, PER_TENSOR, torch.ones(2), 0.1, 16, 0, 15)
    refuse(tally, PER_TENSOR, torch.ones(2), 0.1, 3, 15, 0)
    refuse(tally, PER_TENSOR, torch.tensor([1]), 0.1, 3, 0, 15)
    refuse(tally, PER_TENSOR, torch.ones(2), torch.ones(2), torch.tensor([3]), 0, 15)


def check_per_channel(dtypes, tally):
    for source in sources(dtypes):
        for axis, size in enumerate(source.shape):
            scale = torch.rand(size) + 0.01
            scale[0] = 0.25
            whole = torch.randint(-8, 8, (size,), dtype=torch.int32)
            for zero in whole, whole + 0.25 * (torch.arange(size) % 3):
                compare(tally, PER_CHANNEL, source, scale, zero, axis, -8, 7)
    source, scale, zero = torch.ones(2, 3), torch.ones(2), torch.tensor([3, 4], dtype=torch.int32)
    refuse(tally, PER_CHANNEL, source, scale, zero, 1, 0, 15)
    refuse(tally, PER_CHANNEL, source, scale, zero, 2, 0, 15)
    refuse(tally, PER_CHANNEL, source, scale, zero, 0, 0, 3)
    refuse(tally, PER_CHANNEL, source, scale, zero, 0, 15, 0)
    refuse(tally, PER_CHANNEL, source, scale, zero.long(), 0, 0, 15)


CHECKS = {PER_TENSOR: check_per_tensor, PER_CHANNEL: check_per_channel}


def jobs(selection):
    for name, check in CHECKS.items():
        if selection.wants(name):
            yield Job(name, partial(check, selection.dtypes))
