"""The planners of pointwise, reduction and scan kernels, at sizes that take each of their ways."""

import pytest

import tenon as tn

from .harness import DEVICE, DTYPES, INTEGERS, assert_close, assert_matches_cpu, random


@pytest.mark.parametrize(
    ("left", "right"),
    [((), ()), ((1031,), (1031,)), ((3, 1, 5), (4, 1)), ((0, 3), (3,)), ((2, 3, 257), ())],
    ids=str,
)
def test_operands_broadcast(left, right):
    assert_matches_cpu(lambda a, b: tn.add(a * b, b, alpha=0.5), random(*left), random(*right))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_dtypes_promote(dtype):
    a, b = random(67, dtype=dtype), random(67, dtype=tn.int8)
    assert_matches_cpu(lambda a, b: (a + a, a * b, a > b, a * 2.5), a, b, layouts=["contiguous"])


def test_a_cpu_tensor_without_axes_is_a_number():
    x, scale = random(5).to(DEVICE).requires_grad_(), tn.tensor(3.0, requires_grad=True)
    (x * scale).sum().backward()
    assert x.grad.tolist() == [3.0] * 5
    assert_close(scale.grad, random(5).sum())


def test_in_place_and_out_forms_write_where_they_are_told():
    def change(x, y):
        x.t().mul_(y)
        tn.gt(x[0], 0, out=x[1])
        return x.add_(x[2])

    assert_matches_cpu(change, random(4, 5), random(4), gradients=False)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_division_by_zero_is_reported_and_writes_nothing(dtype):
    x = tn.tensor([6, 7], dtype=dtype, device=DEVICE)
    with pytest.raises(ZeroDivisionError, match="floor_divide_: integer division by zero"):
        x.floor_divide_(tn.tensor([2, 0], dtype=dtype, device=DEVICE))
    assert x.tolist() == [6, 7]
    assert (x // 2).tolist() == [3, 3]


SHAPES_AND_DIMS = [
    ((), None),
    ((70001,), None),
    ((3, 0), 1),
    ((0, 3), 1),
    ((301, 3), 1),
    ((3, 17001), 1),
    ((2049, 70), 0),
    ((9001, 2), 0),
    ((5, 33, 7), 1),
    ((5, 33, 7), (0, 2)),
]


@pytest.mark.parametrize(("shape", "dim"), SHAPES_AND_DIMS, ids=str)
def test_reductions(shape, dim):
    x = random(*shape, low=0.5, high=1.5)
    assert_matches_cpu(lambda x: (x.sum(dim), x.mean(dim, keepdim=True)), x)
    assert_matches_cpu(lambda x: (x.sum(dim), (x > 8).any(dim)), random(*shape, dtype=tn.int16))


def test_a_long_sum_does_not_drift():
    total = tn.full([3_000_000], 0.1, device=DEVICE).sum().item()
    assert total == pytest.approx(3_000_000 * tn.tensor(0.1).item(), rel=1e-6)


@pytest.mark.parametrize(
    ("shape", "dim"),
    [((), 0), ((0,), 0), ((32,), 0), ((33,), 0), ((40001,), 0), ((3, 1100, 5), 1), ((67, 9), 0)],
    ids=str,
)
def test_scans(shape, dim):
    assert_matches_cpu(lambda x: x.cumsum(dim), random(*shape, dtype=tn.int32))
    assert_matches_cpu(lambda x: x.cumsum(dim), random(*shape, low=0, high=1), gradients=False)


def test_a_scan_keeps_its_order():
    latest = tn.define(
        """op latest_nonzero(input: Tensor, dim: Dim) -> Tensor {
             kind scan; dtypes integer -> same; init 0; combine b != 0 ? b : a
           }"""
    )
    x = random(5000, dtype=tn.int64) * (random(5000) > 2)
    assert_matches_cpu(lambda x: latest(x, 0), x)


def test_a_users_formula_runs_with_two_orders_of_gradient():
    blend = tn.define(
        "op gpu_blend(a: Tensor, b: Tensor, w: float = 2) -> Tensor = a > 0 ? a * b * b : w * a"
    )

    def with_slope(a, b):
        y = blend(a, b, w=3)
        return y, *tn.autograd.grad(y.sum(), [a, b], create_graph=True)

    assert_matches_cpu(with_slope, random(3, 9), random(9))


def test_a_widened_integer_keeps_its_sign_in_comparisons_with_constants():
    narrow, wide = tn.tensor([-7, 3, -1], dtype=tn.int32), tn.tensor([2, 5, -9])
    assert_matches_cpu(lambda a, b: (b // a, b % a, b << a, b[a[2:]]), narrow, wide)
