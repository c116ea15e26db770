"""Padding, joining, shuffling and their kin on seeded random sizes and layouts, in the forms that
their OpInfos leave out."""

import math
import random
from functools import partial

import torch

from .crossing import describe_call, leaves_of, lookup
from .gradients import differentiated
from .judging import EXACT, Rules, judge
from .runner import Job

WITH_STRIDES = Rules(strides=True)
# One of each element size.
DTYPES = torch.uint8, torch.int16, torch.float32, torch.float64, torch.complex128


def program_of(name, *args, **kwargs):
    return lambda side: lookup(side.library, name)(*side.receive(args), **side.receive(kwargs))


def compare(tally, name, *args, rules=EXACT, **kwargs):
    """The results of a call and, in double precision, its gradients of two orders."""
    case = describe_call(args, kwargs)
    program = program_of(name, *args, **kwargs)
    tally.check(name, None, case, judge, program, rules)
    tensors = [x for x in leaves_of([args, [*kwargs.values()]]) if isinstance(x, torch.Tensor)]
    if tensors and all(x.dtype in (torch.float64, torch.complex128) for x in tensors):
        for tensor in tensors:
            tensor.requires_grad_()
        for order in 1, 2:
            tally.check(f"{name} gradient", None, case, judge, differentiated(program, order))
        for tensor in tensors:
            tensor.requires_grad_(False)


def random_values(sizes, dtype):
    if dtype.is_floating_point or dtype.is_complex:
        return torch.randn(sizes, dtype=dtype)
    return torch.randint(0, 10, sizes, dtype=dtype)


def in_random_layout(rng, sizes, dtype):
    """Contiguous, or with its axes in any order and perhaps with gaps."""
    if rng.random() < 0.4:
        return random_values(sizes, dtype)
    order = rng.sample(range(len(sizes)), len(sizes))
    stored = random_values([*(sizes[axis] for axis in order), rng.choice([1, 1, 2])], dtype)
    return stored[..., 0].movedim(list(range(len(sizes))), order)


def images(rng, sizes, channels_last):
    tensor = random_values(sizes, rng.choice(DTYPES))
    return tensor.movedim(1, -1).contiguous().movedim(-1, 1) if channels_last else tensor


def random_sizes(rng, rank):
    sizes = [rng.choice([1, 2, 3, 5, 9]) for _ in range(rank)]
    sizes[rng.randrange(rank)] = rng.choice([1, 4, 17, 70])
    return sizes


def check_pad(rng, tally):
    for mode in ["constant", "reflect", "replicate", "circular"] * 100:
        count = rng.randint(1, 3)
        sizes = random_sizes(rng, count + rng.randint(1, 2))
        amounts = []
        for size in sizes[: -count - 1 : -1]:
            least = -((size - 1) // 3)
            most = {"reflect": size - 1, "circular": size + 2 * least}.get(mode, size + 2)
            amounts += [rng.choice([0, 1 if most else 0, rng.randint(least, most)]) for _ in "ab"]
        source = in_random_layout(rng, sizes, rng.choice(DTYPES))
        compare(
            tally, "nn.functional.pad", source, amounts, mode, 7 if mode == "constant" else None
        )


def check_roll(rng, tally):
    for _ in range(150):
        sizes = random_sizes(rng, rng.randint(1, 4))
        dims = [rng.randrange(-len(sizes), len(sizes)) for _ in range(rng.randint(0, 3))]
        shifts = [rng.randint(-80, 80) for _ in dims or [0]]
        compare(
            tally, "roll", in_random_layout(rng, sizes, rng.choice(DTYPES)), shifts, dims or None
        )


def check_windows(rng, tally):
    for _ in range(60):
        sizes = random_sizes(rng, rng.randint(2, 4))
        source = in_random_layout(rng, sizes, rng.choice(DTYPES))
        dim, other = rng.sample(range(len(sizes)), 2)
        offset = rng.randint(-10, 10)
        compare(tally, "Tensor.unfold", source, dim, rng.randint(1, sizes[dim]), rng.randint(1, 6))
        compare(tally, "diagonal", source, offset, dim, other)
        compare(tally, rng.choice(["tril", "triu"]), source, offset)
        compare(tally, "flip", source, [-1, *rng.choice([[], [0]])])


def check_memory_formats(rng, tally):
    for channels_last in [False, True] * 20:
        sizes = [
            2,
            4 * rng.randint(2, 3),
            *(2 * rng.randint(1, 9) for _ in range(rng.randint(2, 3))),
        ]
        source = images(rng, sizes, channels_last)
        same = partial(compare, tally, rules=WITH_STRIDES)
        for mode in "constant", "reflect", "replicate", "circular":
            same("nn.functional.pad", source, [1, 1] * (len(sizes) - 2), mode)
        dim = rng.randrange(len(sizes))
        same("roll", source, 3, dim)
        same("channel_shuffle", source, rng.choice([2, 4]))
        if len(sizes) == 4:
            same("pixel_shuffle", source, 2)
            same("pixel_unshuffle", source, 2)
        sizes[dim] = 3
        other = images(rng, sizes, channels_last and rng.random() < 0.8)
        same("cat", [source, other, source.narrow(dim, 0, 2)], dim)


def check_lists(rng, tally):
    """The forms that take lists, given both ways where PyTorch takes both."""
    a, b, c = (torch.randn(size, dtype=torch.float64) for size in (2, 3, 4))
    for name in "atleast_1d", "atleast_2d", "atleast_3d":
        for args in (), (a,), ([a],), (a, b), ([a, b],), ((a[0].clone(), b),):
            compare(tally, name, *args)
    for args in (a,), (a, b, c), ([a, b, c],):
        for indexing in "ij", "xy":
            compare(tally, "meshgrid", *args, indexing=indexing)
    for name in "block_diag", "broadcast_tensors":
        for count in 0, 1, 200:
            compare(tally, name, *(torch.randn(2, rng.choice([1, 3])) for _ in range(count)))
    for shapes in (
        (),
        ((),),
        (3,),
        ((2, 1), [3], 1, (5, 1, 1)),
        ((0,), (1,)),
        ((2,), (3,)),
        ((-1,),),
    ):
        compare(tally, "broadcast_shapes", *shapes)
    x, y = torch.randn(2, 3, 4).double(), torch.randn(3, 4, 2).double()
    for dims in (
        0,
        2,
        3,
        4,
        -1,
        ([0, -1], [2, 1]),
        [[], []],
        torch.tensor([[1], [0]]),
        torch.tensor(2),
    ):
        compare(tally, "tensordot", x, y, dims=dims)


def check_many_axes(rng, tally):
    """Too many to view each as two."""
    x, y = (in_random_layout(rng, [2] * 9, torch.float64) for _ in range(2))
    compare(tally, "Tensor.repeat", x, [2] * 9)
    compare(tally, "kron", x.contiguous(), y.contiguous())


def check_counting(rng, tally):
    for _ in range(60):
        row, col, offset = rng.randint(0, 9), rng.randint(0, 9), rng.randint(-11, 11)
        compare(tally, rng.choice(["tril_indices", "triu_indices"]), row, col, offset)
        source = torch.randn(rng.randint(0, 6), dtype=torch.float64)
        compare(tally, "combinations", source, rng.randint(0, 5), rng.random() < 0.5)
        cuts = [rng.randint(-8, 8) for _ in range(rng.randint(0, 3))]
        compare(tally, "tensor_split", source, rng.choice([cuts, rng.randint(1, 8)]))


def check_calculus(rng, tally):
    samples = torch.randn(4, 150, dtype=torch.float64)
    compare(tally, "diff", samples.long(), 140)
    compare(tally, "diff", samples, 150)
    coordinates = [torch.rand(size, dtype=torch.float64).add(0.1).cumsum(0) for size in (4, 150)]
    for edge_order in 1, 2:
        for spacing in 0.5, [0.5, 3], coordinates:
            compare(tally, "gradient", samples, spacing=spacing, edge_order=edge_order)
        for position in range(5):
            spike = torch.randn(5).index_fill(0, torch.tensor(position), math.inf)
            for spacing in 2, [torch.tensor([0, 1, 3, 3.5, 7])]:
                compare(tally, "gradient", spike, spacing=spacing, edge_order=edge_order)


CHECKS = {
    "pad": check_pad,
    "roll": check_roll,
    "windows": check_windows,
    "memory_formats": check_memory_formats,
    "lists": check_lists,
    "many_axes": check_many_axes,
    "counting": check_counting,
    "calculus": check_calculus,
}


def jobs(selection):
    for name, check in CHECKS.items():
        if selection.wants("shapes", f"shapes.{name}"):
            yield Job(f"shapes.{name}", partial(check, random.Random(name)))
