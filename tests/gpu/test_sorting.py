"""Sorting, ranks and extremes give the CPU's elements and indices, ties and NaN included."""

import math

import pytest

import tenon as tn

from .harness import DEVICE, DTYPES, FLOATS, assert_matches_cpu, random, values_of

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


def odd_rows():
    return tn.tensor([ODD, [x if x == x else 1.0 for x in ODD], [NAN] * 13, [-INF] * 13])


def picks(x, dim):
    return (*x.kthvalue(2, dim), *x.median(dim), *x.nanmedian(dim, True), *x.mode(dim))


def extremes(x, dim):
    return (*x.max(dim), *x.min(dim, True), x.argmax(dim), x.argmin(), x.argmax(keepdim=True))


def test_gradients_along_an_inner_axis():
    def everything(x):
        return (*x.sort(1, True), *x.topk(3, 1), *picks(x, 1), *extremes(x, 1))

    assert_matches_cpu(everything, tied(3, 11, 5), layouts=["scattered"])


@pytest.mark.parametrize("x", [odd_rows(), tied(2, 2500), tied(5, 7, dtype=tn.int64), tied(0, 4)])
def test_ranks_and_modes(x):
    assert_matches_cpu(lambda x: picks(x, -1), x, **WHOLE)


def test_a_tensor_without_axes_is_one_line():
    def everything(x):
        return (*x.sort(), *x.topk(1), *x.median(0), *x.mode(), *x.max(0), x.argmin())

    assert_matches_cpu(everything, tn.tensor(2.0), **WHOLE)


@pytest.mark.parametrize(
    ("shape", "dim"), [((900, 3), 1), ((3, 50257), 1), ((9001, 3), 0), ((2, 300, 70), 1)]
)
def test_extremes_are_the_first_of_ties(shape, dim):
    assert_matches_cpu(lambda x: extremes(x, dim), random(*shape).mul(2).round(), **WHOLE)


@pytest.mark.parametrize("dtype", [*FLOATS, tn.int8, tn.int64])
def test_extremes_at_the_ends_of_a_dtype(dtype):
    if dtype.is_floating_point:
        x = odd_rows().to(dtype)
    else:
        low, high = tn.iinfo(dtype).min, tn.iinfo(dtype).max
        x = tn.tensor([[low] * 9, [high] * 9, [0, high, low] * 3], dtype=dtype)
    assert_matches_cpu(lambda x: (*x.max(1), *x.min(1)), x, **WHOLE)


@pytest.mark.parametrize("interpolation", ["linear", "nearest"])
def test_quantiles(interpolation):
    def both(x, q):
        options = {"dim": 1, "interpolation": interpolation}
        return x.quantile(q, **options), x.nanquantile(0.3, **options)

    x = random(3, 12)
    assert_matches_cpu(both, x, tn.tensor([0.0, 0.4, 1.0]), layouts=["contiguous"])
    x[1, 4] = NAN
    assert_matches_cpu(both, x, tn.tensor([0.0, 0.4, 1.0]), **WHOLE)


def test_the_first_bad_fraction_is_named():
    with pytest.raises(ValueError, match=r"q must be from 0 to 1, got 1\.5"):
        random(5).to(DEVICE).quantile(tn.tensor([0.5, 1.5, NAN]).to(DEVICE))


@pytest.mark.parametrize("right", [False, True])
def test_searchsorted(right):
    def places(rows, ordered, order, values):
        return (
            tn.searchsorted(ordered, values, right=right),
            tn.searchsorted(rows, values, right=right, sorter=order, out_int32=True),
            tn.bucketize(values, ordered[1], right=right),
            tn.bucketize(values, ordered[1, :0], right=right),
        )

    rows = odd_rows()
    assert_matches_cpu(places, rows, *rows.sort(), rows.flip(0), gradients=False)


def test_isin():
    assert_matches_cpu(tn.isin, odd_rows(), tn.tensor(ODD[:5]), **WHOLE)


def test_a_bad_sorter_is_refused():
    x = random(3).to(DEVICE)
    with pytest.raises(IndexError, match="sorter index 3 is out of range for size 3"):
        tn.searchsorted(x, x, sorter=tn.tensor([0, 3, -1]).to(DEVICE))


@pytest.mark.parametrize(
    ("x", "dim"),
    [
        (odd_rows(), None),
        (tied(3, 2000, dtype=tn.int64), None),
        (tied(0), None),
        (random(300, 5, dtype=tn.int64, low=0, high=2), 0),
        (tn.tensor([0.0, NAN, -0.0, 1.0])[random(3, 60, dtype=tn.int64, low=0, high=4)], 1),
    ],
)
def test_distinct_elements_and_slices(x, dim):
    def groups(x):
        wanted = {"return_inverse": True, "return_counts": True, "dim": dim}
        return (*tn.unique(x, **wanted), *tn.unique_consecutive(x, **wanted), tn.unique(x, dim=dim))

    assert_matches_cpu(groups, x, **WHOLE)
