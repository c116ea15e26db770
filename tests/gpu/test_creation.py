"""Sequences on a GPU are the CPU's to the bit, although that computes them in float64."""

import numpy as np
import pytest

import tenon as tn
from tenon.errors import DeviceError

from .harness import DEVICE, DTYPES, FLOATS, values_of


def made_on_both(make, *arguments, **options):
    got, wanted = (make(*arguments, **options, device=on) for on in (DEVICE, "cpu"))
    assert (got.device.type, got.dtype, got.shape) == (DEVICE, wanted.dtype, wanted.shape)
    return values_of(got), values_of(wanted)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_arange_of_floats(dtype):
    ranges = [(0, 0), (-1, 1, 0.1), (5, -7, -1 / 3), (2, 3, np.inf), (0, 1e-39, 1e-41)]
    for arguments in [*ranges, (2**24 - 99, 2**24 + 999), (-1e9, 1e9, 12345.678)]:
        np.testing.assert_array_equal(*made_on_both(tn.arange, *arguments, dtype=dtype))


def test_arange_of_integers():
    np.testing.assert_array_equal(*made_on_both(tn.arange, 2**62, -(2**62), -(2**55) - 1))
    np.testing.assert_array_equal(*made_on_both(tn.arange, 3, 250, 7, dtype=tn.uint8))


@pytest.mark.parametrize("dtype", [*FLOATS, tn.int16, tn.int64], ids=str)
def test_linspace(dtype):
    generator = np.random.default_rng(0)
    for steps in (0, 1, 2, 11, 301, 10_001):
        for start, end in [(-30, 30), (7, 7), (0, 1), generator.normal(0, 999, 2).tolist()]:
            made = made_on_both(tn.linspace, start, end, steps, dtype=dtype)
            np.testing.assert_array_equal(*made)


def test_linspace_between_extremes_and_tensors():
    np.testing.assert_array_equal(*made_on_both(tn.linspace, -3e38, 3e38, 99))
    np.testing.assert_array_equal(*made_on_both(tn.linspace, -(2**62), 2**62, 99, dtype=tn.int64))
    start = tn.tensor(1.0, device=DEVICE)
    assert tn.linspace(start, tn.tensor(2.0), 3, device=DEVICE).tolist() == [1, 1.5, 2]


@pytest.mark.parametrize("base", [10, 2, np.e, 0.3, 1.0000001, 1e300, -2, -1.1, 0, np.inf])
def test_logspace(base):
    for start, end, steps in [(-30, 30, 241), (-3.3, 50.7, 1001), (1e8, 2e8, 5), (2, 9, 1)]:
        np.testing.assert_allclose(
            *made_on_both(tn.logspace, start, end, steps, base), rtol=3e-7, atol=2e-45
        )


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: tn.linspace(0, np.inf, 3, device=DEVICE), "must be finite"),
        (lambda: tn.logspace(0, 3, 4, dtype=tn.int64, device=DEVICE), "dtype must be floating"),
    ],
)
def test_refusals_name_their_cause(make, words):
    with pytest.raises(DeviceError, match=words):
        make()


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_eye(dtype):
    for sizes in [(0, 3), (3, 0), (1, 1), (37, 5), (5, 37)]:
        np.testing.assert_array_equal(*made_on_both(tn.eye, *sizes, dtype=dtype))
