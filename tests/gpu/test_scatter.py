"""Writing through indices, which mostly collide."""

import pytest

import tenon as tn
import tenon.nn.functional as F

from .harness import DEVICE, FLOATS, assert_close, assert_matches_cpu, random
from .indices import assert_fails_like_cpu, positions

ONE_LAYOUT = {"layouts": ["contiguous"]}


@pytest.mark.parametrize(
    ("shape", "dim", "index", "source"),
    [
        ((4, 5, 3), 1, (3, 41, 2), (4, 42, 3)),
        ((3, 7), -1, (3, 1), (3, 1)),
        ((3, 7), 0, (0, 7), (2, 7)),
        ((), 0, (), ()),
    ],
    ids=str,
)
def test_scatter(shape, dim, index, source):
    def scatter(x, i, src):
        return x.scatter(dim, i, src), x.scatter_add(dim, i, src), x.scatter(dim, i, 2.5)

    index = positions(*index, size=shape[dim] if shape else 1)
    assert_matches_cpu(scatter, random(*shape), index, random(*source, seed=1))


def test_a_broadcast_index_writes_in_place_through_a_view():
    def scatter(x, i, src):
        x[:, ::2].scatter_add_(0, i[:, None].expand(50, 3), src)
        x[:, 1::2].scatter_(0, i[:1, None].expand(50, 3), src)
        return x

    index = positions(50, size=4, dtype=tn.int32)
    assert_matches_cpu(scatter, random(4, 6), index, random(50, 3), gradients=False, **ONE_LAYOUT)


@pytest.mark.parametrize("reduce", ["sum", "prod", "mean", "amax", "amin"])
@pytest.mark.parametrize("include_self", [False, True])
def test_scatter_reduce(reduce, include_self):
    def scatter(x, i, src):
        return x.scatter_reduce(0, i, src, reduce, include_self=include_self)

    source = (random(150, 2, low=0.9, high=1.1) * 16).round() / 16
    source[7, 0] = 0
    assert_matches_cpu(scatter, random(5, 2), positions(150, 2, size=3), source, **ONE_LAYOUT)


@pytest.mark.parametrize("reduce", ["sum", "prod", "amax", "amin"])
def test_nan_and_infinities_arrive(reduce):
    source = random(150, 2, low=0.9, high=1.1)
    source[40, 0], source[41, 1], source[99, 0] = float("nan"), float("inf"), float("-inf")
    inputs = random(5, 2), positions(150, 2, size=3), source
    assert_matches_cpu(
        lambda x, i, src: x.scatter_reduce(0, i, src, reduce),
        *inputs,
        gradients=False,
        **ONE_LAYOUT,
    )


@pytest.mark.parametrize("dtype", [tn.bool, tn.int8, tn.int64, *FLOATS[1:]], ids=str)
def test_other_dtypes(dtype):
    def scatter(x, i, src):
        reduced = [x.scatter_reduce(0, i, src, way) for way in ("sum", "prod", "amax", "amin")]
        return x.scatter(0, i, src), *reduced

    source = random(70, dtype=dtype) * (2**33 + 1 if dtype == tn.int64 else True)
    index = positions(70, size=9 if dtype.is_floating_point else 2)
    assert_matches_cpu(
        scatter, random(9, dtype=dtype), index, source, gradients=False, **ONE_LAYOUT
    )


@pytest.mark.parametrize("dim", [0, 1])
def test_whole_slices(dim):
    def write(x, i, src):
        added = x.index_add(dim, i, src, alpha=-2)
        return added, x.index_copy(dim, i, src), x.index_fill(dim, i - 2, 7)

    source = random(5, 23, 3).movedim(1, dim).contiguous()
    assert_matches_cpu(write, random(5, 5, 3), positions(23, size=4), source)


def test_short_runs_are_summed_in_the_order_of_the_cpu():
    inputs = random(300, 2), positions(1000, size=300), random(1000, 2) * 1000
    x, index, source = (each.to(DEVICE) for each in inputs)
    assert tn.equal(x.index_add(0, index, source).cpu(), inputs[0].index_add(0, *inputs[1:]))


def test_one_place_gets_very_many_terms():
    index = (tn.arange(120001) % 7 != 0).long()
    source = tn.stack([tn.full((120001,), 0.1), random(120001, low=0, high=1)], 1)
    exact = tn.zeros(3, 2, dtype=tn.float64).index_add(0, index, source.double())
    sums = tn.zeros(3, 2, device=DEVICE).index_add(0, index.to(DEVICE), source.to(DEVICE))
    assert_close(sums, exact.float())


def test_one_hot():
    assert_matches_cpu(F.one_hot, positions(3, 5, size=7))


@pytest.mark.parametrize("bad", [5, -1, 2**32])
def test_a_bad_index_writes_nothing(bad):
    inputs = random(5), tn.tensor([1, 2, bad, 77]), random(4)
    assert_fails_like_cpu(lambda x, i, src: x.scatter_(0, i, src), *inputs)
    assert_fails_like_cpu(lambda x, i, src: x.scatter_add_(0, i, src), *inputs)
    assert_fails_like_cpu(lambda x, i, src: x.scatter_reduce(0, i, src, "amax"), *inputs)
    assert_fails_like_cpu(lambda x, i, src: x.index_add_(0, i, src), *inputs)
    assert_fails_like_cpu(lambda x, i, src: x.index_copy_(0, i, src), *inputs)
