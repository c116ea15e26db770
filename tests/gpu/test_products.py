"""Matrix products on a GPU."""

import pytest

import tenon as tn

from .harness import FLOATS, INTEGERS, assert_close, assert_matches_cpu, placed, random

F = tn.nn.functional
CONTIGUOUS = ["contiguous"]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((19, 21), (21, 35)),
        ((21,), (21,)),
        ((21,), (2, 21, 5)),
        ((2, 19, 21), (21,)),
        ((3, 5, 7), (7, 18)),
        ((2, 1, 17, 9), (3, 9, 18)),
        ((2, 1, 2, 1, 3, 4), (2, 1, 2, 4, 3)),
        ((0, 3), (3, 4)),
        ((3, 0), (0, 4)),
        ((0, 2, 3), (3, 4)),
    ],
)
def test_batches_and_vectors_multiply(left, right):
    assert_matches_cpu(tn.matmul, random(*left), random(*right, seed=1), terms=35)


@pytest.mark.parametrize("dtype", FLOATS[1:] + INTEGERS)
def test_every_dtype_multiplies(dtype):
    def scaled(x, a, b):
        return tn.addmm(x, a, b, beta=3, alpha=2)

    inputs = [random(*shape, dtype=dtype) for shape in [(17, 19), (17, 40), (40, 19)]]
    assert_matches_cpu(scaled, *inputs, layouts=CONTIGUOUS, gradients=False, terms=40)


def test_int64_products_keep_all_their_bits():
    a, b = (random(n, n, dtype=tn.int64, low=-(2**62), high=2**62, seed=n) for n in (17, 17))
    assert_matches_cpu(lambda a, b: tn.addmm(a, a, b, beta=2**53 + 1), a, b, layouts=CONTIGUOUS)


def test_int8_products_are_exact_in_int32():
    a, b = (random(*s, dtype=tn.int8, low=-128, high=128) for s in [(2, 3, 700), (700, 5)])
    assert_matches_cpu(tn.int8_matmul, a, b, layouts=CONTIGUOUS)


@pytest.mark.parametrize("rows", [1, 3, 7])
@pytest.mark.parametrize("by_columns", [False, True])
def test_few_rows_meet_a_weight_in_either_order(rows, by_columns):
    def project(x, weight):
        return x @ (weight.t() if by_columns else weight)

    weight = random(301, 203) if by_columns else random(203, 301)
    inputs = random(rows, 203), weight
    assert_matches_cpu(project, *inputs, layouts=CONTIGUOUS, gradients=False, terms=203)


@pytest.mark.parametrize(("rows", "depth", "columns"), [(1, 1_000_003, 1), (17, 70_001, 16)])
def test_long_depths_are_split_and_summed_accurately(rows, depth, columns):
    a, b = random(rows, depth, low=0, high=1), random(depth, columns, low=0, high=1, seed=1)
    assert_close(placed(a) @ placed(b), (a.double() @ b.double()).float())


def test_a_large_result_has_whole_and_partial_tiles():
    a, b = random(1500, 11), random(11, 1430)
    assert_matches_cpu(tn.mm, a, b, layouts=CONTIGUOUS, gradients=False)


def test_addends_broadcast_and_are_scaled():
    def products(x, weight, bias, column):
        return (
            F.linear(x, weight, bias),
            F.linear(x, weight[0], bias[0]),
            tn.addmv(bias, weight, x[0, 0], beta=-2, alpha=0.25),
            tn.baddbmm(column, x, weight.t().expand(2, -1, -1), beta=0.5, alpha=-1.5),
        )

    inputs = random(2, 17, 9), random(18, 9), random(18), random(17, 1)
    assert_matches_cpu(products, *inputs, terms=34 * 18)


def test_a_term_whose_factor_is_zero_is_not_read():
    def products(bad, good):
        return tn.addmm(bad, good, good, beta=0), tn.addmm(good, bad, bad, beta=2, alpha=0)

    assert_matches_cpu(products, tn.full([17, 17], float("nan")), random(17, 17), gradients=False)


def test_nan_and_infinity_reach_only_their_own_row_and_column():
    a, b = random(19, 21), random(21, 35)
    a[18, 20], b[20, 34] = float("inf"), float("nan")
    assert_matches_cpu(tn.mm, a, b, gradients=False)


def test_a_product_is_added_in_place():
    def update(x, a, b):
        return x.addmm_(a, b, beta=0.5, alpha=2)

    inputs = random(17, 19), random(17, 300), random(300, 19)
    assert_matches_cpu(update, *inputs, gradients=False, terms=300)
