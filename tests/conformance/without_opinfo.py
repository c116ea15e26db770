"""Grids of calls for the operators that have no OpInfo, and no suite of their own."""

import itertools
from functools import partial

import torch

from .crossing import describe_call, lookup
from .gradients import differentiated
from .judging import judge
from .runner import Job

FLOATING = torch.float32, torch.float64


def windows(*parameters):
    """Each of `parameters` is a tuple of arguments that may follow `periodic`."""

    def calls(dtype):
        for length, periodic in itertools.product((-1, 0, 1, 2, 7, 64, 401), (True, False)):
            for rest in (), *parameters:
                yield (length, periodic, *rest), {"dtype": dtype}

    return calls


def frequencies(dtype):
    for count, spacing in itertools.product((-4, 1, 2, 9, 400), (1.0, 0.125, -3.0)):
        yield (count, spacing), {"dtype": dtype}


def folds(dtype):
    grid = itertools.product(((), (2,)), (1, 2), (0, 2), (1, 3), ((2, 3), (3, 1)))
    for batch, dilation, padding, stride, kernel in grid:
        options = {"dilation": dilation, "padding": padding, "stride": stride}
        columns = torch.nn.functional.unfold(torch.empty(*batch, 3, 9, 20), kernel, **options)
        yield (torch.randn(columns.shape, dtype=dtype).requires_grad_(), (9, 20), kernel), options


def copies(dtype):
    for shape, other in itertools.product(((), (4,), (3, 1), (2,)), (torch.int8, *FLOATING)):
        yield (torch.zeros(4, 3, dtype=dtype).T, (9 * torch.randn(shape)).to(other)), {}


def fills(dtype):
    for value in 0, True, -2.5, torch.nan, 1e300, torch.tensor(3), torch.ones(2):
        yield (torch.zeros(4, 6, dtype=dtype)[:, ::2], value), {}


CALLS = {
    "bartlett_window": windows(),
    "blackman_window": windows(),
    "hann_window": windows(),
    "hamming_window": windows((0.6,), (0.3, 0.2)),
    "kaiser_window": windows((0.0,), (30.0,), (-4.0,)),
    "fft.fftfreq": frequencies,
    "fft.rfftfreq": frequencies,
    "nn.functional.fold": folds,
    "Tensor.copy_": copies,
    "Tensor.fill_": fills,
}


def jobs(selection):
    for name, calls in CALLS.items():
        if selection.wants(name.removeprefix("Tensor.")):
            yield Job(name, partial(check_calls, name, calls, selection.dtypes))


def call(name, args, kwargs, side):
    return lookup(side.library, name)(*side.receive(args), **side.receive(kwargs))


def check_calls(name, calls, dtypes, tally):
    for dtype in (dtype for dtype in FLOATING if dtype in dtypes):
        for args, kwargs in calls(dtype):
            program, case = partial(call, name, args, kwargs), describe_call(args, kwargs)
            tally.check(name, dtype, case, judge, program)
            if getattr(args[0], "requires_grad", False):
                tally.check("gradient", dtype, case, judge, differentiated(program, 1))
