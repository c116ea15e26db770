"""Reading through indices, and the gradients, which write through them."""

import pytest

import tenon as tn
import tenon.nn.functional as F

from .harness import DEVICE, FLOATS, assert_matches_cpu, random


def positions(*shape, size, low=0, dtype=tn.int64):
    return random(*shape, dtype=dtype, low=low, high=size)


def assert_fails_like_cpu(function, *inputs):
    """Also, no input changes."""
    with pytest.raises((IndexError, ValueError, RuntimeError)) as expected:
        function(*[x.clone() for x in inputs])
    moved = [x.to(DEVICE) for x in inputs]
    with pytest.raises(expected.type) as actual:
        function(*moved)
    assert str(actual.value) == str(expected.value)
    assert all(tn.equal(there.cpu(), here) for there, here in zip(moved, inputs, strict=True))


@pytest.mark.parametrize(
    ("shape", "dim", "index"),
    [
        ((5, 7, 3), 0, (11,)),
        ((5, 7, 3), 1, (300,)),
        ((5, 7, 3), -1, ()),
        ((5, 7, 3), 1, (0,)),
        ((4, 0), 0, (3,)),
        ((), 0, (1,)),
    ],
    ids=str,
)
def test_index_select(shape, dim, index):
    index = positions(*index, size=shape[dim] if shape else 1)
    assert_matches_cpu(
        lambda x, i: x.index_select(dim, i), random(*shape), index, terms=40, gradients=False
    )


@pytest.mark.parametrize(
    ("shape", "dim", "index"),
    [((5, 7, 3), 1, (4, 29, 2)), ((5, 301), -1, (5, 1)), ((5, 3), 0, (0, 3)), ((), 0, ())],
    ids=str,
)
def test_gather(shape, dim, index):
    index = positions(*index, size=shape[dim] if shape else 1, dtype=tn.int32)
    assert_matches_cpu(lambda x, i: x.gather(dim, i), random(*shape), index, gradients=False)


def test_take_along_dim_broadcasts_and_counts_from_the_end():
    index = positions(1, 9, 1, low=-7, size=7)
    assert_matches_cpu(lambda x, i: x.take_along_dim(i, 1), random(2, 7, 3), index, gradients=False)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_embedding(dtype):
    weight, tokens = random(11, 33, dtype=dtype), positions(3, 17, size=11)
    assert_matches_cpu(F.embedding, tokens, weight, layouts=["contiguous"], gradients=False)


@pytest.mark.parametrize("bad", [5, -6, 2**32, -(2**63)])
def test_the_first_bad_index_is_reported(bad):
    x, index = random(5, 5), tn.tensor([1] * 300 + [bad] + [77] * 300)
    assert_fails_like_cpu(lambda x, i: x.index_select(1, i), x, index)
    assert_fails_like_cpu(lambda x, i: x[:0].index_select(1, i), x, index)
    assert_fails_like_cpu(lambda x, i: x.gather(0, i[:, None]), x, index)
    assert_fails_like_cpu(lambda x, i: F.embedding(i, x), x, index)
