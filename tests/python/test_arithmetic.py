"""Python's operators reach the right entries, with their operands in order."""

import operator

import numpy as np
import pytest

import tenon as tn

pytestmark = pytest.mark.usefixtures("no_leak")

ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
BITWISE = ["and", "or", "xor", "lshift", "rshift"]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]


def operands(name):
    dtype = np.int64 if name in BITWISE else np.float64
    return np.array([7, 2, 3, 12], dtype), np.array([2, 5, 3, 1], dtype)


def assert_same(tensor, array):
    assert isinstance(tensor, tn.Tensor)
    np.testing.assert_allclose(tensor.numpy(), array, rtol=1e-15, strict=True)


@pytest.mark.parametrize("name", ARITHMETIC + BITWISE + COMPARISONS)
def test_a_binary_operator_takes_a_number_on_either_side(name):
    apply = getattr(operator, f"__{name}__")
    a, b = operands(name)
    assert_same(apply(tn.tensor(a), tn.tensor(b)), apply(a, b))
    for number in (3, np.int32(3)):
        assert_same(apply(tn.tensor(a), number), apply(a, 3))
        assert_same(apply(number, tn.tensor(b)), apply(3, b))


@pytest.mark.parametrize("name", ARITHMETIC + BITWISE)
def test_an_augmented_assignment_writes_in_place(name):
    apply = getattr(operator, f"__i{name}__")
    a, b = operands(name)
    x = tn.tensor(a)
    assert apply(x, tn.tensor(b)) is x
    assert apply(x, 2) is x
    assert_same(x, apply(apply(a, b), 2))


@pytest.mark.parametrize("apply", [operator.neg, operator.pos, operator.abs, operator.invert])
def test_unary_operators(apply):
    a = np.array([-3, 0, 5])
    assert_same(apply(tn.tensor(a)), apply(a))


def test_matmul():
    a, b = np.arange(6.0).reshape(2, 3), np.arange(12.0).reshape(3, 4)
    assert_same(tn.tensor(a) @ tn.tensor(b), a @ b)


def test_a_numpy_float_on_the_left_keeps_the_graph():
    assert (np.float64(2) * tn.ones(2, requires_grad=True)).requires_grad


def test_a_foreign_type_gets_its_turn():
    class Foreign:
        def __radd__(self, other):
            return "mine"

    x = tn.ones(2)
    assert x + Foreign() == "mine"
    assert operator.eq(x, None) is False
    with pytest.raises(TypeError, match="unsupported operand"):
        x - "text"
    with pytest.raises(TypeError, match="unsupported operand"):
        pow(x, 2, 3)


def test_membership_looks_at_every_element():
    x = tn.tensor([[1, 2], [3, 4]])
    assert 3 in x
    assert 5 not in x
