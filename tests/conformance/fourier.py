"""Fourier transforms at lengths and batch sizes that take every route through the kernel, against
NumPy's in extended precision."""

import itertools
from functools import partial

import numpy as np
import torch

from .crossing import describe_call
from .judging import run_in_tenon
from .runner import Job
from .tally import require

# Each radix, large primes, and lengths that are split in two, with odd and even halves.
LENGTHS = (*range(1, 70), 121, 127, 128, 134, 243, 400, 1000, 2048, 2 * 2053, 59 * 61, 3 << 14)
LAYOUTS = ((), ()), ((3,), ()), ((19,), ()), ((2,), (3,)), ((), (17,))

# Of the root of the mean squared error, in roundings. Sums grow with the length, so the error in
# one element says little, but a wrong twiddle or a drifting one is far beyond this.
ALLOWED_ROUNDINGS = 3


def jobs(selection):
    for name in "fft", "ifft", "rfft", "irfft":
        if selection.wants("fourier", f"fft.{name}"):
            yield Job(f"fft.{name} lengths", partial(check_lengths, name, selection.dtypes))


def check_error(name, signal, options):
    def program(side):
        return getattr(side.library.fft, name)(side.receive(signal), **options)

    got = run_in_tenon(program).results[0].value.numpy()
    extended = signal.numpy().astype(np.clongdouble if signal.is_complex() else np.longdouble)
    want = getattr(np.fft, name)(extended, options["n"], options["dim"])
    require(got.shape == want.shape, f"the shape is {got.shape}, expected {want.shape}")
    roundings = np.linalg.norm(got - want) / np.linalg.norm(want) / torch.finfo(signal.dtype).eps
    require(roundings <= ALLOWED_ROUNDINGS, f"the error is {roundings:.3g} roundings")


def check_lengths(name, dtypes, tally):
    real = torch.float32, torch.float64
    taken = real if name == "rfft" else [dtype.to_complex() for dtype in real]
    for dtype, length, (outer, inner) in itertools.product(taken, LENGTHS, LAYOUTS):
        if dtype in dtypes:
            signal = torch.randn(*outer, length, *inner, dtype=dtype)
            options = {"n": length, "dim": len(outer)}
            case = describe_call([signal], options)
            tally.check("lengths", dtype, case, check_error, name, signal, options)
