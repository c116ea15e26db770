"""repr against PyTorch's, over a seeded spread of shapes, magnitudes and special values."""

import math
import random
import re
from functools import partial

import torch

import tenon as tn

from .crossing import Side, describe
from .runner import Job, seed_all
from .tally import require

SHAPES = (
    *((), (1,), (5,), (40,), (3, 4), (2, 30), (2, 3, 2), (2, 1, 2, 3)),
    *((0,), (2, 0), (0, 3, 1)),
    *((1000,), (1001,), (40, 30), (7, 6, 30), (2, 600)),
)
SCALES = 1e-7, 1e-4, 0.02, 1, 30, 999, 2e4, 1e8, 1e12
TENSORS_PER_SHAPE = 8


def jobs(selection):
    if selection.wants("repr"):
        yield Job("repr", partial(check_printing, selection.dtypes))


def random_reals(shape):
    spread = torch.randn(shape, dtype=torch.float64)
    if random.random() < 0.6:  # Magnitudes alike, for which PyTorch avoids exponents.
        spread += spread.sign() / 2
    values = spread * random.choice(SCALES)
    if random.random() < 0.3:
        values = values.round()
    for special in random.sample([0.0, -0.0, math.inf, -math.inf, math.nan], random.randint(0, 2)):
        values = values.masked_fill(torch.rand(shape) < 0.15, special)
    return values


def random_tensor(shape, dtype):
    if dtype.is_complex:
        return torch.complex(random_reals(shape), random_reals(shape)).to(dtype)
    if dtype.is_floating_point:
        return random_reals(shape).to(dtype)
    if dtype == torch.bool:
        return torch.rand(shape) < random.choice([0.5, 1])
    limits, bound = torch.iinfo(dtype), random.choice([10, 1000, 2**63])
    return torch.randint(max(limits.min, -bound), min(limits.max, bound), shape, dtype=dtype)


def printed(tensor):
    """Without the name of the grad_fn, whose length also decides where that line breaks."""
    text = repr(tensor).replace("dtype=torch.", "dtype=tenon.")
    return re.sub(r",\s+grad_fn=<[^>]*>", ", grad_fn", text)


def compare(tensor, derived):
    actual, expected = (Side(library).receive(tensor) for library in (tn, torch))
    if derived:
        actual, expected = actual.clone(), expected.clone()
    got, want = ([*printed(x).split("\n"), "(the end)"] for x in (actual, expected))
    for number, (line, wanted) in enumerate(zip(got, want, strict=False), 1):
        require(line == wanted, f"line {number} is {line!r}, expected {wanted!r}")


def check_printing(dtypes, tally):
    for dtype in dtypes:
        seed_all(f"repr {dtype}")
        for shape in SHAPES * TENSORS_PER_SHAPE:
            tensor = random_tensor(shape, dtype)
            if tensor.ndim > 1 and random.random() < 0.2:
                tensor = tensor.transpose(0, -1)
            if (dtype.is_floating_point or dtype.is_complex) and random.random() < 0.25:
                tensor.requires_grad_()
            derived = tensor.requires_grad and random.random() < 0.5
            tally.check("repr", dtype, describe(tensor), compare, tensor, derived)
