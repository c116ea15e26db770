"""Scatters, segments and bags at sizes that reach their vector and blocked loops, and with the
arguments that the OpInfos leave out."""

import itertools
from functools import partial

import torch

from .crossing import describe_call, lookup
from .gradients import differentiated
from .judging import judge
from .runner import Job

DTYPES = torch.float64, torch.float32, torch.bfloat16, torch.int16
WIDTHS = 1, 3, 16, 37, 300


def near_one(*sizes, dtype):
    """Without ties in the wide dtypes, and with products that stay in range."""
    if not dtype.is_floating_point:
        return torch.randint(-9, 9, sizes, dtype=dtype)
    return (1 + torch.randn(sizes) / 16).to(dtype).requires_grad_(dtype == torch.float64)


def scatter_calls(dtype, width):
    input, source = near_one(7, width, dtype=dtype), near_one(60, width, dtype=dtype)
    vector, matrix = torch.randint(6, (60,)), torch.randint(6, (60, width))
    for reduce, include_self in itertools.product(("prod", "mean", "amax", "amin"), (True, False)):
        options = {"include_self": include_self}
        yield "index_reduce", (input, 0, vector, source, reduce), options
        yield "scatter_reduce", (input, 0, matrix, source, reduce), options
    yield "index_put", (input, (vector - 3,), source, True), {}


def segment_calls(dtype, width):
    data = near_one(2, 150, width, dtype=dtype)
    lengths = torch.tensor([[0, 1, 33, 100, 16], [70, 0, 0, 79, 1]], dtype=torch.int32)
    offsets = torch.tensor([[3, 3, 140], [0, 17, 149]])
    for reduce in "sum", "prod", "mean", "max", "min":
        yield "segment_reduce", (data, reduce), {"lengths": lengths, "axis": 1}
        yield "segment_reduce", (data, reduce), {"offsets": offsets, "axis": 1, "initial": 1.05}


def bag_calls(dtype, width):
    name = "nn.functional.embedding_bag"
    input = torch.randint(20, (150,), dtype=torch.int32)
    offsets = torch.tensor([0, 0, 1, 34, 134], dtype=torch.int32)
    for weight in near_one(20, width, dtype=dtype), near_one(width, 20, dtype=dtype).detach().T:
        for mode, padding in itertools.product(("sum", "mean", "max"), (None, 3)):
            yield name, (input, weight, offsets), {"mode": mode, "padding_idx": padding}
        scales = {"per_sample_weights": near_one(150, dtype=dtype), "padding_idx": -2}
        yield name, (input, weight, offsets), {"mode": "sum", **scales}
        options = {"padding_idx": 3, "scale_grad_by_freq": True}
        yield "nn.functional.embedding", (input.view(5, 3, 10).mT, weight), options


FAMILIES = {"scatters": scatter_calls, "segments": segment_calls, "bags": bag_calls}


def jobs(selection):
    dtypes = [dtype for dtype in DTYPES if dtype in selection.dtypes]
    for family, calls in FAMILIES.items():
        if selection.wants(family):
            yield Job(family, partial(check_calls, calls, dtypes))


def call(name, args, kwargs, side):
    return lookup(side.library, name)(*side.receive(args), **side.receive(kwargs))


def check_calls(calls, dtypes, tally):
    for dtype, width in itertools.product(dtypes, WIDTHS):
        if calls is not scatter_calls and not dtype.is_floating_point:
            continue
        for name, args, kwargs in calls(dtype, width):
            program, case = partial(call, name, args, kwargs), describe_call(args, kwargs)
            tally.check(name, dtype, case, judge, program)
            if dtype == torch.float64:
                tally.check(f"{name} gradient", dtype, case, judge, differentiated(program, 1))
