"""The filters on logits, against transformers' warpers. laws.py has the chances of `sample`."""

import itertools
import math
from functools import partial

import torch

import tenon as tn

from .large_cases import FLOATING
from .runner import Job
from .tally import require

F = tn.nn.functional


def jobs(selection):
    if selection.wants("filter_logits", "sample"):
        yield Job("filter_logits", partial(check_filters, selection.dtypes))


def warped(logits, temperature, top_k, top_p):
    from transformers.generation import logits_process as process

    logits = process.TemperatureLogitsWarper(temperature)(None, logits.double())
    if top_k:
        logits = process.TopKLogitsWarper(top_k)(None, logits)
    return process.TopPLogitsWarper(top_p)(None, logits) if top_p < 1 else logits


def require_same_filter(logits, options):
    """Ties go by value. Short of float64, a share may be on either side of top_p by rounding."""
    actual = torch.from_dlpack(F.filter_logits(tn.from_dlpack(logits), **options))
    kept, top_p = actual > -math.inf, options["top_p"]
    slack = 0 if logits.dtype == torch.float64 or top_p == 1 else 1e-6
    torch.testing.assert_close(actual[kept], (logits / options["temperature"])[kept])
    fewest, most = (
        (warped(logits, **options | {"top_p": p}) > -math.inf).sum(1)
        for p in (max(top_p - slack, 0), top_p + slack)
    )
    count = kept.sum(1)
    require(((fewest <= count) & (count <= most)).all(), f"it keeps {count}, not {fewest}")
    least = logits.masked_fill(~kept, math.inf).amin(1)
    require((logits.masked_fill(kept, -math.inf).amax(1) <= least).all(), "it drops a better token")
    tokens = torch.from_dlpack(F.sample(tn.from_dlpack(logits), **options))
    require(kept.gather(1, tokens[:, None]).all(), "sample draws a token that is dropped")


def check_filters(dtypes, tally):
    settings = (1.0, 0, 0.9), (0.7, 50, 1), (1.3, 40, 0.55), (2.0, 0, 0.999), (1.0, 10**6, 0.0)
    grid = itertools.product((1, 7, 333, 50257), (0.01, 4), settings)
    floating = [dtype for dtype in dtypes if dtype in FLOATING]
    for (size, spread, setting), dtype in itertools.product(grid, floating):
        logits = (torch.randn(2, size) * spread - 30 * spread).to(dtype)
        logits[1, 1::3] = -math.inf
        options = dict(zip(("temperature", "top_k", "top_p"), setting, strict=True))
        text = f"{size} logits, spread {spread}, {options}"
        tally.check("values", dtype, text, require_same_filter, logits, options)
