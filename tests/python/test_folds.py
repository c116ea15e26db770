"""Defined reductions and scans, and the gradients that are derived for them."""

import numpy as np
import pytest

import tenon as tn

# The clauses, and the same in NumPy.
REDUCTIONS = {
    "sum": ("init 0 combine a + b", np.sum),
    "product": ("init 1 combine a * b", np.prod),
    "largest": ("init -inf combine max(a, b)", np.max),
    "smallest": ("init highest(x) combine a < b ? a : b", np.min),
    "log of sum": ("init -inf combine logaddexp(a, b)", lambda x, **k: np.log(np.exp(x).sum(**k))),
    "length": ("init 0 combine hypot(a, b)", lambda x, **k: np.sqrt((x * x).sum(**k))),
    "root mean square": (
        "map x * x init 0 combine a + b finish sqrt(total / count)",
        lambda x, **k: np.sqrt((x * x).mean(**k)),
    ),
    "squared sum": (
        "map sin(x) init 0 combine b + a finish total * total / count",
        lambda x, **k: np.sin(x).sum(**k) * np.sin(x).mean(**k),
    ),
    "any event": (
        "map sigmoid(x) init 0 combine a + b - a * b finish total * 2",
        lambda x, **k: 2 * (1 - (1 / (1 + np.exp(x))).prod(**k)),
    ),
}
SCANS = {
    "sum": ("init 0 combine a + b", np.cumsum),
    "product": ("init 1 combine a * b", np.cumprod),
    "largest": ("init -inf combine maximum(a, b)", np.maximum.accumulate),
    "log of sum": ("init -inf combine logaddexp(a, b)", np.logaddexp.accumulate),
    "squares": ("map x * x init 0 combine a + b", lambda x, axis: np.cumsum(x * x, axis)),
}


def reduction(clauses, params="", dtypes="floating -> promote"):
    return tn.define(f"""
        op fold(x: Tensor, {params} dim: Dim[]? = none, keepdim: bool = false) -> Tensor {{
          kind reduction dtypes {dtypes} {clauses}
        }}""")


def scan(clauses, dtypes="floating -> promote"):
    return tn.define(
        f"op running(x: Tensor, dim: Dim) -> Tensor {{ kind scan dtypes {dtypes} {clauses} }}"
    )


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def differences(function, arrays, which, step=1e-6):
    """The gradient of a real number, as PyTorch defines it for complex arguments."""
    array = arrays[which]
    gradient = np.zeros_like(array)
    for index in np.ndindex(array.shape):
        for unit in (1, 1j) if np.iscomplexobj(array) else (1,):
            ends = []
            for sign in (1, -1):
                moved = array.copy()
                moved[index] += sign * step * unit
                ends.append(function(*arrays[:which], moved, *arrays[which + 1 :]))
            gradient[index] += unit * (ends[0] - ends[1]) / (2 * step)
    return gradient


def weighed(tensor):
    weights = tn.arange(1, tensor.numel() + 1, dtype=tn.float64).reshape(tensor.shape).sin()
    return (tensor * weights).sum().real


def assert_gradients(function, *arrays, orders=2):
    def loss(order, *arrays):
        inputs = [tn.tensor(array).requires_grad_() for array in arrays]
        total = weighed(function(*inputs))
        for _ in range(order):
            total = sum(weighed(g * g) for g in tn.autograd.grad(total, inputs, create_graph=True))
            total = total + weighed(inputs[0])  # so that it is tracked even if they are constant
        return total, inputs

    for order in range(orders):
        total, inputs = loss(order, *arrays)
        for which, actual in enumerate(tn.autograd.grad(total, inputs, materialize_grads=True)):
            expected = differences(lambda *a, o=order: loss(o, *a)[0].item(), arrays, which)
            np.testing.assert_allclose(actual.numpy(), expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize(
    ("shape", "dim"),
    [((40000,), None), ((300, 70), (0,)), ((70, 300), (1,)), ((3, 9, 5), (0, 2)), ((), None)],
)
def test_a_reduction_has_numpy_s_values(name, shape, dim):
    clauses, expected = REDUCTIONS[name]
    x = np.asarray(1 + normal(*shape) / 50)
    for keepdim in (False, True):
        actual = reduction(clauses)(tn.tensor(x), dim, keepdim)
        assert actual.shape == np.shape(expected(x, axis=dim, keepdims=keepdim))
        np.testing.assert_allclose(actual.numpy(), expected(x, axis=dim, keepdims=keepdim), 1e-10)


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize(
    ("shape", "dim", "keepdim"),
    [((2, 3), None, False), ((3, 2, 2), (0, 2), False), ((2, 3), 0, True), ((), None, False)],
)
def test_a_reduction_s_gradients_are_derived(name, shape, dim, keepdim):
    fold = reduction(REDUCTIONS[name][0])
    assert_gradients(lambda x: fold(x, dim, keepdim), np.asarray(normal(*shape)))


@pytest.mark.parametrize("name", SCANS)
@pytest.mark.parametrize("dim", [0, -1])
def test_a_scan_has_numpy_s_values_and_derived_gradients(name, dim):
    clauses, expected = SCANS[name]
    running = scan(clauses)
    x = 1 + normal(300, 40) / 50
    np.testing.assert_allclose(running(tn.tensor(x), dim).numpy(), expected(x, axis=dim), 1e-10)
    assert_gradients(lambda x: running(x, dim), normal(3, 2, 3))


def test_a_product_s_gradient_is_right_at_zeros():
    product = reduction("init 1 combine a * b")
    x = tn.tensor([[2.0, 0.0, 3.0], [0.0, 5.0, 0.0]], requires_grad=True)
    product(x, 1).sum().backward()
    assert x.grad.tolist() == [[0, 6, 0], [0, 0, 0]]


def test_ties_share_one_gradient_between_them():
    x = tn.ones(5, requires_grad=True)
    reduction("init -inf combine maximum(a, b)")(x).backward()
    assert x.grad.sum().item() == 1


def test_operands_broadcast_and_numbers_count():
    distance = reduction(
        "map pow(abs(x - y), p) init 0 combine a + b finish pow(total, 1 / p)",
        params="y: Tensor | Scalar, p: float,",
    )
    x, y = normal(2, 1, 3), normal(2, 3, seed=1)
    expected = np.linalg.norm(x - y, 3, axis=-1)
    np.testing.assert_allclose(distance(tn.tensor(x), tn.tensor(y), 3, -1).numpy(), expected)
    assert_gradients(lambda x, y: distance(x, y, 3, -1), x, y)
    assert_gradients(lambda x: distance(x, 0.25, 1.5), x)


def test_a_mask_selects_the_terms():
    product = reduction("map keep ? x : 1 init 1 combine a * b", params="keep: Mask,")
    keep = tn.tensor([True, False, True])
    assert_gradients(lambda x: product(x, keep, 1), normal(2, 3))


def test_complex_folds_have_gradients():
    z = normal(2, 3) + 1j * normal(2, 3, seed=1)
    product = reduction("init 1 combine a * b", dtypes="inexact -> promote")
    assert_gradients(lambda x: product(x, 1), z)
    length = reduction(
        "map square(abs(x)) init 0 combine a + b finish sqrt(total)", dtypes="inexact -> real"
    )
    assert_gradients(lambda x: length(x, 0), z)


@pytest.mark.parametrize("name", ["product", "root mean square"])
@pytest.mark.parametrize("shape", [(2, 0), (0, 2)])
def test_empty_tensors_have_empty_gradients(name, shape):
    x = tn.ones(shape, requires_grad=True)
    reduction(REDUCTIONS[name][0])(x, 1).sum().backward()
    assert x.grad.shape == shape


def test_a_total_too_large_for_float16_does_not_spoil_the_gradient():
    fold = reduction("map x * x init 0 combine a + b finish 1 + sqrt(total)")
    x = tn.full([16], 300.0, dtype=tn.float16, requires_grad=True)
    fold(x).backward()
    assert x.grad.tolist() == [0.25] * 16


def test_a_gradient_sees_the_dtype_that_the_argument_had():
    fold = reduction("let e = epsilon(x) map x + e init 0 combine a + b finish total * total")
    x = tn.zeros(1, dtype=tn.float16, requires_grad=True)
    fold(x).backward()
    assert x.grad.item() == 2 * 2**-10


@pytest.mark.parametrize("backward", ["", "backward none"])
def test_a_finish_cannot_read_a_tensor(backward):
    with pytest.raises(tn.errors.DefinitionError, match="finish can use only 'total'"):
        reduction(f"init 0 combine a + b finish total * x {backward}")


def test_integers_fold_exactly():
    common = reduction("init 0 combine gcd(a, b)", dtypes="integer -> promote")
    assert common(tn.tensor([3 * 2**60, 9 * 2**58])).item() == 3 * 2**58
    parity = scan("init 0 combine bitwise_xor(a, b)", dtypes="integer -> promote")
    assert parity(tn.tensor([1, 3, 7]), 0).tolist() == [1, 2, 5]


def test_a_written_backward_is_used():
    fold = reduction("init 0 combine a + b backward x: 3 * x + sum(grad) * 0")
    x = tn.tensor([1.0, 2.0], requires_grad=True)
    fold(x).backward()
    assert x.grad.tolist() == [3, 6]


@pytest.mark.parametrize(
    ("clauses", "message"),
    [
        ("init 0 combine a + b * b", "must be associative.*belongs in 'map'"),
        ("init 0 combine (a + b) / 2", "must be associative"),
        ("init 0 combine a != 0 ? a : b", "must be commutative"),
        ("init 0 combine a * b", "init must be the identity"),
    ],
)
def test_a_combine_that_would_give_chance_results_is_refused(clauses, message):
    with pytest.raises(tn.errors.DefinitionError, match=message):
        reduction(clauses)


def test_an_init_from_an_argument_is_refused_where_it_would_count_many_times():
    x = tn.ones(100_000)
    total = reduction("init start combine a + b", params="start: float,")
    assert total(x, 0).item() == 100_000
    with pytest.raises(tn.errors.InvalidValueError, match="belongs in 'finish'"):
        total(x, 10)
    assert reduction("init floor combine max(a, b)", params="floor: float,")(x, 10).item() == 10
