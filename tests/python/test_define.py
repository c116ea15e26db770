"""tn.define: a defined operator is equal to a built-in one."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tenon as tn
from tenon.errors import ArgumentError, DefinitionError, DTypeError, InvalidValueError, ShapeError

SWISH = "op swish(x: Tensor, *, beta: Scalar = 1) -> Tensor = x * sigmoid(beta * x)"


def swish_of(x, beta=1):
    return x / (1 + np.exp(-beta * x))


def names():
    return [op["name"] for op in tn.schema()["ops"]]


def test_the_short_form_is_pointwise_and_takes_keywords():
    swish = tn.define(f"## Gates `x` by itself.\n{SWISH}")
    x = np.linspace(-3, 3, 7)
    np.testing.assert_allclose(swish(tn.tensor(x)).numpy(), swish_of(x))
    np.testing.assert_allclose(tn.call("swish", x=tn.tensor(x), beta=2).numpy(), swish_of(x, 2))
    entry = tn.schema("swish")["overloads"][0]
    assert (entry["kind"], entry["doc"]) == ("pointwise", "Gates `x` by itself.")
    assert (swish.__name__, "Gates `x`" in swish.__doc__) == ("swish", True)
    with pytest.raises(ArgumentError, match="swish: there is no keyword 'gamma'"):
        swish(tn.ones(1), gamma=1)


def test_it_writes_in_place_and_to_out():
    swish = tn.define(SWISH)
    x, out = tn.tensor([1.0, -2.0], dtype=tn.float64), tn.empty(0, dtype=tn.float64)
    expected = swish_of(np.array([1.0, -2.0]))
    np.testing.assert_allclose(swish(x, out=out).numpy(), expected)
    tn.call("swish_", x)
    assert x.tolist() == out.tolist()


def test_it_has_gradients_of_any_order():
    wave = tn.define("op wave(x: Tensor) -> Tensor = x * exp(2 * x)")
    x = tn.tensor(0.5, dtype=tn.float64, requires_grad=True)
    derivative = wave(x)
    for order in range(1, 6):
        (derivative,) = tn.autograd.grad(derivative, x, create_graph=True)
        assert derivative.item() == pytest.approx(2 ** (order - 1) * (1 + order) * np.e)


def test_the_result_does_not_depend_on_threads_or_layout():
    swish = tn.define(SWISH)
    x = tn.randn(700, 301)
    threads = tn.get_num_threads()
    try:
        tn.set_num_threads(1)
        expected = swish(x)
        tn.set_num_threads(3)
        assert tn.equal(swish(x), expected)
        assert tn.equal(swish(x.t().contiguous()).t(), expected)
    finally:
        tn.set_num_threads(threads)


def test_the_two_fixed_forms_work_under_names_of_one_s_own():
    shrink = tn.define("""
        op my::add(input: Tensor, other: Tensor | Scalar, *, alpha: Scalar = 1) -> Tensor {
          kind      pointwise
          dtypes    all -> promote
          forward   input + alpha * other
          backward  input: grad
          backward  other: grad * conj(alpha)
        }
        op my::tanhshrink(input: Tensor) -> Tensor {
          kind      pointwise
          dtypes    numeric -> float
          forward   input - tanh(input)
        }""")
    added = tn.call("my::add", tn.tensor([[1], [2]]), tn.tensor([0.5, 1.0]), alpha=2)
    assert (added.dtype, added.tolist()) == (tn.float32, [[2, 3], [3, 4]])
    assert tn.call("my::add_", added, 1) is added
    assert shrink(tn.tensor([1])).item() == pytest.approx(1 - np.tanh(1))


def test_a_number_promotes_the_operands_and_is_never_truncated():
    text = "op scaled(x: Tensor, by: Scalar) -> Tensor {{ dtypes {} -> promote forward x * by }}"
    scaled = tn.define(text.format("all"))
    results = [scaled(tn.tensor([3]), by) for by in (2, 0.5, 1j)]
    assert [each.dtype for each in results] == [tn.int64, tn.float32, tn.complex64]
    assert [each.item() for each in results] == [6, 1.5, 3j]
    with pytest.raises(DTypeError, match=r"with the numbers, must be .* got float32"):
        tn.define(text.format("integer"))(tn.tensor([3]), 0.5)


def test_a_constant_is_never_wrapped():
    small = tn.define("op small(x: Tensor) -> Tensor { dtypes all -> bool forward x < 4294967296 }")
    assert small(tn.tensor([1])).item()
    with pytest.raises(DTypeError, match="got int32"):
        small(tn.tensor([1], dtype=tn.int32))


def test_a_formula_is_refused_only_for_the_dtypes_that_it_cannot_run_on():
    leaky = tn.define(
        "op leaky(x: Tensor) -> Tensor { kind pointwise dtypes all -> promote "
        "forward x > 0 ? x : 0.5 * x }"
    )
    assert leaky(tn.tensor([2.0, -2.0])).tolist() == [2, -1]
    for refused in (tn.tensor([1j]), tn.tensor([1])):
        with pytest.raises(DTypeError, match="leaky: x must be float16, bfloat16, float32 or"):
            leaky(refused)
    with pytest.raises(DefinitionError, match="'lt' cannot run on complex128"):
        tn.define("op f(x: Tensor) -> Tensor { dtypes complex -> promote forward x < 0 ? x : 1 }")


def test_a_composite_has_checks_cases_and_several_results():
    dense = tn.define("""
        private op activate(h: Tensor, how: enum("relu", "none")) -> Tensor =
          how == "relu" ? relu(h) : h
        op dense(x: Tensor, w: Tensor, b: Tensor? = none, how: enum("relu", "none") = "relu")
            -> (output: Tensor, largest: Tensor) {
          check   w.ndim == 2, shape "w must be a matrix, got {w}"
          let h = activate(b == none ? matmul(x, w) : matmul(x, w) * 2 + b, how)
          forward (h, amax(h))
        }""")
    x, w = tn.tensor([1.0, -2.0]), tn.eye(2)
    assert dense(x, w).output.tolist() == [1, 0]
    assert dense(x, w, tn.ones(2), how="none")[0].tolist() == [3, -3]
    assert dense(x, w, tn.ones(2)).largest.item() == 3
    with pytest.raises(ShapeError, match=r"dense: w must be a matrix, got f32\[2\]"):
        dense(x, x)
    assert "activate" not in names()


def test_definitions_call_earlier_ones_and_later_ones_of_their_text():
    tn.define(SWISH)
    outer = tn.define("""
        op outer_gate(x: Tensor) -> Tensor { dtypes floating -> promote  forward twice(x) + 1 }
        private op twice(x: Tensor) -> Tensor = 2 * swish(x, beta=3)""")
    x = tn.tensor(0.5, dtype=tn.float64, requires_grad=True)
    assert outer(x).item() == pytest.approx(2 * swish_of(0.5, 3) + 1)
    slope = (swish_of(0.5 + 1e-6, 3) - swish_of(0.5 - 1e-6, 3)) / 1e-6
    assert tn.autograd.grad(outer(x), x)[0].item() == pytest.approx(slope)


def test_a_backward_may_call_its_own_operator():
    mirror = tn.define(
        "op mirror(x: Tensor) -> Tensor { forward 2 * flip(x, [0])  backward x: mirror(grad) }"
    )
    x = tn.zeros(2, requires_grad=True)
    mirror(x).backward(tn.tensor([1.0, 5.0]))
    assert x.grad.tolist() == [10, 2]


def test_defining_a_name_again_leaves_its_earlier_users_alone():
    first = tn.define("op version(x: Tensor) -> Tensor = x * 1 + 1")
    caller = tn.define("op version_caller(x: Tensor) -> Tensor = flip(version(x), [0])")
    tn.define("op version(x: Tensor) -> Tensor = cat([x, x])")
    x = tn.zeros(1)
    assert (first(x).tolist(), caller(x).tolist()) == ([1], [1])
    assert tn.call("version", x).tolist() == [0, 0]
    assert (names().count("version"), names().count("version_")) == (1, 0)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("op bad(x: Tensor) -> Tensor = x +", "expected an expression"),
        ("op add(x: Tensor) -> Tensor = x", "'add' is a built-in operator"),
        ("op bad(x: Tensor) -> Tensor { alias sin forward x }", "'sin' is a built-in"),
        ("op bad(x: Tensor) -> Tensor = unreduce(x, [1], 0)", "no operator 'unreduce'"),
        ("op bad(x: Tensor) -> Tensor { kind native shape like(x) }", "with callbacks"),
        ("op bad(x: Tensor) -> Tensor { kind composite body einsum(x) }", "with callbacks"),
        ("op bad(x: Tensor) -> Tensor = x.ndim > 0 ? bad(x) : x", "recursion"),
        ("op p(x: Tensor) -> Tensor = q(x)\nop q(x: Tensor) -> Tensor = p(x)", "recursion"),
    ],
)
def test_a_failed_definition_leaves_the_registry_unchanged(mistake, message):
    tn.define("op kept(x: Tensor) -> Tensor = x + 1")
    before = names()
    good = "op kept(x: Tensor) -> Tensor = x + 2\nop fresh(x: Tensor) -> Tensor = x + 3\n"
    with pytest.raises(DefinitionError, match=rf"(?s)^mine\.ops:\d+:\d+: .*{message}"):
        tn.define(good + mistake, filename="mine.ops")
    assert names() == before
    assert tn.call("kept", tn.zeros(1)).item() == 1
    with pytest.raises(InvalidValueError, match="no operator named 'fresh'"):
        tn.call("fresh", tn.zeros(1))


@pytest.mark.parametrize("text", ["", "# nothing", "private op p(x: Tensor) -> Tensor = x"])
def test_a_text_must_define_something(text):
    with pytest.raises(DefinitionError, match="defines no operator"):
        tn.define(text)


def test_text_must_be_text():
    with pytest.raises(ArgumentError, match="str or bytes, got int"):
        tn.define(3)


def test_operators_that_double_at_each_level_are_refused_even_across_texts():
    tn.define("op level(x: Tensor) -> Tensor = x + 1")
    with pytest.raises(DefinitionError, match="expands to over"):
        for _ in range(40):
            tn.define("op below(x: Tensor) -> Tensor = level(x)")
            tn.define("op level(x: Tensor) -> Tensor = below(below(x))")


def test_a_defined_operator_pickles_by_name():
    swish = pickle.loads(pickle.dumps(tn.define(SWISH)))
    assert swish(tn.zeros(1)).item() == 0


def test_threads_define_and_call_at_once():
    def work(index):
        for step in range(20):
            tn.define(f"op threaded{index}(x: Tensor) -> Tensor = x * {index} + {step}")
            assert tn.call(f"threaded{index}", tn.ones(1)).item() == index + step

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))


def test_a_hexadecimal_literal_is_an_integer_unless_it_has_an_exponent():
    whole = tn.define("op hexadecimal(x: Tensor) -> Tensor = x + (0x7fffffffffffffFF - 0X1e-1)")
    assert whole(tn.tensor([0])).tolist() == [2**63 - 32]
    assert tn.define("op sixteenth(x: Tensor) -> Tensor = x * 0x1P-4")(tn.tensor(1)) == 1 / 16
