import itertools

import mpmath
import numpy as np
import pytest

import tenon as tn


def betainc(a, b, x):
    return tn.special.betainc(*(tn.tensor(value, dtype=tn.float64) for value in (a, b, x))).item()


@pytest.mark.parametrize(("a", "b"), [*itertools.product([1e-6, 0.3, 1, 7.5, 11.9, 400], repeat=2)])
def test_betainc_keeps_its_digits_in_the_lower_tail(a, b):
    for x in 1e-300, 1e-9, 0.01, 0.4, a / (a + b), 0.9, 1 - 1e-12:
        with mpmath.workdps(60):
            exact = float(mpmath.betainc(a, b, 0, x, regularized=True))
        # Past the mean it is one less the other tail, which cancels where b is tiny.
        assert betainc(a, b, x) == pytest.approx(exact, rel=1e-12, abs=1e-14 if x > 0.3 else 1e-300)


@pytest.mark.parametrize("shape", [1e3, 1e6, 1e9, 1e12])
def test_betainc_of_large_equal_shapes_is_symmetric(shape):
    assert betainc(shape, shape, 0.5) == pytest.approx(0.5, rel=1e-9)


def test_betainc_outside_its_domain():
    assert np.isnan([betainc(*at) for at in [(0, 1, 0.5), (1, -1, 0.5), (1, 1, 1.5)]]).all()
    assert [betainc(np.inf, 1, 0.5), betainc(1, np.inf, 0.5)] == [0, 1]


def test_each_coordinate_of_sobols_points_fills_every_interval_once():
    points = tn.sobol_points(256, 1111, skip=512).numpy()
    assert (np.sort(np.floor(points * 256), axis=0) == np.arange(256)[:, None]).all()


def test_sobols_points_depend_only_on_their_number():
    points = tn.sobol_points(50000, 7, dtype=tn.float64)
    assert tn.equal(points[33333:], tn.sobol_points(16667, 7, skip=33333, dtype=tn.float64))
    assert tn.sobol_points(4096, 3, skip=2**32 - 4096).max().item() < 1
