"""What the samples of every dialect are made from."""

from dataclasses import dataclass, field

import numpy as np


@dataclass
class Sample:
    args: tuple
    kwargs: dict = field(default_factory=dict)
    smooth: bool = True  # whether to compare gradients


def words(text):
    return text.split()


def call(*args, **kwargs):
    return Sample(args, kwargs)


def values_only(*args, **kwargs):
    return Sample(args, kwargs, smooth=False)


class Maker:
    """Arrays of one dtype."""

    def __init__(self, dtype):
        self.dtype = np.dtype(dtype)
        self.is_real_float = self.dtype.kind not in "biuc"
        self.random = np.random.default_rng(0)

    def __call__(self, shape, low=-3, high=3):
        if self.dtype.kind == "b":
            return np.asarray(self.random.random(shape) < 0.6)
        if self.dtype.kind in "iu":
            low = max(np.ceil(low), 0) if self.dtype.kind == "u" else np.ceil(low)
            return self.of(self.random.integers(low, max(high, low) + 1, shape))
        values = self.random.uniform(low, high, shape)
        if self.dtype.kind == "c":
            values = values + 1j * self.random.uniform(-1, 1, shape)
        return self.of(values)

    def of(self, values):
        return np.asarray(values).astype(self.dtype)

    def distinct(self, shape):
        return self.of(self.random.permutation(np.prod(shape, dtype=int)).reshape(shape))

    def ids(self, shape, low, high, dtype=np.int32):
        return self.random.integers(low, high, shape).astype(dtype)
