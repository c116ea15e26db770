"""x[...] with tensors and masks, and the operators that make indices."""

import pytest

import tenon as tn

from .harness import DEVICE, assert_close, assert_matches_cpu, random
from .indices import assert_fails_like_cpu, positions

ONE_LAYOUT = {"layouts": ["contiguous"]}
ALL = slice(None)
VECTOR, COLUMN = positions(7, low=-3, size=3), positions(2, 1, low=-3, size=3, dtype=tn.int32)
MASK = tn.tensor([[0, 1, 1, 0, 0], [0] * 5, [1] * 5, [0] * 5]).bool()
KEYS = {
    "lone": (ALL, VECTOR),
    "matrix": (VECTOR * COLUMN % 3,),
    "neighbours": (ALL, COLUMN, VECTOR),
    "apart": (VECTOR, ALL, COLUMN),
    "mask": (ALL, MASK),
    "mask and index": (VECTOR, MASK),
    "empty mask": (ALL, MASK & ~MASK),
    "empty index": (VECTOR[:0],),
    "true": (ALL, tn.tensor(True)),
}


def key_on(device, key):
    return tuple(k.to(device) if isinstance(k, tn.Tensor) else k for k in key)


@pytest.mark.parametrize("name", KEYS)
def test_reading_and_writing(name):
    def change(x, values):
        key = key_on(x.device, KEYS[name])
        written, filled = x.clone(), x.clone()
        written[key] = values
        filled[key] = 3
        return x[key], written, filled

    x = random(3, 4, 5)
    layouts = {} if name in ("apart", "mask") else ONE_LAYOUT
    assert_matches_cpu(change, x, random(*x[KEYS[name]].shape[1:], seed=1), **layouts)


def test_indices_may_be_on_the_cpu():
    def change(x):
        y = x.clone()
        y[[0, 2], :, VECTOR[:2]] = 5
        y.index_put_([VECTOR], x[0], accumulate=True)
        z = tn.index_put(x[0], [MASK], x[0, 0, 0])
        return x[:, [1, 1, -1]], x[:, MASK], tn.index(x, [VECTOR, tn.tensor(1)]), y, z

    assert_matches_cpu(change, random(3, 4, 5), **ONE_LAYOUT)


@pytest.mark.parametrize("bad", [3, -4, 2**32])
def test_a_bad_index_is_reported_and_writes_nothing(bad):
    inputs = random(5, 3), tn.tensor([1, -3, bad, 77])
    assert_fails_like_cpu(lambda x, i: x[:, i], *inputs)
    assert_fails_like_cpu(lambda x, i: x[:0, i], *inputs)
    assert_fails_like_cpu(lambda x, i: x[i % 5, i], *inputs)
    assert_fails_like_cpu(lambda x, i: x.index_put_([i % 5, i], x.new_ones(4)), *inputs)


def test_values_must_fit_what_a_mask_selects():
    assert_fails_like_cpu(lambda x, m: x.index_put_([m], x.new_ones(6)), random(4, 5), MASK)


def test_flat_positions_and_masks():
    def change(x, i, mask):
        put = x.put(i, x[0, :1].expand(7), accumulate=True)
        return x.take(i), put, x.masked_select(mask[0]), x.masked_scatter(mask, x * 2)

    assert_matches_cpu(change, random(4, 5), VECTOR, MASK, **ONE_LAYOUT)


@pytest.mark.parametrize("shape", [(), (0, 3), (33,), (5, 1, 67), (70001,)], ids=str)
def test_nonzero(shape):
    assert_matches_cpu(tn.nonzero, random(*shape, dtype=tn.bool))


def test_what_counts_as_zero():
    x = tn.tensor([0.0, -0.0, float("nan"), 1e-45, float("-inf")])
    assert_matches_cpu(
        lambda x, y: (x.nonzero(), y.nonzero()), x, tn.tensor([2**32, 0]), **ONE_LAYOUT
    )


@pytest.mark.parametrize("shape", [(3, 1, 7), (2**20, 2**20)], ids=str)
def test_unravel_index(shape):
    index = positions(2, 9, size=shape[0] * shape[-1])
    assert_matches_cpu(lambda i: tn.unravel_index(i, shape), index, **ONE_LAYOUT)
    assert_fails_like_cpu(lambda i: tn.unravel_index(i, shape), index + shape[0] * shape[-1])


@pytest.mark.parametrize("count", [0, 5, 1500])
def test_repeat_interleave(count):
    repeats = positions(count, size=4)

    def repeat(x, r):
        return x.repeat_interleave(r, 0), tn.repeat_interleave(r, output_size=int(repeats.sum()))

    assert_matches_cpu(repeat, random(count, 2), repeats, **ONE_LAYOUT)


def test_repeats_of_any_length_but_not_bad_ones():
    repeats = tn.tensor([0, 70001, 2], dtype=tn.int32)
    assert_close(tn.repeat_interleave(repeats.to(DEVICE)), tn.repeat_interleave(repeats))
    assert_fails_like_cpu(tn.repeat_interleave, tn.tensor([5, -1] + [3] * 40))
    assert_fails_like_cpu(tn.repeat_interleave, tn.tensor([2**62] * 4 + [1]))
    assert_fails_like_cpu(lambda r: tn.repeat_interleave(r, output_size=4), tn.tensor([1, 2]))
