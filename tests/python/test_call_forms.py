"""Calls that take several tensors one by one, or lists of lists."""

import numpy as np
import pytest

import tenon as tn

pytestmark = pytest.mark.usefixtures("no_leak")

A = np.arange(24).reshape(2, 3, 4)
B = np.arange(12).reshape(4, 3)


def test_einsum_takes_operands_in_three_forms():
    a, b = tn.tensor(A), tn.tensor(B)
    expected = np.einsum("ijk,kj->ki", A, B).tolist()
    assert tn.einsum("ijk,kj->ki", a, b).tolist() == expected
    assert tn.einsum("ijk,kj->ki", [a, b]).tolist() == expected
    assert tn.einsum(a, [..., 0, 51], b, (51, np.int64(0)), [51, ...]).tolist() == expected
    assert tn.einsum(b, [26, 25]).tolist() == B.T.tolist()


def test_einsum_refuses_bad_sublists():
    b = tn.tensor(B)
    for subscript in 52, -1, 1.0, "i":
        with pytest.raises(ValueError, match="from 0 to 51"):
            tn.einsum(b, [0, subscript])
    with pytest.raises(TypeError, match="expected a list of subscripts, got Tensor"):
        tn.einsum(b, b)


def test_tensordot_takes_a_pair_of_lists():
    a, b = tn.tensor(A), tn.tensor(B)
    expected = np.tensordot(A, B, ([1, 2], [1, 0])).tolist()
    assert tn.tensordot(a, b, ([1, -1], [1, 0])).tolist() == expected
    assert tn.tensordot(a, b, dims=tn.tensor([[1, 2], [1, 0]])).tolist() == expected
    out = tn.empty(0, dtype=tn.int64)
    assert tn.tensordot(a, b, 1, out=out) is out
    assert out.tolist() == (A @ B).tolist()
    with pytest.raises(ValueError, match="an int or two lists"):
        tn.tensordot(a, b, [[0], [0], [0]])


def test_broadcast_shapes_takes_any_number():
    assert tn.broadcast_shapes() == ()
    common = tn.broadcast_shapes((2, 1), 3, [5, 1, 1], tn.Size())
    assert common == (5, 2, 3)
    assert isinstance(common, tn.Size)


def test_one_tensor_gives_one_and_a_list_gives_a_tuple():
    x = tn.tensor(1.0)
    assert tn.atleast_1d(x).shape == (1,)
    assert [y.shape for y in tn.atleast_2d([x])] == [(1, 1)]
    assert [y.shape for y in tn.atleast_2d(x, x)] == [(1, 1), (1, 1)]


@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_uneven_steps_are_not_multiplied_out_of_range(scale):
    x = tn.tensor([0.0, 1, 3, 4]) * scale
    (slopes,) = tn.gradient(3 * x, spacing=[x], edge_order=2)
    assert slopes.tolist() == pytest.approx([3] * 4, rel=1e-5)
