"""A GPU keeps the CPU's tokens, and from one seed draws them too."""

import math

import pytest

import tenon as tn
import tenon.nn.functional as F

from .harness import DEVICE, FLOATS, assert_matches_cpu, random

OPTIONS = [
    {},
    {"temperature": 0},
    {"temperature": 1e-300},
    {"temperature": 0.7, "top_k": 5},
    {"top_p": 0},
    {"top_p": 0.8},
    {"temperature": 1.5, "top_k": 20, "top_p": 0.9},
]


def choices(logits, **options):
    dropped = F.filter_logits(logits, **options, filter_value=99) == 99
    return dropped, F.sample(logits, **options), F.sample(logits, **options)


@pytest.mark.parametrize("options", OPTIONS)
def test_filters_and_draws_with_ties_and_masked_tokens(options):
    logits = random(4, 10, 37).mul(3).round()
    logits[..., 3::5] = -math.inf
    assert_matches_cpu(lambda x: choices(x, **options), logits, layouts=["contiguous"])


@pytest.mark.parametrize("dtype", [d for d in FLOATS if d != tn.float16])
def test_a_whole_vocabulary(dtype):
    layout = "scattered" if dtype == tn.float32 else "contiguous"
    logits = (random(2, 50257) * 4).to(dtype)
    assert_matches_cpu(lambda x: choices(x, top_p=0.9), logits, layouts=[layout])


@pytest.mark.parametrize("top_p", [0.1, 0.3, 0.5, 0.55])
def test_a_share_that_equal_tokens_just_reach(top_p):
    assert_matches_cpu(lambda x: choices(x, top_p=top_p), tn.zeros(3, 10), layouts=["contiguous"])


@pytest.mark.parametrize(
    ("bad", "words"), [(math.nan, "NaN"), (math.inf, r"\+inf"), (-math.inf, "nothing but -inf")]
)
def test_the_first_bad_row_is_named(bad, words):
    logits = tn.tensor([[0.0, 1.0], [-math.inf, bad], [math.nan, 0.0]]).to(DEVICE)
    with pytest.raises(ValueError, match=f"row 1 of logits holds {words}"):
        F.sample(logits)
