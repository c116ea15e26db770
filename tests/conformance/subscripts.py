"""Seeded random subscripts must read and write as PyTorch's do, with the same gradients."""

import math
import random
from functools import partial

import torch

from .crossing import describe_call
from .gradients import differentiated
from .judging import judge
from .runner import Job

SUBSCRIPTS = 500
KINDS = "all", "all", "slice", "int", "0-d", "new", "bool", *("positions", "mask") * 2


def jobs(selection):
    if selection.wants("subscripts", "__getitem__", "__setitem__", "index", "index_put"):
        yield Job("subscripts", check_subscripts)


def spelled(rng, tensor):
    forms = [tensor, tensor, tensor.numpy()] + [tensor.tolist()] * (tensor.numel() > 0)
    return rng.choice(forms)


def random_item(rng, sizes, length):
    """An index for the first of `sizes`, and how many of them it covers."""
    kind, size = rng.choice(KINDS), sizes[0]
    if kind in ("new", "bool"):
        return None if kind == "new" else rng.choice([length > 0, torch.tensor(length > 0)]), 0
    if kind in ("int", "0-d"):
        position = rng.randrange(-size, size)
        return position if kind == "int" else torch.tensor(position), 1
    if kind == "positions":
        own = rng.choice([(length,), (1,), (2, 1), (2, length)])
        dtype = rng.choice([torch.int64, torch.int32])
        return spelled(rng, torch.randint(-size, size, own, dtype=dtype)), 1
    if kind == "mask":
        covered = sizes[: rng.randint(1, 2)]
        mask = torch.randperm(math.prod(covered)).view(covered) < length
        # Beside an ellipsis, PyTorch takes any list or array to cover one axis.
        return mask if mask.ndim > 1 else spelled(rng, mask), len(covered)
    if kind == "slice":
        return slice(rng.randint(-size, size - 1), None, rng.randint(1, 2)), 1
    return slice(None), 1


def random_subscript(rng, shape):
    length, axis, items = rng.choice([0, 1, 2, 2, 3, 3]), 0, []
    skip_at = rng.randrange(2 * len(shape))
    while axis < len(shape):
        item, covered = random_item(rng, shape[axis:], length)
        if axis == skip_at:
            item, covered, skip_at = ..., rng.randint(0, len(shape) - axis), None
        items.append(item)
        axis += covered
    return tuple(items)


def read(x, subscript, side):
    return side.receive(x)[side.receive(subscript)]


def write(x, subscript, value, side):
    copy = side.receive(x).clone()
    copy[side.receive(subscript)] = side.receive(value)
    return copy


def add_to(x, subscript, value, side):
    copy = side.receive(x).clone()
    copy[side.receive(subscript)] += side.receive(value)
    return copy


def programs_of(rng, x, subscript):
    yield "read", partial(read, x, subscript)
    try:
        places = torch.arange(x.numel()).view(x.shape)[subscript]
    except IndexError:  # Masks with too few elements for `length` do not broadcast.
        return
    yield "write a number", partial(write, x, subscript, 2.5)
    # PyTorch does not define which of several values for one place is written.
    sizes = [rng.choice([size, size, 1]) for size in places.shape][rng.randint(0, 1) :]
    if places.unique().numel() < places.numel():
        sizes = [1] * rng.randint(0, places.ndim)
    value = torch.randn(sizes, dtype=x.dtype, requires_grad=True)
    yield "write", partial(write, x, subscript, value)
    yield "add", partial(add_to, x, subscript, value)


def check_subscripts(tally):
    rng = random.Random(0)
    for _ in range(SUBSCRIPTS):
        shape = [rng.randint(1, 4) for _ in range(rng.randint(1, 4))]
        dtype = rng.choice([torch.float64, torch.complex128])
        x = torch.randn(shape, dtype=dtype).permute(rng.sample(range(len(shape)), len(shape)))
        subscript = random_subscript(rng, x.requires_grad_().shape)
        case = describe_call([x, subscript], {})
        for form, program in programs_of(rng, x, subscript):
            tally.check(form, dtype, case, judge, program)
            tally.check(f"{form}: gradient", dtype, case, judge, differentiated(program, 1))
