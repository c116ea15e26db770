"""A GPU puts each element in the CPU's bin."""

import math

import pytest

import tenon as tn

from .harness import DEVICE, FLOATS, assert_matches_cpu, random

PLAIN = ["contiguous"]


@pytest.mark.parametrize(("count", "minlength"), [(0, 0), (0, 3), (50, 70), (5000, 0)])
def test_bincount(count, minlength):
    def counts(x, weights):
        return tn.bincount(x, minlength=minlength), tn.bincount(x, weights, minlength)

    x = random(count, dtype=tn.int64, low=2, high=40)
    assert_matches_cpu(counts, x, random(count), layouts=PLAIN, terms=count // 38 + 1)


def test_bincount_names_a_negative_element():
    with pytest.raises(ValueError, match="got -2"):
        tn.bincount(tn.tensor([3, -7, -2, 0]).to(DEVICE))


@pytest.mark.parametrize("dtype", FLOATS)
def test_histc_with_elements_on_the_edges(dtype):
    x = tn.cat([tn.arange(-5, 40) / 10, tn.tensor([math.nan, math.inf])]).to(dtype)
    assert_matches_cpu(lambda x: (x.histc(30, 0, 3), x[:45].histc(7)), x, layouts=PLAIN)


@pytest.mark.parametrize("x", [[], [2.0] * 3, [1e10] * 3, [-3e38, 1e37, 2e38, 3e38]])
def test_histc_over_spans_that_vanish_or_overflow(x):
    assert_matches_cpu(lambda x: x.histc(5), tn.tensor(x), layouts=PLAIN)


def test_a_range_that_is_not_finite_is_refused():
    with pytest.raises(ValueError, match="the range must be finite"):
        tn.tensor([0.0, math.inf]).to(DEVICE).histc()


def test_histograms_among_edges():
    def histograms(points, weight):
        x = points.detach()
        grid, edges = tn.histogramdd(x, [3, 1, 4], range=[-1, 1, -2, 2, 0, 1], weight=weight)
        return (
            grid,
            *edges,
            *tn.histogram(x, 9, density=True),
            *tn.histogram(x[:, 1], tn.tensor([-1.0, 0.0, 0.25, 1.0]).to(x.device), weight=weight),
        )

    assert_matches_cpu(histograms, random(200, 3).mul(4).round() / 4, random(200))
