"""Losses, layers and factorisations at the edges of their dtypes, sizes and devices."""

import math

import numpy as np
import pytest

import tenon as tn

F = tn.nn.functional

pytestmark = pytest.mark.usefixtures("no_leak")


def test_cross_entropy_of_probabilities_over_more_classes_than_float16_counts():
    classes = 70_000
    logits = tn.zeros(2, classes, dtype=tn.float16, requires_grad=True)
    target = F.one_hot(tn.tensor([3, 5]), classes).to(tn.float16)
    loss = F.cross_entropy(logits, target)
    loss.backward()
    assert loss.item() == pytest.approx(math.log(classes), rel=1e-3)
    expected = (1 / classes - target.numpy().astype(np.float64)) / 2
    np.testing.assert_allclose(logits.grad.numpy(), expected, rtol=1e-3, atol=1e-7)


def test_cosine_embedding_loss_of_float16_rows_whose_squares_do_not_fit():
    first = tn.tensor([[300, 400], [0, 0]], dtype=tn.float16)
    second = tn.tensor([[4, 3], [4, 3]], dtype=tn.float16)
    losses = F.cosine_embedding_loss(first, second, tn.tensor([1, 1]), reduction="none")
    assert losses.dtype == tn.float16
    assert losses.tolist() == pytest.approx([0.04, 1], rel=1e-3)


def test_smooth_l1_loss_with_a_subnormal_beta():
    assert F.smooth_l1_loss(tn.tensor([1.0, 5.0]), tn.tensor([2.0, 2.0]), beta=1e-40).item() == 2


def test_the_weight_of_binary_cross_entropy_does_not_promote():
    half = tn.tensor([0.5])
    loss = F.binary_cross_entropy(half, half, tn.tensor([2.0], dtype=tn.float64))
    assert loss.dtype == tn.float32
    assert loss.item() == pytest.approx(2 * math.log(2))


def test_elements_out_of_range_are_refused():
    good, bad = tn.tensor([0.5]), tn.tensor([-0.5])
    with pytest.raises(ValueError, match="every element of input must be from 0 to 1"):
        F.binary_cross_entropy(bad, good)
    with pytest.raises(ValueError, match="every element of target must be from 0 to 1"):
        F.binary_cross_entropy(good, bad)
    with pytest.raises(ValueError, match="var must not be negative"):
        F.gaussian_nll_loss(good, good, bad)
    with pytest.raises(ValueError, match="windows add up to zero"):
        tn.istft(tn.ones(3, 2, dtype=tn.complex64), 4, window=tn.zeros(4))


@pytest.mark.parametrize("name", ["eig", "eigh", "svd"])
def test_gradients_of_complex_vectors(name):
    vectors = 0 if name == "svd" else 1
    matrix = tn.tensor([[2, 1 - 1j], [1 + 1j, 3]], requires_grad=True)
    with pytest.raises(ValueError, match="depends on the phase"):
        tn.imag(getattr(tn.linalg, name)(matrix)[vectors]).sum().backward()
    matrix = tn.empty(2, 2, dtype=tn.complex64, device="meta", requires_grad=True)
    getattr(tn.linalg, name)(matrix)[vectors].abs().sum().backward()
    assert matrix.grad.shape == (2, 2)


def test_the_integer_that_stands_for_an_unknown_size_is_refused():
    size = -(2**63) + 1
    with pytest.raises(tn.errors.ShapeError, match="groups overflows"):
        F.group_norm(tn.ones(2, 4, 3), size)
    with pytest.raises(tn.errors.ShapeError, match="output_size overflows"):
        F.fold(tn.ones(1, 1, 1), (size, 1), 1)


def test_pooling_indices_that_change_through_shared_memory_reach_no_other():
    image = tn.tensor([[1.0, 2.0, 4.0, 3.0]], requires_grad=True)
    pooled, indices = F.max_pool1d(image, 2, return_indices=True)
    indices.numpy()[0, 1] = 2**40
    pooled.sum().backward()
    assert image.grad.tolist() == [[0, 1, 0, 0]]
