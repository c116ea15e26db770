"""A defined operator gives what its steps give as single operators, in one pass."""

import json
import random

import numpy as np
import pytest
from random_formulas import random_formula

import tenon as tn

DTYPE_NAMES = list(tn.schema()["dtypes"])
POINTWISE = "kind pointwise dtypes floating -> promote"
SHAPES = [
    [(37,), (37,), (37,)],
    [(3, 150), (150,), (3, 1)],
    [(2, 1, 5), (4, 5), ()],
    [(0, 3), (3,), (1, 3)],
]


def leaves(seed, dtype, shapes=None):
    rng = np.random.default_rng(seed)
    return [
        tn.tensor(rng.normal(size=shape), dtype=dtype).requires_grad_()
        for shape in shapes or SHAPES[seed % len(SHAPES)]
    ]


def assert_close(actual, expected, tolerance):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    actual, expected = (each.detach().to(tn.complex128).numpy() for each in (actual, expected))
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def weights_for(tensor):
    return tn.arange(tensor.numel(), dtype=tensor.dtype).reshape(tensor.shape).cos()


def with_gradients(function, inputs, order):
    """The value, and then the gradients of a weighted sum of the order before."""
    level = [function(*inputs)]
    found = list(level)
    for done in range(order):
        total = sum((each * weights_for(each)).sum() for each in level)
        level = tn.autograd.grad(
            total, inputs, create_graph=done + 1 < order, materialize_grads=True
        )
        found += level
    return found


def assert_agrees(defined, formula, seed, dtype, order, tolerance):
    inputs = leaves(seed, dtype)
    s = [2, 0.75, 0, -1.5][seed // 4 % 4]
    actual = with_gradients(lambda *args: defined(*args, s=s), inputs, order)
    expected = with_gradients(lambda *args: formula.run(tn, *args, s=s), inputs, order)
    for one, other in zip(actual, expected, strict=True):
        assert_close(one, other, tolerance)


def kind_of(name):
    return tn.schema(name)["overloads"][0]["kind"]


@pytest.mark.parametrize("seed", range(120))
@pytest.mark.parametrize("clauses", ["", POINTWISE])
def test_a_random_formula_agrees_with_single_operators(seed, clauses):
    formula = random_formula(seed)
    defined = tn.define(formula.definition("random_formula", clauses))
    assert kind_of("random_formula") == "pointwise"
    assert_agrees(defined, formula, seed, tn.float32, 1, 1e-3)
    assert_agrees(defined, formula, seed, tn.float64, 1, 1e-11)
    assert_agrees(defined, formula, seed, tn.float64, 2, 1e-9)


@pytest.mark.parametrize("seed", range(120))
def test_a_random_composite_agrees_with_single_operators(seed):
    formula = random_formula(seed, barriers=True)
    defined = tn.define(formula.definition("random_composite", "kind composite"))
    assert_agrees(defined, formula, seed, tn.float64, 1, 1e-9)
    assert_agrees(defined, formula, seed, tn.float64, 2, 1e-7)


def outcome(function, *args, **kwargs):
    try:
        return function(*args, **kwargs)
    except tn.TenonError as error:
        return type(error)


@pytest.mark.parametrize("seed", range(60))
def test_dtypes_promote_and_are_refused_as_they_are_step_by_step(seed):
    formula = random_formula(seed, exact=True, barriers=seed % 3 == 0)
    defined = tn.define(formula.definition("random_steps"))
    rng = random.Random(seed)
    mixed = [rng.choices(DTYPE_NAMES, k=3) for _ in range(40)]
    for names in [[name] * 3 for name in DTYPE_NAMES] + mixed:
        values = [[[0, 1, 2, 1]], rng.choice([[[1], [2]], 1]), rng.choice([[2, 0, 1, 1], 2])]
        args = [
            tn.tensor(value).to(getattr(tn, name))
            for value, name in zip(values, names, strict=True)
        ]
        s = rng.choice([2, 0.5, 1j])
        actual, expected = outcome(defined, *args, s=s), outcome(formula.run, tn, *args, s=s)
        if isinstance(actual, type) or isinstance(expected, type):
            assert actual == expected, (names, s)
        else:
            assert_close(actual, expected, 0.05 if "float16" in "".join(names) else 1e-6)


def test_small_integers_wrap_at_every_step():
    halved = tn.define("op halved_square(x: Tensor) -> Tensor = x * x // 2")
    assert halved(tn.tensor([200], dtype=tn.uint8)).tolist() == [200 * 200 % 256 // 2]


def test_large_integers_are_compared_exactly_beside_floats():
    gate = tn.define("op gate(i: Tensor, j: Tensor, x: Tensor) -> Tensor = i == j ? x : -x")
    big = tn.tensor([2**40, 2**40])
    assert gate(big, big + tn.tensor([0, 1]), tn.ones(2)).tolist() == [1, -1]


@pytest.mark.parametrize("dtype", [tn.float16, tn.bfloat16, tn.complex64])
def test_a_number_is_rounded_before_it_is_compared(dtype):
    mark = tn.define("op mark(x: Tensor, at: Tensor | Scalar) -> Tensor = x == at ? 0 * x + 1 : x")
    for at in (0.1, tn.tensor(0.1, dtype=tn.float64)):
        assert mark(tn.tensor([0.1], dtype=dtype), at).item() == 1


def test_numbers_are_combined_in_double_precision():
    scale = tn.define("op scale(x: Tensor, a: float, b: float) -> Tensor = x * (a - b) + x * 0")
    assert scale(tn.ones(1), 1 + 2**-40, 1).item() == 2**-40


def test_a_step_still_makes_its_checks():
    shrink = tn.define("op shrink(x: Tensor, by: Scalar) -> Tensor = softshrink(2 * x, by) + 1")
    assert shrink(tn.tensor([1.0]), 0.5).tolist() == [2.5]
    with pytest.raises(tn.errors.InvalidValueError, match=r"shrink: softshrink: .*-1"):
        shrink(tn.tensor([1.0]), -1)


def test_a_choice_refuses_an_int_that_does_not_fit():
    cap = tn.define("op cap(x: Tensor, n: int) -> Tensor = x > 1 ? n : x")
    x = tn.tensor([1, 2], dtype=tn.int32)
    assert cap(x, 7).tolist() == [1, 7]
    with pytest.raises(tn.errors.InvalidValueError, match="must fit in int32"):
        cap(x, 2**31)


def test_a_comparison_is_a_number_to_a_call_in_a_recorded_gradient():
    votes = tn.define(f"""
        op votes(x: Tensor) -> Tensor {{
          {POINTWISE}
          forward add(x > 0, x > 1) * x * x + where(maximum(x > 2, x < 0), x, 0)
        }}""")
    x = tn.tensor([0.5, 3.0], requires_grad=True)
    (slope,) = tn.autograd.grad(votes(x).sum(), x, create_graph=True)
    assert slope.tolist() == [1, 13]
    assert tn.autograd.grad(slope.sum(), x)[0].tolist() == [2, 4]


def test_an_argument_that_is_only_compared_gets_no_gradient():
    pick = tn.define("op pick(c: Tensor, x: Tensor) -> Tensor = c > 0 ? x : -x")
    assert not pick(tn.ones(2, requires_grad=True), tn.ones(2)).requires_grad


def test_a_bool_that_is_no_tensor_chooses_the_shape_too():
    either = tn.define(
        "op either(a: Tensor, b: Tensor, first: bool) -> Tensor = (first ? a : b) * 2"
    )
    assert either(tn.ones(2), tn.ones(3, 2), True).shape == (2,)


def test_a_write_within_an_expression_keeps_its_place():
    bump = tn.define("op bump(x: mut Tensor) -> Tensor = (x * 2 + 1) * add_(x, 1)")
    assert bump(tn.tensor([1.0])).tolist() == [6.0]


def test_a_let_is_computed_before_a_later_write():
    step = tn.define("""
        op step(x: mut Tensor) -> Tensor {
          let before = x * 2 + 1
          do      add_(x, x * x + 1)
          forward before * 10 + x
        }""")
    assert step(tn.tensor([1.0])).tolist() == [33.0]


def test_a_write_within_a_callee_keeps_its_place():
    bump = tn.define("""
        private op bumped(x: Tensor) -> Tensor { do add_(x, 1)  forward x * 1 }
        op bump_later(x: Tensor) -> Tensor = (x * 2 + 1) * bumped(x)""")
    assert bump(tn.tensor([1.0])).tolist() == [6.0]


def test_a_callee_in_a_comprehension_runs_for_each_item():
    tn.define("op affine(x: Tensor, k: Scalar) -> Tensor = x * k + x")
    each = tn.define("op each(xs: Tensor[]) -> Tensor = cat([affine(t + 1, 2) for t in xs])")
    assert each([tn.zeros(1), tn.ones(1)]).tolist() == [3, 6]
    ramp = tn.define("op ramp(x: Tensor) -> Tensor = cat([affine(x, i + 1) for i in range(3)])")
    assert ramp(tn.ones(1)).tolist() == [2, 3, 4]


def test_a_let_outside_a_comprehension_is_computed_once():
    twice = tn.define("""
        op twice(x: Tensor) -> Tensor {
          let noise = rand_like(x) * 2
          forward stack([noise + 0 * i for i in range(2)])
        }""")
    first, second = twice(tn.ones(8)).tolist()
    assert first == second


def test_a_gradient_sees_the_random_number_that_was_drawn():
    jitter = tn.define("op jitter(x: Tensor) -> Tensor = x * item(rand([])) * 2")
    x = tn.ones(1, requires_grad=True)
    y = jitter(x)
    assert tn.autograd.grad(y.sum(), x)[0].item() == y.item()


def test_a_callee_promotes_by_its_numbers_within_a_chain():
    chain = tn.define("""
        private op by(x: Tensor, k: Scalar) -> Tensor { dtypes all -> promote  forward x * k }
        op by_number(x: Tensor, k: Scalar) -> Tensor = by(x * 3, k) + 1""")
    assert_close(chain(tn.tensor([1]), 0.5), tn.tensor([2.5]), 0)
    assert_close(chain(tn.tensor([1]), 2), tn.tensor([7]), 0)
    assert_close(chain(tn.ones(1), 1j), tn.tensor([1 + 3j]), 0)
    chain = tn.define("""
        private op by(x: Tensor, k: float) -> Tensor { dtypes all -> promote  forward x * k }
        op by_float(x: Tensor) -> Tensor = by(x * 3, 2) + 1""")
    assert_close(chain(tn.tensor([1])), tn.tensor([7.0]), 0)


def test_a_callee_takes_the_case_that_a_real_call_would():
    chain = tn.define(f"""
        private op mixed(x: Tensor, k: Tensor | Scalar) -> Tensor {{
          {POINTWISE}
          case k is Scalar {{ forward x * k }}
          forward x + k
        }}
        op by_case(x: Tensor, k: Tensor | Scalar) -> Tensor = mixed(x * 2, k) + 1""")
    assert chain(tn.ones(1), 3).item() == 7
    assert chain(tn.ones(1), tn.tensor(3.0)).item() == 6


def test_a_callee_computes_its_numbers_in_double_precision():
    chain = tn.define(f"""
        private op gap(x: Tensor, a: float, b: float) -> Tensor {{
          {POINTWISE}
          let k = a - b
          forward x * k
        }}
        op by_gap(x: Tensor, a: float, b: float) -> Tensor = gap(x * 2, a, b) / 2""")
    assert chain(tn.ones(1), 1 + 2**-40, 1).item() == 2**-40


@pytest.mark.parametrize(
    ("backward", "expected"), [("clamp(grad, -1, 1)", 1), ("grad + x", 7), ("grad * x * 2", 12)]
)
def test_a_callee_s_backward_sees_the_gradient_summed_over_broadcast_axes(backward, expected):
    chain = tn.define(f"""
        private op odd(x: Tensor) -> Tensor {{ {POINTWISE} forward x * 1  backward x: {backward} }}
        op by_backward(x: Tensor, y: Tensor) -> Tensor = odd(x) * y * 2""")
    x = tn.ones(1, requires_grad=True)
    assert tn.autograd.grad(chain(x, tn.ones(3)).sum(), x)[0].item() == expected


def test_more_operands_than_one_loop_takes():
    names = [f"x{i}" for i in range(30)]
    text = " + ".join(f"{i} * {name}" for i, name in enumerate(names))
    weigh = tn.define(f"op weigh({', '.join(f'{n}: Tensor' for n in names)}) -> Tensor = {text}")
    args = [tn.full([2], float(i), requires_grad=True) for i in range(30)]
    result = weigh(*args)
    assert result.tolist() == [sum(i * i for i in range(30))] * 2
    assert [each[0].item() for each in tn.autograd.grad(result.sum(), args)] == list(range(30))


LENGTH = 1 << 16
ONE_PASS = {
    "short form": ("= x * tanh(log1p(exp(x))) + y * y", 1),
    "lets": ("{ let e = exp(x) let f = e * y  forward f / (e + f) }", 1),
    "choice": ("= x > 0 && y < 1 ? gelu(x) * y : max(x, y) - 1", 1),
    "signs": ("= (x > 0.5 ? 1 : -1) * y + x", 1),
    "powers": ("= pow(x + 1, 2 * y) - pow(x * y, 3)", 1),
    "after a barrier": ("{ let h = flip(x, [0]) forward h * sigmoid(h) + y * 2 }", 2),
    "into a sum": ("= sum(square(x - y) * 2, 0)", 0),
    "into a mean": ("= sqrt(mean(x * y * y))", 0),
    "own operators": ("= helper(x * y, 2) * helper(y, 0.5)", 1),
    "own formulas": ("= scaled(x * y, 2) * scaled(soft(y), x.ndim)", 1),
    "reduction": (
        "{ kind reduction dtypes floating -> promote map exp(x - y) * x init 0 combine a + b }",
        0,
    ),
}


def peak_tensors(function):
    tn.reset_peak_memory_stats()
    before = tn.live_bytes()
    function()
    return (tn.memory_stats().peak_bytes - before) // (4 * LENGTH)


@pytest.mark.parametrize("case", ONE_PASS)
def test_a_chain_makes_no_full_size_temporary(case):
    body, tensors = ONE_PASS[case]
    tn.define("op helper(x: Tensor, k: Scalar) -> Tensor = x * sigmoid(k * x)")
    tn.define(f"op scaled(x: Tensor, k: Scalar) -> Tensor {{ {POINTWISE} forward x * k }}")
    soft = "forward log1p(exp(x)) backward x: x > 20 ? grad : sigmoid(x) * grad"
    tn.define(f"op soft(x: Tensor) -> Tensor {{ {POINTWISE} {soft} }}")
    chain = tn.define(f"op chain(x: Tensor, y: Tensor) -> Tensor {body}")
    x, y = tn.rand(LENGTH, requires_grad=True), tn.rand(LENGTH, requires_grad=True)
    assert peak_tensors(lambda: chain(x, y)) == tensors


@pytest.mark.parametrize("first", ["float32", "bfloat16"])
@pytest.mark.parametrize("second", ["float32", "bfloat16"])
def test_floats_of_several_widths_and_masks_are_fused_too(first, second):
    mix = tn.define("op mix(x: Tensor, y: Tensor, m: Tensor) -> Tensor = sin(x) * m + cos(y) * y")
    x, y = (tn.rand(2 * LENGTH, dtype=getattr(tn, name)) for name in (first, second))
    mask = x > 0.5
    assert peak_tensors(lambda: mix(x, y, mask)) == mix(x, y, mask).element_size() // 2


def pointwise_examples():
    for op in tn.schema()["ops"]:
        for entry in op["overloads"]:
            plain = len(entry["results"]) == 1 and not any(p["written"] for p in entry["params"])
            if entry["kind"] == "pointwise" and entry["name"] == op["name"] and plain:
                for number, example in enumerate(entry["examples"]):
                    yield pytest.param(entry, example["args"], id=f"{op['name']}-{number}")


def as_literal(value):
    if isinstance(value, dict):
        return value.get("float") or "{} + {}j".format(*value["complex"])
    return "none" if value is None else json.dumps(value)


def as_python(value):
    if isinstance(value, list):
        return [as_python(item) for item in value]
    if isinstance(value, dict):
        return float(value["float"]) if "float" in value else complex(*value["complex"])
    return value


def is_tensor(value):
    return isinstance(value, dict) and "tensor" in value


@pytest.mark.parametrize(("entry", "args"), list(pointwise_examples()))
def test_every_pointwise_operator_is_the_same_within_a_chain(entry, args):
    tensors = {
        name: tn.tensor(as_python(value["tensor"]), dtype=getattr(tn, value["dtype"]))
        for name, value in args.items()
        if is_tensor(value)
    }
    numbers = {name: as_python(value) for name, value in args.items() if name not in tensors}
    masks = {param["name"] for param in entry["params"] if param["type"] == "Mask"}
    call = ", ".join(
        f"{name}={as_literal(value)}"
        if name in numbers
        else f"{name}=t_{name}" + ("" if name in masks else " * one")
        for name, value in args.items()
    )
    params = "".join(f"t_{name}: Tensor, " for name in tensors)
    chain = tn.define(f"op linked({params}one: Tensor) -> Tensor = {entry['name']}({call}) * one")

    def stepwise(*inputs):
        *operands, one = inputs
        scaled = [
            x if name in masks else x * one for name, x in zip(tensors, operands, strict=True)
        ]
        return tn.call(entry["name"], **dict(zip(tensors, scaled, strict=True)), **numbers) * one

    for name in ["bool", "int8", "int32", "int64", "float32", "float64", "complex128"]:
        dtype = getattr(tn, name)
        inputs = [x if key in masks else x.to(dtype) for key, x in tensors.items()]
        inputs.append(tn.ones(1, dtype=dtype))
        tracked = [
            x.detach().requires_grad_()
            for x in inputs[:1]
            if x.dtype in (tn.float64, tn.complex128)
        ]
        inputs[: len(tracked)] = tracked
        actual, expected = outcome(chain, *inputs), outcome(stepwise, *inputs)
        if isinstance(actual, type) or isinstance(expected, type):
            assert actual == expected, name
            continue
        assert_close(actual, expected, 1e-6)
        if expected.requires_grad:
            seed = tn.ones_like(expected)
            grads = [outcome(tn.autograd.grad, y, tracked, seed) for y in (actual, expected)]
            if isinstance(grads[1], type):
                assert grads[0] == grads[1], name
            else:
                assert_close(grads[0][0], grads[1][0], 1e-12)
