"""Segments, and bags of embeddings."""

import pytest

import tenon as tn
import tenon.nn.functional as F

from .harness import assert_matches_cpu, random
from .indices import assert_fails_like_cpu, positions

ONE_LAYOUT = {"layouts": ["contiguous"]}


@pytest.mark.parametrize("reduce", ["sum", "prod", "mean", "max", "min"])
def test_segment_reduce(reduce):
    def fold(x, lengths, offsets):
        return (
            tn.segment_reduce(x, reduce, lengths=lengths, axis=1),
            tn.segment_reduce(x, reduce, offsets=offsets, axis=1, initial=1),
        )

    x = (random(2, 70, 3, low=0.9, high=1.1) * 16).round() / 16
    lengths = tn.tensor([[3, 0, 67], [0, 69, 1]])
    offsets = tn.tensor([[2, 2, 50], [0, 33, 70]], dtype=tn.int32)
    assert_matches_cpu(fold, x, lengths, offsets, **({} if reduce == "sum" else ONE_LAYOUT))


@pytest.mark.parametrize("lengths", [[], [0, 0], [70001, 2], [1] * 1100], ids=len)
def test_segments_of_any_length(lengths):
    def fold(x, lengths):
        return tn.segment_reduce(x, "sum", lengths=lengths)

    x = random(sum(lengths), low=0, high=1)
    assert_matches_cpu(fold, x, tn.tensor(lengths, dtype=tn.int64), **ONE_LAYOUT)


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("lengths", [6, -1]),
        ("lengths", [2, 2]),
        ("lengths", [2**62] * 4 + [5]),
        ("offsets", [-1, 5]),
        ("offsets", [0, 6]),
        ("offsets", [0, 3, 2]),
    ],
    ids=str,
)
def test_bad_segments_are_reported(name, marks):
    assert_fails_like_cpu(
        lambda x, m: tn.segment_reduce(x, "sum", **{name: m}), random(5), tn.tensor(marks)
    )


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "sum"},
        {"mode": "mean", "padding_idx": 2, "scale_grad_by_freq": True},
        {"mode": "max", "padding_idx": 2},
        {"mode": "max", "include_last_offset": True},
    ],
    ids=str,
)
def test_embedding_bag(options):
    rows, offsets = positions(90, size=5), tn.tensor([0, 1, 1, 4, 80])
    rows[0] = 2
    weight = random(6, 3).round()
    assert_matches_cpu(
        lambda *x: F.embedding_bag(*x, **options), rows, weight, offsets, **ONE_LAYOUT
    )


@pytest.mark.parametrize(
    ("dtype", "count", "width"),
    [(tn.float32, 36, 67), (tn.bfloat16, 36, 3), (tn.float32, 0, 3)],
    ids=str,
)
def test_weighted_bags(dtype, count, width):
    def fold(rows, weight, scales):
        starts = rows.new_tensor([0, count // 3, count])
        return F.embedding_bag(
            rows, weight, starts, mode="sum", per_sample_weights=scales, padding_idx=0
        )

    weight, scales = random(5, width, dtype=dtype), random(count, dtype=dtype)
    layouts = {} if width > 3 else ONE_LAYOUT
    assert_matches_cpu(fold, positions(count, size=5), weight, scales, **layouts)


def test_the_maximum_of_a_bag_may_be_nan_or_infinite():
    weight = tn.tensor([[1.0, float("-inf")], [float("nan"), float("-inf")], [2.0, 0.0]])
    inputs = tn.tensor([0, 1, 2, 1, 0, 1]), weight, tn.tensor([0, 3])
    assert_matches_cpu(lambda *x: F.embedding_bag(*x, mode="max"), *inputs, **ONE_LAYOUT)


def test_bad_bags_are_reported():
    assert_fails_like_cpu(F.embedding_bag, tn.tensor([0, 4]), random(4, 2), tn.tensor([0]))
    assert_fails_like_cpu(F.embedding_bag, tn.tensor([0, 3]), random(4, 2), tn.tensor([1]))
