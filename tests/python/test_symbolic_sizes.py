"""Sizes that are expressions in symbols, against real sizes."""

import sys

import pytest

import tenon as tn
from tenon.errors import ShapeError

F = tn.nn.functional
h, w = map(tn.symbol, "hw")


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[::2].diff(n=4, dim=0),
        lambda x: x[:, x.shape[0] :].diff(n=3),
        lambda x: F.pad(x, (0, -x.shape[1] % 5)).tensor_split([-2, 5], 1)[0],
        lambda x: F.pad(x, (0, -x.shape[1] % 4)).tensor_split([0, -4], 1)[2],
        lambda x: tn.ones(3)[x.shape[0] // 2 :].tensor_split([1, -5])[2],
    ],
)
def test_sizes_that_are_clamped_stay_right(function):
    spec = tn.infer(function, "f32[h,w]")
    for rows in range(1, 14):
        for columns in range(1, 14):
            real = function(tn.ones(rows, columns))
            assert spec.substitute(h=rows, w=columns).shape == real.shape


def test_a_quotient_cancels_the_symbols_that_it_can():
    assert tn.infer("reshape", "f32[h,w]", (h, -1, 8)).shape == (h, w // 8, 8)
    assert str((h * w + h) // (2 * h)) == "div(w+1,2)"
    assert ((h * w + 1) // (2 * h)).substitute(h=1, w=3) == 2


def test_symbols_are_substituted_all_at_once():
    assert tn.Spec("f32[(h),2*w]").substitute(h=w, w=h) == "f32[(w),2*h]"
    assert (h + 10 * w).substitute(h=w, w=3) == w + 30


@pytest.mark.parametrize("size", [h, -sys.maxsize])
@pytest.mark.parametrize(
    "function",
    [
        lambda x, size: x.expand(size, 4),
        lambda x, size: x.sum_to_size(size, 4),
        lambda x, size: x.expand(2, 3, 4)[size],
        lambda x, size: x.roll(size),
    ],
)
def test_a_call_with_data_takes_no_symbol_for_a_size_that_fits(function, size):
    with pytest.raises(ShapeError, match="overflows, or is symbolic outside the meta device"):
        function(tn.ones(3, 4), size)
