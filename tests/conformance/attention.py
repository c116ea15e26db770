"""Attention at sizes that reach every vector, blocked and threaded path."""

import math
import random
from functools import partial

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

import tenon as tn

from .crossing import describe_call
from .gradients import differentiated
from .judging import judge
from .large_cases import FLOATING, check_large
from .runner import Job
from .tally import require

NAME = "nn.functional.scaled_dot_product_attention"
CASES = 80
QUERIES = 1, 1, 1, 2, 5, 16, 33, 64, 67, 131, 300
KEYS = 2, 7, 31, 96, 97, 200, 333
WIDTHS = 1, 3, 8, 20, 64, 67, 128

# The leading axes of the query, the key and the value, and whether heads are grouped.
BATCHES = (
    ((), (), (), False),
    ((3,), (3,), (3,), False),
    ((2, 5), (2, 5), (2, 5), False),
    ((2, 3), (1, 3), (1, 3), False),
    ((2, 3), (2, 1), (2, 1), False),
    ((3,), (2, 1), (3,), False),
    ((2, 1, 2), (), (1, 1, 2), False),
    ((2, 4), (2, 2), (2, 2), True),
    ((2, 6), (1, 1), (1, 1), True),
    ((6,), (2,), (3,), True),
    ((16,), (2,), (1,), True),
)


def jobs(selection):
    if selection.wants(NAME):
        yield Job("large attention", partial(check_random_cases, selection.dtypes))
        yield Job("attention dropout", check_dropout)


def operand(batch, rows, width, dtype):
    """Row-major, with its heads split from rows, or column-major."""
    values = torch.randn(*batch, rows, width, dtype=dtype)
    axes = random.choice([(-1, -1), (-2, -3) if batch else (-1, -1), (-1, -2)])
    return values.transpose(*axes).contiguous().transpose(*axes).requires_grad_()


def mask_for(scores, dtype):
    """Hides scattered scores, whole blocks and whole rows."""
    shape = [random.choice([size, size, 1]) for size in scores]
    shape = shape[random.randrange(len(shape) - 1) :]
    visible = torch.rand(shape) < 0.8
    if random.random() < 0.5:
        visible &= torch.ones(shape[-2:], dtype=bool).triu(-20).tril(40)
    visible[..., 3::11, :] = False
    if random.random() < 0.3:
        visible = visible.mT.contiguous().mT
    if random.random() < 0.5:
        return visible
    bias = torch.randn_like(visible, dtype=dtype).masked_fill_(~visible, -math.inf)
    # One bias for a whole row has the gradient zero, so a narrow dtype would compare only noise.
    return bias.requires_grad_(shape[-1] > 1 or dtype == torch.float64)


def random_case(dtype):
    query_batch, key_batch, value_batch, grouped = random.choice(BATCHES)
    queries, keys, width = map(random.choice, (QUERIES, KEYS, WIDTHS))
    args = [
        operand(query_batch, queries, width, dtype),
        operand(key_batch, keys, width, dtype),
        operand(value_batch, keys, random.choice([width, *WIDTHS]), dtype),
    ]
    kwargs = {"enable_gqa": grouped, "scale": random.choice([None, None, 0.2, -0.1])}
    batch = query_batch if grouped else torch.broadcast_shapes(query_batch, key_batch)
    if random.random() < 0.5:
        args.append(mask_for((*batch, queries, keys), dtype))
    else:
        kwargs["is_causal"] = random.random() < 0.7
    return args, kwargs


def attend(args, kwargs, side):
    """Only PyTorch's plain formula has every gradient."""
    with sdpa_kernel(SDPBackend.MATH):
        function = side.library.nn.functional.scaled_dot_product_attention
        return function(*side.receive(args), **kwargs)


def check_random_cases(dtypes, tally):
    for dtype in (dtype for dtype in dtypes if dtype in FLOATING):
        for _ in range(CASES if dtype.itemsize > 2 else CASES // 4):
            args, kwargs = random_case(dtype)
            small = args[0].shape[-2] * args[1].shape[-2] < 7000
            program = partial(attend, args, kwargs)
            check_large(tally, dtype, describe_call(args, kwargs), program, second_order=small)


def kept_by_tenon(batch, queries, keys, share):
    """With equal scores and the identity for values, the output shows which weights were kept."""
    tn.manual_seed(5)
    query, key = tn.zeros(*batch, queries, 1), tn.zeros(*batch, keys, 1)
    attention = tn.nn.functional.scaled_dot_product_attention
    return torch.from_dlpack(attention(query, key, tn.eye(keys), dropout_p=share)) != 0


def attend_and_drop(args, kept, share, causal, side):
    """PyTorch is given the weights that Tenon keeps for this seed."""
    query, key, value, mask = side.receive(args)
    if side.library is tn:
        tn.manual_seed(5)
        attention = tn.nn.functional.scaled_dot_product_attention
        return attention(query, key, value, mask, share, causal)
    scores = query @ key.mT / math.sqrt(query.shape[-1]) + mask
    if causal:
        scores = scores.masked_fill(torch.ones_like(kept).triu(1), -math.inf)
    return (scores.softmax(-1) * kept / (1 - share)) @ value


def require_independent(kept, share):
    """Each weight, and each pair of neighbours along any axis, is kept as often as it should be."""
    events = [(kept, 1 - share)]
    for axis, size in enumerate(kept.shape):
        for gap in (gap for gap in (1, 32, 96) if gap < size):
            pairs = kept.narrow(axis, gap, size - gap) & kept.narrow(axis, 0, size - gap)
            events.append((pairs, (1 - share) ** 2))
    for happened, chance in events:
        rate = happened.double().mean()
        require(abs(rate - chance) < 4 / math.sqrt(happened.numel()), f"{rate:.4f}, not {chance}")


def check_dropout(tally):
    for queries, keys, share, causal in (
        (1, 50, 0.5, False),
        (150, 211, 0.3, True),
        (70, 97, 0.9, False),
    ):
        batch = 2, 3
        kept = kept_by_tenon(batch, queries, keys, share)
        args = [operand(batch, rows, 12, torch.float64) for rows in (queries, keys, keys)]
        args.append(operand((), queries, keys, torch.float64))
        text = describe_call(args, {"dropout_p": share, "is_causal": causal})
        tally.check("distribution", None, text, require_independent, kept, share)
        program = partial(attend_and_drop, args, kept, share, causal)
        check_large(tally, torch.float64, text, program)
        tally.check("second gradient", torch.float64, text, judge, differentiated(program, 2))
