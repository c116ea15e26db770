"""Running extremes, log sums and the recurrence behind the gradients of folds."""

import math

import pytest

import tenon as tn

from .harness import FLOATS, assert_matches_cpu, random

NAN, INF = math.nan, math.inf
LINES = [
    ((700, 3), 1),
    ((3, 77), 1),
    ((2, 50257), 1),
    ((4500, 33), 0),
    ((2, 1100, 3), 1),
    ((0, 3), 1),
]
PLAIN = ["contiguous"]


@pytest.mark.parametrize(("shape", "dim"), LINES)
def test_running_extremes_are_the_last_of_ties(shape, dim):
    x = random(*shape).mul(3).round()
    assert_matches_cpu(
        lambda x: (*x.cummax(dim), *x.cummin(dim)), x, layouts=PLAIN, gradients=False
    )


@pytest.mark.parametrize("dtype", [*FLOATS, tn.bool, tn.int8, tn.int64])
def test_running_extremes_of_each_dtype(dtype):
    x = random(3, 21, dtype=dtype)
    if dtype.is_floating_point:
        x[0, 5], x[0, 17], x[1, 3], x[1, 9] = NAN, NAN, INF, -INF
    assert_matches_cpu(lambda x: (*x.cummax(1), *x.cummin(1)), x, layouts=PLAIN, gradients=False)


@pytest.mark.parametrize(("shape", "dim"), LINES)
def test_log_sums(shape, dim):
    x = random(*shape) * 30
    assert_matches_cpu(lambda x: x.logcumsumexp(dim), x, layouts=PLAIN, gradients=False)


@pytest.mark.parametrize("dtype", FLOATS)
def test_log_sums_of_infinities_and_nan(dtype):
    x = tn.tensor([[-INF, -INF, 1, -INF, INF, INF, 2, NAN, 3, INF], [0, -20, 5, 5, NAN, *[1] * 5]])
    assert_matches_cpu(lambda x: x.logcumsumexp(1), x.to(dtype), layouts=PLAIN, gradients=False)


@pytest.mark.parametrize("name", ["cummax", "logcumsumexp", "cumprod"])
def test_gradients(name):
    x = random(3, 19, 2, low=-1.2, high=1.2)
    x[1, 4] = 0
    assert_matches_cpu(lambda x: getattr(x, name)(1), x)


@pytest.mark.parametrize(("shape", "dim"), [((2, 5000), 1), ((300, 33), 0)])
def test_gradient_of_long_products(shape, dim):
    x = 1 + random(*shape) / 4
    assert_matches_cpu(lambda x: x.cumprod(dim), x.clamp(-1, 1), layouts=PLAIN, terms=shape[dim])


def test_factors_whose_product_overflows_do_not_spoil_the_solution():
    x = tn.tensor([2.0**-120] + [4.0] * 100)
    assert_matches_cpu(lambda x: x.cumprod(0)[:3], x, layouts=PLAIN)


def test_second_gradient_of_products():
    def gradient(x):
        return tn.autograd.grad(x.cumprod(1).square().sum(), x, create_graph=True)

    assert_matches_cpu(gradient, random(2, 11, low=-1, high=1), layouts=PLAIN)


def test_gradients_of_folds_that_a_user_defines():
    tn.define("""
        op any_chance(input: Tensor, dim: Dim[]? = none, keepdim: bool = false) -> Tensor {
          kind      reduction
          dtypes    floating -> promote
          init      0
          combine   a + b - a * b
        }
        op running_chance(input: Tensor, dim: Dim) -> Tensor {
          kind      scan
          dtypes    floating -> promote
          init      0
          combine   a + b - a * b
        }
    """)

    def both(x):
        return tn.call("any_chance", x, [0, 2]), tn.call("running_chance", x, 1)

    assert_matches_cpu(both, random(3, 13, 4, low=0, high=0.2))
