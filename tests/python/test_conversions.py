"""The parts of the table language that dialects are made with, in users' own text."""

import numpy as np
import pytest

import tenon as tn
from tenon.errors import DefinitionError


def test_numbers_and_lists_come_from_tensors():
    tiled = tn.define(
        """op tiled_by(x: Tensor, sizes: Size[] from Tensor, by: float from Tensor) -> Tensor =
             tile(x, sizes) * by"""
    )
    sizes = tn.tensor([2, 9, 1], dtype=tn.int8)[::2]
    assert tiled(tn.ones(1), sizes, tn.tensor([[3]])).tolist() == [[3], [3]]
    with pytest.raises(tn.TenonError, match="sizes must be ints, or a vector of integers, got f32"):
        tiled(tn.ones(1), tn.ones(2), 1)
    with pytest.raises(tn.TenonError, match="by must be a number, or a tensor of one element"):
        tiled(tn.ones(1), [1], tn.ones(2))


def test_a_pair_has_two_items():
    pair = tn.define("op as_pair(sides: Pair = 3) -> int[] = sides")
    assert [pair(), pair(2), pair([4, 5]), pair((1, 1, 6, 7))] == [(3, 3), (2, 2), (4, 5), (6, 7)]
    for wrong in [], [1, 2, 3], [2, 1, 6, 7]:
        with pytest.raises(tn.TenonError, match="sides must be an int, two, or four"):
            pair(wrong)


def test_a_caseless_enum_gives_the_entry_its_own_spelling():
    same = tn.define(
        'op is_same(mode or how: caseless enum("Same", "Valid")) -> bool= mode == "Same"'
    )
    assert [same("same"), same(how="SAME"), same("valid")] == [True, True, False]
    for wrong in "sam", "samey", 3:
        with pytest.raises(tn.TenonError, match='mode must be "Same" or "Valid", got'):
            same(wrong)


def test_unified_arguments_are_tensors_of_one_dtype():
    joined = tn.define(
        """op joined_as_one(a: Tensor | Scalar, b: Tensor | Scalar) -> Tensor {
             kind composite; unify a, b
             forward stack([sum(a, dtype=a.dtype), sum(b, dtype=b.dtype)])
           }"""
    )
    half = tn.ones(2, dtype=tn.float16, requires_grad=True)
    assert joined(half, 3).dtype is tn.float16
    assert joined(2, True).tolist() == [2, 1]
    wide = joined(half, tn.tensor(1.0, dtype=tn.float64))
    assert wide.dtype is tn.float64
    assert tn.autograd.grad(wide.sum(), half)[0].tolist() == [1, 1]


def test_a_formula_borrows_a_backward():
    slope = tn.define(
        """op two_slopes(g: Tensor, x: Tensor) -> Tensor {
             kind pointwise; dtypes floating -> promote
             forward tanh.backward.input(grad=g, result=tanh(x))
                     + elu.backward.input(grad=g, input=-x)
           }"""
    )
    x = np.array([0.5, 2.0])
    np.testing.assert_allclose(
        slope(tn.tensor(x), tn.tensor(x)), x / np.cosh(x) ** 2 + x / np.exp(x)
    )


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("tanh.backward.input(grad=x)", "'result' is missing"),
        ("sin.backward.input(grad=x)", "'input' is missing"),
        ("sin.backward.input(input=x)", "'grad' is missing"),
        ("sin.backward.input(x, x)", "by keyword"),
        ("sin.backward.input(grad=x, grad=x)", "'grad' is given twice"),
        ("sin.backward.input(grad=x, inptu=x)", "no keyword 'inptu'; did you mean 'input'"),
        ("sin.backward.other(grad=x, input=x)", "no written backward for 'other'"),
        ("sum.backward.input(grad=x)", "sum is not pointwise"),
        ("logit.backward.input(grad=x, input=x, eps=float(item(x)))", "do not choose"),
        ("wrong.backward.x(grad=x)", "must be defined before"),
    ],
)
def test_a_mistake_in_borrowing_is_named(formula, message):
    with pytest.raises(DefinitionError, match=message):
        tn.define(
            "op wrong(x: Tensor) -> Tensor {kind pointwise; dtypes floating -> promote; "
            f"forward {formula}}}"
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(x: Tensor from Tensor) -> Tensor = x", "only a number or ints can come from a tensor"),
        ("(x: Tensor, y or x: int) -> Tensor = x + y", "already a parameter 'x'"),
        ("(x: Tensor, n: int) -> Tensor {kind composite; unify x, n; forward x}", "'n' is not a"),
        ("(x: Tensor) -> Tensor {kind composite; unify x, x; forward x}", "already unified"),
        (
            "(x: Tensor) -> Tensor {kind pointwise; dtypes all -> same; unify x; forward x}",
            "only a composite can use 'unify'",
        ),
        ("(x: Tensor) -> Tensor = sin.backward.input(grad=x, input=x)", "only a formula can"),
    ],
)
def test_a_mistake_in_a_conversion_is_named(text, message):
    with pytest.raises(DefinitionError, match=message):
        tn.define(f"op wrong{text}")
