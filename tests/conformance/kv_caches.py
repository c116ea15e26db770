"""Attention to both kinds of cache, against its definition in float64. Whatever should not be read
holds NaN, or is a block number out of range."""

import math
import random
from dataclasses import dataclass
from functools import partial

import torch

import tenon as tn

from .large_cases import FLOATING
from .runner import Job
from .tally import require

F = tn.nn.functional
CASES = 60
TOKENS = 1, 1, 1, 2, 3, 12, 13, 17, 64, 70, 131
PASTS = 0, 1, 5, 31, 254, 256, 300, 777
WIDTHS = 1, 8, 20, 64, 67, 96
HEADS = (1, 1), (3, 3), (4, 2), (6, 2), (7, 1), (8, 2), (11, 1)


def jobs(selection):
    for name, check in ("kv_cache_attention", check_whole), ("paged_attention", check_paged):
        if selection.wants(name):
            yield Job(name, partial(check_random_cases, check, selection.dtypes))


@dataclass
class Case:
    dtype: torch.dtype
    cache_dtype: torch.dtype
    heads: tuple[int, int]
    widths: tuple[int, int]
    pasts: list[int]
    mask: str | None
    options: dict

    def tokens(self, count, heads, width):
        return shuffled(torch.randn(heads, count, width).to(self.dtype))

    def sequence(self, past, tokens):
        """The queries, and all the keys and values, as [heads, tokens, width]."""
        cached = [self.tokens(past + tokens, self.heads[1], width) for width in self.widths]
        return self.tokens(tokens, self.heads[0], self.widths[0]), *cached

    def draw_mask(self, rows, positions):
        if self.mask is None:
            return None
        shape = [random.choice([size, size, 1]) for size in rows][random.randrange(len(rows)) :]
        visible = torch.rand(*shape, positions + random.choice([0, 3])) < random.choice([0.8, 0.01])
        if self.mask == "bool":
            return shuffled(visible)
        bias = torch.randn(visible.shape, dtype=random.choice([self.dtype, torch.float32]))
        return shuffled(bias.masked_fill(~visible, -math.inf))

    def expected(self, query, key, value, mask):
        key, value = (x.to(self.cache_dtype).double() for x in (key, value))
        key, value = (x.repeat_interleave(len(query) // len(x), 0) for x in (key, value))
        scale = self.options["scale"] or query.shape[-1] ** -0.5
        scores = query.double() @ key.mT * scale
        tokens, length = scores.shape[1:]
        if mask is not None:
            mask = mask[..., :length]
            scores += torch.where(mask, 0, -math.inf) if mask.dtype == torch.bool else mask
        if self.options["is_causal"]:
            age = torch.arange(length - tokens, length)[:, None] - torch.arange(length)
            scores.masked_fill_((age < 0) | (age >= (self.options["window"] or length)), -math.inf)
        return scores.softmax(-1).nan_to_num(0) @ value

    def first_seen(self, past):
        return max(0, past + 1 - (self.options["window"] or past + 1))


def shuffled(tensor):
    """The same values, mostly with the last axis innermost, and the others in any order."""
    order = list(range(tensor.ndim))
    moved = tensor.ndim - (random.random() < 0.85)
    order[:moved] = random.sample(order[:moved], moved)
    return tensor.permute(order).contiguous().permute(torch.tensor(order).argsort().tolist())


def random_case(dtype):
    width, causal = random.choice(WIDTHS), random.random() < 0.8
    window = random.choice([None, None, 1, 7, 100, 400]) if causal else None
    return Case(
        dtype,
        random.choice([dtype, dtype, *FLOATING[: FLOATING.index(dtype)]]),
        random.choice(HEADS),
        (width, random.choice([width, width, random.choice(WIDTHS)])),
        random.choices(PASTS, k=random.randint(1, 3)),
        random.choice([None, None, "bool", "bias"]),
        {"is_causal": causal, "window": window, "scale": random.choice([None, None, 0.2, -0.1])},
    )


def cross(value):
    return tn.from_dlpack(value) if isinstance(value, torch.Tensor) else value


def indices(values):
    return cross(torch.tensor(values, dtype=random.choice([torch.int32, torch.int64])))


def require_close(actual, expected, dtype):
    """Within one rounding to `dtype`, and a few of the dtype that is computed in."""
    require(actual.dtype == dtype and actual.shape == expected.shape, f"got {actual.shape}")
    working = torch.finfo(torch.promote_types(dtype, torch.float32)).eps
    torch.testing.assert_close(
        actual.double(), expected, rtol=torch.finfo(dtype).eps, atol=64 * working
    )


def check_whole(case):
    tokens, batch = random.choice(TOKENS), len(case.pasts)
    if shared := random.random() < 0.3:
        case.pasts = case.pasts[:1] * batch
    sequences = [case.sequence(past, tokens) for past in case.pasts]
    capacity = max(case.pasts) + tokens + random.choice([0, 9])
    caches = []
    for part, width in enumerate(case.widths, 1):
        cache = torch.full((batch, case.heads[1], capacity, width), math.nan)
        cache = shuffled(cache.to(case.cache_dtype))
        for row, past, sequence in zip(cache, case.pasts, sequences, strict=True):
            row[:, case.first_seen(past) : past] = sequence[part][:, case.first_seen(past) : past]
        new = torch.stack([sequence[part][:, -tokens:] for sequence in sequences])
        start = case.pasts[0] if shared else indices(case.pasts)
        caches.append(F.kv_cache_write_(cross(cache), cross(shuffled(new)), start))
    query = shuffled(torch.stack([sequence[0] for sequence in sequences]))
    mask = case.draw_mask(query.shape[:-1], max(case.pasts) + tokens)
    result = F.kv_cache_attention(
        cross(query), *caches, start + tokens, attn_mask=cross(mask), **case.options
    )
    masks = [None] * batch if mask is None else mask.expand(*query.shape[:-1], -1)
    expected = [case.expected(*each, mask) for each, mask in zip(sequences, masks, strict=True)]
    require_close(torch.from_dlpack(result), torch.stack(expected), case.dtype)


def check_paged(case):
    ragged, size = random.random() < 0.6, random.choice([1, 5, 16, 128])
    counts = [random.choice((0, *TOKENS)) if ragged else 1 for _ in case.pasts]
    lengths = [past + count for past, count in zip(case.pasts, counts, strict=True)]
    sequences = [case.sequence(*sizes) for sizes in zip(case.pasts, counts, strict=True)]
    most = max(lengths) // size + 1
    blocks = torch.randperm(len(lengths) * most).view(-1, most)
    table, slots = torch.full_like(blocks, -7), []
    for row, (past, length) in enumerate(zip(case.pasts, lengths, strict=True)):
        positions = torch.arange(case.first_seen(past), length)
        table[row, positions // size] = blocks[row, positions // size]
        own = blocks[row, positions // size] * size + positions % size
        slots += [-1] * case.first_seen(past) + own.tolist()
    query, *parts = (
        shuffled(torch.cat(x, 1).transpose(0, 1)) for x in zip(*sequences, strict=True)
    )
    caches = []
    for part in parts:
        sizes = blocks.numel(), case.heads[1], size, part.shape[2]
        cache = torch.full(sizes, math.nan, dtype=case.cache_dtype)
        caches.append(F.paged_cache_write_(cross(shuffled(cache)), cross(part), indices(slots)))
    mask = case.draw_mask(query.shape[:-1], max(lengths))
    offs = indices(torch.tensor(counts).cumsum(0).tolist()) if ragged else None
    steering = cross(shuffled(table.int())), indices(lengths)
    result = F.paged_attention(
        cross(query), *caches, *steering, offs=offs, attn_mask=cross(mask), **case.options
    )
    masks = [None] * len(counts)
    if mask is not None:
        masks = mask.expand(*query.shape[:-1], -1).transpose(0, 1).split(counts, 1)
    expected = [case.expected(*each, mask) for each, mask in zip(sequences, masks, strict=True)]
    require_close(torch.from_dlpack(result), torch.cat(expected, 1).transpose(0, 1), case.dtype)


def check_random_cases(check, dtypes, tally):
    for dtype in (dtype for dtype in dtypes if dtype in FLOATING):
        for _ in range(CASES if dtype.itemsize > 2 else CASES // 4):
            case = random_case(dtype)
            tally.check("values", dtype, str(case), check, case)
