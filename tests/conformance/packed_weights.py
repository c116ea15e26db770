"""Packed weights and int8 products against PyTorch's private quantised products, and against its
ordinary operators on weights that it dequantises itself."""

import itertools
from functools import partial

import torch

import tenon as tn

from .crossing import describe_call
from .gradients import differentiated
from .judging import judge
from .runner import Job

# Rows, columns and depth.
SIZES = (1, 48, 128), (3, 5, 64), (17, 70, 320), (40, 33, 96)


def random_integers(low, high, *sizes):
    return torch.randint(low, high, sizes, dtype=torch.int8)


def compare(tally, form, args, in_torch, in_tenon, orders=()):
    def program(side):
        return (in_torch if side.library is torch else in_tenon)(*side.receive(args))

    dtype, case = args[0].dtype, describe_call(args, {})
    tally.check(form, dtype, case, judge, program)
    for order in orders:
        tally.check("gradient", dtype, case, judge, differentiated(program, order))


def exact_product(left, right):
    return (left.long() @ right.long()).int()


def scaled_product(left, right, rows, columns, bias):
    sums = exact_product(left, right).to(rows.dtype)
    return sums * rows.unsqueeze(-1) * columns.unsqueeze(-2) + bias


def check_int8_matmul(tally):
    for rows, columns, depth in SIZES:
        # Within 7 bits, where PyTorch's own product cannot saturate on any processor.
        args = random_integers(-64, 64, rows, depth), random_integers(-64, 64, depth, columns)
        compare(tally, "_int_mm", args, torch._int_mm, tn.int8_matmul)
    for left, right in ((2, 1, 5, 70), (3, 70, 9)), ((70,), (4, 70, 3)), ((6, 70), (70,)):
        args = random_integers(-128, 128, *left), random_integers(-128, 128, *right)
        compare(tally, "matmul", args, exact_product, tn.int8_matmul)


def check_scaled_int8_matmul(tally):
    integers = random_integers(-128, 128, 2, 5, 70), random_integers(-128, 128, 70, 9)
    for sizes in ((2, 5), (9,), (9,)), ((1,), (2, 1), ()), ((5,), (2, 9), (1,)):
        scales = [(torch.rand(each) / 100).requires_grad_() for each in sizes]
        compare(tally, "scaled", (*integers, *scales), scaled_product, tn.scaled_int8_matmul, [1])


def by_channel_in_tenon(x, values, scales):
    packed = tn.pack_quantized_weight(values, scales[:, None], "int8", values.shape[1])
    return tn.nn.functional.linear(x, packed)


def dequantized(values, scales, zero_points, group_size):
    groups = torch.arange(values.shape[1]) // group_size
    return (values - zero_points[:, groups]) * scales[:, groups]


def check_quantized_linear(tally):
    for rows, columns, depth in SIZES:
        x, bias = (torch.randn(size).requires_grad_() for size in ((2, rows, depth), columns))
        args = x[0].detach(), random_integers(-128, 128, columns, depth), torch.rand(columns) / 1e3
        compare(tally, "_weight_int8pack_mm", args, torch._weight_int8pack_mm, by_channel_in_tenon)
        for (format, levels), group_size in itertools.product(
            (("int8", 128), ("int4", 8)), (32, 50)
        ):
            values = random_integers(-levels, levels, columns, depth)
            scales, zero_points = torch.randn(2, columns, -(-depth // group_size))
            parts = values, scales / levels / depth**0.5, zero_points

            def in_torch(x, bias, *parts, group_size=group_size):
                return torch.nn.functional.linear(x, dequantized(*parts, group_size), bias).tanh()

            def in_tenon(x, bias, values, scales, zeros, format=format, group_size=group_size):
                packed = tn.pack_quantized_weight(values, scales, format, group_size, zeros)
                return tn.nn.functional.linear(x, packed, bias).tanh()

            compare(tally, format, (x, bias, *parts), in_torch, in_tenon, [1, 2])


def check_dequantize_weight(tally):
    values = random_integers(-128, 128, 7, 45)
    args = values, *(torch.randn(7, 3).requires_grad_() for _ in range(2))
    compare(
        tally,
        "dequantize_weight",
        args,
        partial(dequantized, group_size=16),
        lambda values, scales, zero_points: tn.dequantize_weight(values, scales, 16, zero_points),
        [1],
    )


def tied_in_torch(format, weight, ids):
    """In float32, as Tenon computes, from the weight that the format holds."""
    table = weight.to(getattr(torch, format))
    rows = torch.nn.functional.embedding(ids, table).to(weight.dtype)
    return rows, (rows.float() @ table.float().T).to(weight.dtype)


def tied_in_tenon(format, weight, ids):
    table = tn.pack_weight(weight, format)
    rows = tn.nn.functional.embedding(ids, table)
    return rows, tn.nn.functional.linear(rows, table)


def check_floating_formats(tally):
    formats = "float32", "bfloat16", "float16"
    for dtype, format in itertools.product(formats, formats):
        weight = (torch.randn(70, 45) / 8).to(getattr(torch, dtype)).T
        for ids in torch.tensor([44]), torch.randint(45, (3, 5)):
            programs = partial(tied_in_torch, format), partial(tied_in_tenon, format)
            compare(tally, format, (weight, ids), *programs)


CHECKS = {
    "int8_matmul": check_int8_matmul,
    "scaled_int8_matmul": check_scaled_int8_matmul,
    "pack_quantized_weight": check_quantized_linear,
    "dequantize_weight": check_dequantize_weight,
    "pack_weight": check_floating_formats,
}


def jobs(selection):
    return [Job(name, check) for name, check in CHECKS.items() if selection.wants(name)]
