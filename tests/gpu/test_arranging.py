"""Joining, padding and cutting to triangles."""

import pytest

import tenon as tn
import tenon.nn.functional as F

from .harness import DEVICE, FLOATS, assert_close, assert_matches_cpu, random

ONE_LAYOUT = {"layouts": ["contiguous"]}


@pytest.mark.parametrize("dim", [0, 1, -1])
def test_cat_and_stack(dim):
    def join(a, b):
        return tn.cat([a, b.narrow(dim, 1, 2), a.new_zeros(0), b], dim), tn.stack([a, b, a], dim)

    assert_matches_cpu(join, random(3, 5, 67), random(3, 5, 67, seed=1))


def test_cat_promotes_and_keeps_channels_last():
    def join(a, b):
        joined = tn.cat([x.contiguous(memory_format=tn.channels_last) for x in (a, b)], 1)
        assert joined.is_contiguous(memory_format=tn.channels_last)
        return joined

    a, b = random(2, 3, 3, 5, dtype=tn.float16), random(2, 2, 3, 5, dtype=tn.int8)
    assert_matches_cpu(join, a, b, **ONE_LAYOUT)


def test_stack_takes_tensors_without_axes_from_either_device():
    assert tn.stack([tn.tensor(1.0, device=DEVICE), tn.tensor(2.0)]).tolist() == [1.0, 2.0]


@pytest.mark.parametrize("diagonal", [0, 2, -1, 2**62, -(2**62)])
def test_triangles(diagonal):
    def cut(x):
        return x.tril(diagonal), x.triu(diagonal), x.clone().tril_(diagonal)

    x = random(2, 5, 37)
    x[0, 0], x[1, 4] = float("nan"), float("inf")
    assert_matches_cpu(cut, x)
    assert_matches_cpu(cut, random(2, 0, 3))


@pytest.mark.parametrize("dtype", [tn.bool, tn.int64, tn.bfloat16], ids=str)
def test_other_widths(dtype):
    def arrange(x):
        return x.triu(1), x.clone().triu_(), F.pad(x, (1, 2), value=1)

    assert_matches_cpu(arrange, random(5, 7, dtype=dtype), gradients=False, **ONE_LAYOUT)


@pytest.mark.parametrize("mode", ["constant", "reflect", "replicate", "circular"])
@pytest.mark.parametrize(
    ("shape", "pad"),
    [
        ((2, 3, 37), (4, 3)),
        ((2, 3, 5, 6), (2, -1, 0, 3)),
        ((1, 2, 3, 4, 5), (4, 4, 1, 0, 2, 2)),
        ((0, 2, 3), (1, 1)),
    ],
    ids=str,
)
def test_padding(mode, shape, pad):
    value = -2.5 if mode == "constant" else None
    assert_matches_cpu(lambda x: F.pad(x, pad, mode, value), random(*shape))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_padding_with_channels_last(dtype):
    def pad(x):
        return F.pad(x.contiguous(memory_format=tn.channels_last), (2, 1, 1, 2), "reflect")

    assert_matches_cpu(pad, random(2, 3, 4, 5, dtype=dtype), **ONE_LAYOUT)


def test_borders_on_many_axes_and_round_nothing():
    def pad(x):
        return F.pad(x, (1, 0, 0, 0, -1, 2, 1, 1, 0, 1)), x.roll((1, 2, -1), (0, 2, 4)), x.roll(0)

    assert_matches_cpu(pad, random(2, 3, 4, 2, 3), **ONE_LAYOUT)
    assert_close(F.pad(tn.zeros(2, 0, device=DEVICE), (1, 1), value=3), tn.full((2, 2), 3.0))


def test_borders_too_long_for_one_thread():
    """The reference is in float64, since the CPU adds these terms one after another."""

    def slope(x):
        padded = F.pad(x.requires_grad_(), (70001, 3, 0, 1), "replicate")
        return tn.autograd.grad(padded, x, random(*padded.shape, low=0, high=1).to(x))[0]

    assert_close(slope(random(1, 2, 3).to(DEVICE)), slope(random(1, 2, 3).double()).float())


@pytest.mark.parametrize("listing", [tn.tril_indices, tn.triu_indices])
def test_positions_of_triangles(listing):
    for rows, columns in [(0, 3), (1, 1), (5, 37), (37, 5)]:
        for offset in [0, 3, -2, 36, -36, 2**62, -(2**62)]:
            expected = listing(rows, columns, offset)
            assert_close(listing(rows, columns, offset, device=DEVICE), expected)
    far = (2**40, 3, 2 - 2**40) if listing is tn.tril_indices else (3, 2**40, 2**40 - 2)
    assert_close(listing(*far, device=DEVICE), listing(*far))
    assert_close(listing(3, 4, dtype=tn.int32, device=DEVICE), listing(3, 4, dtype=tn.int32))
