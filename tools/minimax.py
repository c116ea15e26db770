"""Polynomials and ratios that minimise the largest weighted error on a grid, by Remez's exchange.

Coefficients are listed from the constant term up.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeVar

import mpmath as mp  # type: ignore[import-not-found, import-untyped, unused-ignore]

Real = Any  # mpmath has no type annotations
Function = Callable[[Real], Real]
T = TypeVar("T")

GRID_POINTS = 400


@dataclass(frozen=True)
class Format:
    """A floating type of C."""

    element: str
    bits: int

    def pick(self, for_float: T, for_double: T) -> T:
        return for_float if self.element == "float" else for_double


FLOAT = Format("float", 24)
DOUBLE = Format("double", 53)


def grid(low: Real, high: Real) -> list[Real]:
    """Chebyshev's nodes, which leave out the ends and the middle."""
    angles = (mp.mpf(2 * k + 1) / (2 * GRID_POINTS) for k in range(GRID_POINTS))
    return [low + (high - low) * (1 - mp.cospi(angle)) / 2 for angle in angles]


def minimax(rows: Sequence[Sequence[Real]], targets: Sequence[Real]) -> list[Real]:
    """The vector c that minimises the largest of |row . c - target|."""
    count = len(rows[0])
    reference = [(2 * k + 1) * len(rows) // (2 * count + 2) for k in range(count + 1)]
    for _ in range(40):
        system = mp.matrix([[*rows[at], (-1) ** k] for k, at in enumerate(reference)])
        *solution, level = mp.lu_solve(system, [targets[at] for at in reference])
        errors = [
            mp.fdot(row, solution) - target for row, target in zip(rows, targets, strict=True)
        ]
        sizes = [abs(error) for error in errors]
        if max(sizes) <= 1.01 * abs(level):
            return list(solution)
        runs = groupby(range(len(rows)), key=[error > 0 for error in errors].__getitem__)
        reference = [max(run, key=sizes.__getitem__) for _, run in runs]
        while len(reference) > count + 1:
            reference.pop(0 if sizes[reference[0]] < sizes[reference[-1]] else -1)
    raise ArithmeticError("the exchange did not converge")


def least_squares(rows: list[list[Real]], targets: list[Real]) -> list[Real]:
    columns = list(zip(*rows, strict=True))
    gram = [[mp.fdot(one, other) for other in columns] for one in columns]
    return list(mp.lu_solve(mp.matrix(gram), [mp.fdot(column, targets) for column in columns]))


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def fit_rounded(rows: list[list[Real]], targets: list[Real], bits: int) -> list[Real]:
    """Like minimax, but rounded. Later coefficients make up for each rounding, by least squares."""
    coefficients = minimax(rows, targets)
    gram = mp.matrix(rows).T * mp.matrix(rows)
    for k in range(len(coefficients) - 1):
        lost = coefficients[k] - rounded(coefficients[k], bits)
        for later, share in enumerate(mp.lu_solve(gram[k + 1 :, k + 1 :], gram[k + 1 :, k]), k + 1):
            coefficients[later] += lost * share
    return [rounded(c, bits) for c in coefficients]


def polynomial(
    form: Format, f: Function, weight: Function, span: tuple[float, float], terms: int
) -> list[Real]:
    """Minimises weight * |f - P|, where the weight turns that into the caller's relative error."""
    points = [(x, abs(weight(x))) for x in grid(*span)]
    rows = [[w * x**k for k in range(terms)] for x, w in points]
    targets = [w * f(x) for x, w in points]
    coefficients = fit_rounded(rows, targets, form.bits)
    error = max(abs(mp.fdot(row, coefficients) - t) for row, t in zip(rows, targets, strict=True))
    print(f"{form.element} polynomial of {terms} terms on {span}: error {mp.nstr(error, 2)}")
    return coefficients


def relative_polynomial(f: Function, span: tuple[float, float], terms: int) -> list[Real]:
    return polynomial(DOUBLE, f, lambda x: 1 / f(x), span, terms)


def ratio(
    form: Format, points: list[tuple[Real, Real, Real]], at_zero: Real, degrees: tuple[int, int]
) -> tuple[list[Real], list[Real]]:
    """P / Q with Q(0) = 1, which minimises weight * |f - P / Q| over points (x, f, weight).

    P - f Q is linear, and is divided by the last Q. Least squares come first, since the exchange
    needs a Q that is nearly right.
    """
    top, bottom = [rounded(at_zero, form.bits)], [mp.mpf(1)]
    above, below = range(1, degrees[0] + 1), range(1, degrees[1] + 1)
    for step in range(7):
        rows, targets = [], []
        for x, f, weight in points:
            w = abs(weight / mp.polyval(bottom[::-1], x))
            rows.append([w * x**k for k in above] + [-w * f * x**k for k in below])
            targets.append(w * (f - top[0]))
        solution = (
            least_squares(rows, targets) if step < 6 else fit_rounded(rows, targets, form.bits)
        )
        top, bottom = top[:1] + solution[: len(above)], bottom[:1] + solution[len(above) :]
    error = max(
        abs(weight * (mp.polyval(top[::-1], x) / mp.polyval(bottom[::-1], x) - f))
        for x, f, weight in points
    )
    print(f"{form.element} ratio of degrees {degrees}: error {mp.nstr(error, 2)}")
    return top, bottom
