"""Sorting, ranks and extremes give the CPU's elements and indices, ties and NaN included."""

import math

import pytest

import tenon as tn

from .harness import DEVICE, DTYPES, assert_matches_cpu, random, values_of

NAN, INF = math.nan, math.inf
ODD = [0.0, NAN, -0.0, INF, 1e-42, -INF, -NAN, 0.0, -1e-42, 2.0, -0.0, INF, -2.0]
WHOLE = {"layouts": ["contiguous"], "gradients": False}


def tied(*shape, dtype=tn.float32):
    """With about three of each value in a row."""
    reach = shape[-1] // 6 + 1
    return random(*shape, dtype=tn.int32, low=-reach, high=reach).to(dtype)


@pytest.mark.parametrize("dtype", [tn.float32, tn.int64])
@pytest.mark.parametrize(
    "shape", [(700, 1), (900, 3), (300, 8), (41, 77), (3, 1024), (2, 2049), (2, 9001)]
)
def test_sort_is_stable_in_rows_of_any_length(shape, dtype):
    assert_matches_cpu(
        lambda x: (*x.sort(), x.argsort(-1, True)), tied(*shape, dtype=dtype), **WHOLE
    )


@pytest.mark.parametrize("dtype", DTYPES)
def test_sort_orders_the_whole_range_of_each_dtype(dtype):
    if dtype.is_floating_point:
        x = tn.tensor(ODD).to(dtype)
    elif dtype == tn.bool:
        x = random(13, dtype=dtype)
    else:
        low, high = tn.iinfo(dtype).min, tn.iinfo(dtype).max
        x = tn.tensor([high, 0, low, 1, high, high // 2, low + 1, low, low // 2], dtype=dtype)
    for descending in (False, True):
        expected, actual = x.sort(0, descending), x.to(DEVICE).sort(0, descending)
        assert actual.indices.tolist() == expected.indices.tolist()
        assert values_of(actual.values).tobytes() == values_of(expected.values).tobytes()


@pytest.mark.parametrize(
    ("length", "k"), [(9, 0), (9, 4), (300, 13), (4099, 5), (50257, 50), (9001, 1000), (9001, 2500)]
)
def test_topk_takes_the_first_of_ties(length, k):
    assert_matches_cpu(lambda x: (*x.topk(k), *x.topk(k, -1, False)), tied(2, length), **WHOLE)
