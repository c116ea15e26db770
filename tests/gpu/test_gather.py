"""Reading through indices, and the gradients, which write through them."""

import pytest

import tenon as tn
import tenon.nn.functional as F

from .harness import FLOATS, assert_matches_cpu, random
from .indices import assert_fails_like_cpu, positions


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
    assert_matches_cpu(lambda x, i: x.index_select(dim, i), random(*shape), index, terms=40)


@pytest.mark.parametrize(
    ("shape", "dim", "index"),
    [((5, 7, 3), 1, (4, 29, 2)), ((5, 301), -1, (5, 1)), ((5, 3), 0, (0, 3)), ((), 0, ())],
    ids=str,
)
def test_gather(shape, dim, index):
    index = positions(*index, size=shape[dim] if shape else 1, dtype=tn.int32)
    assert_matches_cpu(lambda x, i: x.gather(dim, i), random(*shape), index)


def test_take_along_dim_broadcasts_and_counts_from_the_end():
    index = positions(1, 9, 1, low=-7, size=7)
    assert_matches_cpu(lambda x, i: x.take_along_dim(i, 1), random(2, 7, 3), index)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_embedding(dtype):
    weight, tokens = random(11, 33, dtype=dtype), positions(3, 17, size=11)
    assert_matches_cpu(F.embedding, tokens, weight, layouts=["contiguous"])


@pytest.mark.parametrize("bad", [5, -6, 2**32, -(2**63)])
def test_the_first_bad_index_is_reported(bad):
    x, index = random(5, 5), tn.tensor([1] * 300 + [bad] + [77] * 300)
    assert_fails_like_cpu(lambda x, i: x.index_select(1, i), x, index)
    assert_fails_like_cpu(lambda x, i: x[:0].index_select(1, i), x, index)
    assert_fails_like_cpu(lambda x, i: x.gather(0, i[:, None]), x, index)
    assert_fails_like_cpu(lambda x, i: F.embedding(i, x), x, index)


def test_the_gradient_of_an_embedding_heeds_padding_and_frequency():
    def embed(tokens, weight):
        return F.embedding(tokens, weight, padding_idx=-2, scale_grad_by_freq=True)

    assert_matches_cpu(embed, positions(3, 17, size=11), random(11, 5))


def test_a_large_vocabulary_with_a_common_token():
    tokens = positions(4, 1024, size=50257)
    tokens[:, ::3] = 262
    assert_matches_cpu(F.embedding, tokens, random(50257, 3), terms=1368, layouts=["contiguous"])


def test_renormed_rows():
    def embed(tokens, weight):
        return F.embedding(tokens, weight, max_norm=1.5), weight

    tokens = positions(7, size=11)
    assert_matches_cpu(embed, tokens, random(11, 5), gradients=False, layouts=["contiguous"])


def test_gradients_of_gradients():
    def slope(x, index):
        return tn.autograd.grad(x.gather(1, index).square().sum(), x, create_graph=True)

    assert_matches_cpu(slope, random(3, 4), positions(3, 9, size=4), layouts=["contiguous"])


def test_a_dialect_that_counts_from_the_end():
    def gather(x, index):
        return tn.call("mindspore::GatherD", x, 1, index)

    assert_matches_cpu(
        gather, random(3, 4), positions(3, 9, low=-4, size=4), layouts=["contiguous"]
    )
    assert_fails_like_cpu(gather, random(1, 4), tn.tensor([[-4, -5]]))


@pytest.mark.parametrize("bad", [3.0, -1.0, float("nan"), float("inf")])
def test_rows_that_are_given_as_floats_are_checked(bad):
    def replace(x, rows):
        return tn.call("mxnet::_contrib_index_copy", x, rows, x[:2] * 2)

    assert_matches_cpu(replace, random(3), tn.tensor([2.5, -0.5]), gradients=False)
    assert_fails_like_cpu(replace, random(3), tn.tensor([1.0, bad]))


def test_a_check_on_elements():
    def last(x, lengths):
        return tn.call("mxnet::SequenceLast", x, lengths, use_sequence_length=True)

    assert_matches_cpu(last, random(3, 2), tn.tensor([1, 3]), layouts=["contiguous"])
    assert_fails_like_cpu(last, random(3, 2), tn.tensor([1, 4]))
