"""Seeded inputs that seek out where a function is hard to compute."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any


class Source:
    """Draws `count` numbers at a time, for a function that is computed in `dtype`."""

    def __init__(self, seed: Sequence[int], count: int, dtype: str) -> None:
        self.random = np.random.default_rng(seed)
        self.count = count
        self.limits = np.finfo(dtype)

    def even(self, low: float, high: float) -> Array:
        return low + (high - low) * self.random.random(self.count)

    def signs(self) -> Array:
        return self.random.choice([-1.0, 1.0], self.count)

    def binades(self, low: float = 0, high: float = math.inf) -> Array:
        """Positive, with every exponent from that of `low` to that of `high` as likely."""
        ends = max(low, float(self.limits.smallest_subnormal)), min(high, float(self.limits.max))
        least, most = (math.frexp(end)[1] for end in ends)
        return np.ldexp(self.even(0.5, 1), self.random.integers(least, most + 1, self.count))

    def around(self, points: Sequence[float]) -> Array:
        """At every distance from the points, down to none."""
        centres = self.random.choice(points, self.count)
        nearness = self.signs() * self.binades(float(self.limits.eps) / 4, 0.2)
        return centres + nearness * np.where(centres == 0, 1, centres)

    def mixed(self, *choices: Array) -> Array:
        return np.choose(self.random.integers(0, len(choices), self.count), choices)


Sampler = Callable[[Source], list[Array]]


@dataclass(frozen=True)
class Line:
    """One argument from `low` to `high`: a quarter from every binade, a quarter around the `hard`
    points, and half evenly from the `busy` stretch and from an eighth of it."""

    low: float = -math.inf
    high: float = math.inf
    busy: tuple[float, float] = (-8, 8)
    hard: Sequence[float] = (0,)

    def __call__(self, source: Source) -> list[Array]:
        sizes = source.binades(high=max(-self.low, self.high))
        signs = 1 if self.low >= 0 else -1 if self.high <= 0 else source.signs()
        middle = source.even(*self.busy)
        x = source.mixed(sizes * signs, source.around(self.hard), middle, middle / 8)
        return [np.where((x >= self.low) & (x <= self.high), x, middle)]

    def __str__(self) -> str:
        if self.low == -math.inf:
            return "all" if self.high == math.inf else f"x ≤ {self.high:g}"
        return f"x ≥ {self.low:g}" if self.high == math.inf else f"{self.low:g} ≤ x ≤ {self.high:g}"


@dataclass(frozen=True)
class Plane:
    """Two arguments."""

    words: str
    draw: Sampler

    def __call__(self, source: Source) -> list[Array]:
        return self.draw(source)

    def __str__(self) -> str:
        return self.words


def both_signs(*points: float) -> list[float]:
    return [*points, *(-point for point in points)]


def anything(source: Source) -> Array:
    return Line()(source)[0]


def any_two(source: Source) -> list[Array]:
    x = anything(source)
    return [x, source.mixed(anything(source), x * source.even(-2, 2))]


def powers(source: Source) -> list[Array]:
    """Bases of all sizes, with exponents for which most powers are in range."""
    base = source.mixed(source.binades(), source.around([1]), source.even(0, 8))
    reach = source.even(-1.1, 1.1) * source.limits.maxexp
    exponent = reach / np.maximum(np.abs(np.frexp(base)[1] - 1), np.abs(base - 1).clip(1e-9, 1))
    return [base, source.mixed(exponent, source.even(-4, 4))]


def factor_and(line: Line) -> Sampler:
    return lambda source: [source.even(-8, 8), *line(source)]


def sums_near_one(base: float) -> Sampler:
    """Exponents of which some have powers that add up to about 1."""

    def draw(source: Source) -> list[Array]:
        x, y = any_two(source)
        share = source.even(0.01, 0.99)
        cancels = source.random.random(source.count) < 0.25
        logs = (np.log(part) / math.log(base) for part in (share, 1 - share))
        return [np.where(cancels, log, other) for log, other in zip(logs, (x, y), strict=True)]

    return draw


def zeta_arguments(source: Source) -> list[Array]:
    s = source.mixed(1 + source.binades(1e-6, 4), source.even(1.01, 50))
    return [s, source.mixed(source.binades(1e-3, 1e6), source.even(0.01, 30))]


def gamma_arguments(source: Source) -> list[Array]:
    """Near the diagonal, far into both tails, and on the borders between the methods."""
    a = source.mixed(
        source.binades(1e-30, 1),
        source.even(0, 2),
        source.even(0, 14),
        source.around([2**-8, 1, 12, 40]),
        source.binades(8, 2**19),
    )
    x = source.mixed(
        a * source.around([1, 0.3898, 2.052]),
        np.abs(a + np.sqrt(a) * source.even(-38, 38)),
        np.abs(a + np.sqrt(a) * source.even(-3, 3)),
        source.around([1, 4]),
        source.even(0, 30),
        source.binades(1e-30, 1000),
    )
    return [a, x]
