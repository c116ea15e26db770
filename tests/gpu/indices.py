"""What the tests of indices share."""

import pytest

import tenon as tn

from .harness import DEVICE, assert_close, random


def positions(*shape, size, low=0, dtype=tn.int64):
    return random(*shape, dtype=dtype, low=low, high=size)


def assert_fails_like_cpu(function, *inputs):
    """Also, no input changes."""
    with pytest.raises((IndexError, ValueError, RuntimeError)) as expected:
        function(*[x.clone() for x in inputs])
    moved = [x.to(DEVICE) for x in inputs]
    with pytest.raises(expected.type) as actual:
        function(*moved)
    assert str(actual.value) == str(expected.value)
    for there, here in zip(moved, inputs, strict=True):
        assert_close(there, here)
