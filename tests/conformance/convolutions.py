"""Convolutions of random geometries, large enough to reach oneDNN, blocks and threads.

The elements are small whole numbers, so that sums are exact in any order and a single misplaced
term shows.
"""

import math
import random
from functools import partial

import torch

from .crossing import describe_call
from .gradients import differentiated
from .judging import Rules, judge
from .runner import Job

# How many geometries each dtype gets, for each operator.
COUNTS = {
    torch.float32: 60,
    torch.float64: 12,
    torch.complex64: 3,
    torch.complex128: 3,
    torch.int64: 3,
    torch.bfloat16: 3,
    torch.float16: 3,
}
MOST_PRODUCTS = 12_000_000
LONGEST_AXIS = {1: 1500, 2: 48, 3: 14}


def jobs(selection):
    for name in "conv", "conv_transpose":
        for axes in 1, 2, 3:
            job = f"{name}{axes}d.geometries"
            if selection.wants(job):
                yield Job(job, partial(check_geometries, name, axes, selection.dtypes))
    for name, check in ("convolution", check_general), ("conv_tbc", check_time_first):
        if selection.wants(name):
            yield Job(name, check)


def whole_numbers(shape, dtype):
    parts = torch.randint(-2, 3, (2, *shape)).double()
    values = (torch.complex(*parts) if dtype.is_complex else parts[0]).to(dtype, copy=True)
    return values.requires_grad_(dtype != torch.int64)


def with_channels_last(tensor):
    moved = tensor.detach().movedim(1, -1).contiguous().movedim(-1, 1)
    return moved.requires_grad_(tensor.requires_grad)


def draw_channels():
    """The groups, and the input and output channels of each."""
    widths = 1, 2, 3, 4, 6, 8, 16, 17, 24, 32, 40, 64, 96
    kind = random.random()
    if kind < 0.2:
        return random.choice((3, 8, 20, 32, 72)), 1, random.choice((1, 1, 1, 2))
    return random.choice((2, 3, 4)) if kind < 0.4 else 1, *random.choices(widths, k=2)


def draw_axis(longest, plain):
    """The size, kernel, stride, padding and dilation of an axis, or those of a `plain` one."""
    kernel, stride, dilation = plain or (
        random.choice((1, 2, 3, 3, 4, 5, 7)),
        random.choice((1, 1, 2, 3)),
        random.choice((1, 1, 1, 2, 3)),
    )
    reach = dilation * (kernel - 1) + 1
    padding = random.choice((0, reach // 2, reach // 2, random.randint(0, 0 if plain else reach)))
    return random.randint(1, longest), kernel, stride, padding, dilation


def draw_geometry(axes, transposed, most_products):
    """The sizes of the input, weight and bias, and the options."""
    while True:
        plain = random.choice((None, None, None, (3, 1, 1), (3, 2, 1), (1, 1, 1), (1, 2, 1)))
        along = [draw_axis(LONGEST_AXIS[axes], plain) for _ in range(axes)]
        sizes, kernel, stride, padding, dilation = zip(*along, strict=True)
        results = [
            (n - 1) * s + d * (k - 1) + 1 - 2 * p
            if transposed
            else (n + 2 * p - d * (k - 1) - 1) // s + 1
            for n, k, s, p, d in along
        ]
        batch, (groups, ins, outs) = random.choice((1, 2, 3, 8)), draw_channels()
        places = math.prod(sizes if transposed else results)
        products = batch * groups * ins * outs * math.prod(kernel) * places
        if min(results) > 0 and most_products / 50 <= products * (1 + 4 / outs) <= most_products:
            break
    options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    if transposed:
        options["output_padding"] = tuple(random.randrange(s) for s in stride)
    elif max(stride) == 1 and random.random() < 0.4:
        options["padding"] = "same"
    weight = (groups * ins, outs) if transposed else (groups * outs, ins)
    return (batch, groups * ins, *sizes), (*weight, *kernel), (groups * outs,), options


def call(name, args, options, side):
    return getattr(side.library, name)(*side.receive(args), **options)


def check_call(tally, name, args, options, orders, rules):
    program, text = partial(call, name, args, options), describe_call(args, options)
    dtype = args[0].dtype
    tally.check(name, dtype, text, judge, program, rules)
    for order in orders:
        tally.check(
            f"gradient of order {order}", dtype, text, judge, differentiated(program, order)
        )


def check_geometries(name, axes, dtypes, tally):
    for dtype in dtypes:
        for index in range(COUNTS.get(dtype, 0)):
            most = MOST_PRODUCTS // (1 if dtype == torch.float32 else 4)
            *shapes, options = draw_geometry(axes, name == "conv_transpose", most)
            args = [whole_numbers(shape, dtype) for shape in shapes[: random.choice((2, 3))]]
            for position, chance in enumerate((0.4, 0.2)):
                if random.random() < chance:
                    args[position] = with_channels_last(args[position])
            # PyTorch follows its own rule for the layout only here, and axes of 1 have none.
            has_layout = dtype == torch.float32 and axes == 2 and 1 not in (*shapes[0], *shapes[1])
            orders = (1, 2) if index % 6 == 0 and dtype.itemsize > 2 else (1,)
            orders = () if dtype == torch.int64 else orders
            check_call(tally, f"{name}{axes}d", args, options, orders, Rules(strides=has_layout))


def check_general(tally):
    for axes, transposed in [(axes, flag) for axes in (1, 2, 3) for flag in (False, True)] * 2:
        *shapes, options = draw_geometry(axes, transposed, 100_000)
        options = {"output_padding": [0], "transposed": transposed} | options
        if options["padding"] == "same":
            options["padding"] = [7]
        args = [whole_numbers(shape, torch.float64) for shape in shapes]
        check_call(tally, "convolution", args, options, (1, 2), Rules())


def check_time_first(tally):
    for length, kernel, pad in (9, 3, 0), (9, 4, 2), (1, 1, 0), (2, 5, 3), (40, 2, 1):
        shapes = (length, 3, 5), (kernel, 5, 4), (4,)
        args = [whole_numbers(shape, torch.float64) for shape in shapes]
        check_call(tally, "conv_tbc", args, {"pad": pad}, (1, 2), Rules(strides=True))
