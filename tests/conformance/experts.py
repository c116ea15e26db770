"""Grouped products and a whole mixture of experts, against plain loops in PyTorch."""

import itertools
import random
from functools import partial

import torch

import tenon as tn

from .crossing import describe_call
from .large_cases import FLOATING, check_large
from .runner import Job

F = tn.nn.functional


def jobs(selection):
    if selection.wants("grouped_mm"):
        yield Job("grouped_mm", partial(check_products, selection.dtypes))
    if selection.wants("moe_gate", "moe_dispatch", "moe_combine"):
        yield Job("mixture of experts", partial(check_layers, selection.dtypes))


def operand(*sizes, dtype):
    values = torch.randn(sizes, dtype=dtype)
    return random.choice([values, values.mT.contiguous().mT]).requires_grad_()


def looped_products(a, b, offs, bias, out_dtype):
    dtype = out_dtype or a.dtype
    a, b = (x.to(torch.promote_types(a.dtype, dtype)) for x in (a, b))
    spans = [slice(*ends) for ends in itertools.pairwise([0, *([] if offs is None else offs)])]
    if a.ndim > b.ndim:
        parts = [matrix @ b[:, span] for matrix, span in zip(a, spans, strict=True)]
        return torch.cat([*parts, a.new_zeros(a.shape[1], b.shape[1] - offs[-1])], 1).to(dtype)
    if a.ndim < b.ndim:
        parts = [a[span] @ matrix for matrix, span in zip(b, spans, strict=True)]
    else:
        parts = list(a @ b) if offs is None else [a[:, span] @ b[span] for span in spans]
    if bias is not None:
        parts = [part + row for part, row in zip(parts, bias.expand(len(parts), -1), strict=True)]
    if a.ndim == b.ndim:
        return torch.stack(parts).to(dtype)
    return torch.cat([*parts, a.new_zeros(len(a) - offs[-1], b.shape[2])]).to(dtype)


def multiply(args, options, side):
    function = F.grouped_mm if side.library is tn else looped_products
    return function(*side.receive(args), **side.receive(options))


def random_product(dtype):
    ranks, groups = random.choice([(2, 3), (2, 3), (2, 2), (3, 2), (3, 3)]), random.randint(1, 6)
    rows, depth, columns = random.choices([1, 5, 33, 130], k=3)
    a = operand(*(groups, rows, depth)[-ranks[0] :], dtype=dtype)
    b = operand(*(groups, depth, columns)[-ranks[1] :], dtype=dtype)
    options = {"offs": None, "bias": None, "out_dtype": None}
    if ranks != (3, 3):
        size = {(2, 3): rows, (2, 2): depth, (3, 2): columns}[ranks]
        ends = torch.randint(-size // 3, size + size // 3 + 2, (groups,)).clamp(0, size).sort()[0]
        options["offs"] = ends.to(random.choice([torch.int32, torch.int64]))
    if ranks != (3, 2) and random.random() < 0.5:
        shape = random.choice([(columns,), (groups, columns)])
        options["bias"] = torch.randn(shape, dtype=dtype).requires_grad_()
    if dtype.itemsize == 2 and random.random() < 0.3:
        options["out_dtype"] = torch.float32
    return (a, b), options


def check_products(dtypes, tally):
    for dtype in (dtype for dtype in dtypes if dtype in FLOATING):
        for _ in range(40):
            args, options = random_product(dtype)
            program = partial(multiply, args, options)
            check_large(tally, dtype, describe_call(args, options), program, second_order=True)


def routed_layer(x, router, up, bias, down, k, renormalize):
    weights, experts = F.moe_gate(x @ router, k, renormalize=renormalize)
    rows, offs, places = F.moe_dispatch(x, experts, len(up))
    hidden = F.grouped_mm(rows, up, offs=offs, bias=bias).tanh()
    return F.moe_combine(F.grouped_mm(hidden, down, offs=offs), places, weights)


def looped_layer(x, router, up, bias, down, k, renormalize):
    weights, experts = (x @ router).softmax(-1).topk(k)
    if renormalize:
        weights = weights / weights.sum(-1, keepdim=True)
    result = torch.zeros_like(x)
    for expert in range(len(up)):
        *token, rank = torch.where(experts == expert)
        output = (x[*token] @ up[expert] + bias[expert]).tanh() @ down[expert]
        result = result.index_put(token, output * weights[*token, rank, None], accumulate=True)
    return result


def mix(args, side):
    return (routed_layer if side.library is tn else looped_layer)(*side.receive(args))


def check_layers(dtypes, tally):
    """In narrow dtypes, rounding would choose between experts that nearly tie."""
    grid = ((1,), 8, 2), ((2, 37), 5, 3), ((300,), 4, 4), ((3,), 64, 6)
    for dtype in (dtype for dtype in dtypes if dtype in (torch.float32, torch.float64)):
        for (tokens, count, k), renormalize in itertools.product(grid, (False, True)):
            shapes = (*tokens, 19), (19, count), (count, 19, 40), (count, 40), (count, 40, 19)
            args = [(torch.randn(shape, dtype=dtype) / 3).requires_grad_() for shape in shapes]
            args += k, renormalize
            check_large(
                tally, dtype, describe_call(args, {}), partial(mix, args), second_order=True
            )
