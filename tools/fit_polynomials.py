"""Fits the polynomials of src/cpu/math, and writes the two headers that hold them.

Run `python tools/fit_polynomials.py` after changing a fit; the build never runs it. Each fit
minimises the largest weighted error on a grid, by Remez's exchange, in 50-digit arithmetic.
Coefficients are listed from the constant term up.
"""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

Real = Any  # mpmath has no type annotations
Function = Callable[[Real], Real]

FOLDER = Path(__file__).resolve().parents[1] / "src" / "cpu" / "math"
GRID_POINTS = 400
FLOAT_BITS = 24
DOUBLE_BITS = 53


@dataclass(frozen=True)
class Table:
    """One array of a header."""

    name: str
    meaning: str
    coefficients: list[Real]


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
        errors = [mp.fdot(row, solution) - target for row, target in zip(rows, targets, strict=True)]
        sizes = [abs(error) for error in errors]
        if max(sizes) <= 1.01 * abs(level):
            return solution
        runs = groupby(range(len(rows)), key=[error > 0 for error in errors].__getitem__)
        reference = [max(run, key=sizes.__getitem__) for _, run in runs]
        while len(reference) > count + 1:
            reference.pop(0 if sizes[reference[0]] < sizes[reference[-1]] else -1)
    raise ArithmeticError("the exchange did not converge")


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


def float_polynomial(
    name: str, meaning: str, f: Function, weight: Function, span: tuple[float, float], terms: int
) -> Table:
    """Minimises weight * |f - P|, where the weight turns that into the caller's relative error."""
    points = [(x, abs(weight(x))) for x in grid(*span)]
    rows = [[w * x**k for k in range(terms)] for x, w in points]
    targets = [w * f(x) for x, w in points]
    coefficients = fit_rounded(rows, targets, FLOAT_BITS)
    error = max(abs(mp.fdot(row, coefficients) - t) for row, t in zip(rows, targets, strict=True))
    print(f"{name}: error {mp.nstr(error, 2)}")
    return Table(name, meaning, coefficients)


def double_polynomial(
    name: str, meaning: str, f: Function, span: tuple[float, float], terms: int
) -> Table:
    """Minimises the relative error."""
    points = [(x, f(x)) for x in grid(*span)]
    rows = [[x**k / value for k in range(terms)] for x, value in points]
    coefficients = [rounded(c, DOUBLE_BITS) for c in minimax(rows, [1] * len(rows))]
    print(f"{name}: error {mp.nstr(max(abs(mp.fdot(r, coefficients) - 1) for r in rows), 2)}")
    return Table(name, meaning, coefficients)


def normal_tail_ratio() -> list[Table]:
    """P / Q with P(0) = 1/2 and Q(0) = 1. P - f Q is linear, and is weighted by the last Q."""
    points = [(a, mp.ncdf(-a) * mp.exp(a * a / 2)) for a in grid(0, 14.5)]
    top, bottom = [mp.mpf(0.5)], [mp.mpf(1)]
    for _ in range(8):
        rows, targets = [], []
        for a, f in points:
            w = 1 / (f * mp.polyval(bottom[::-1], a))
            rows.append([w * a**k for k in range(1, 5)] + [-w * f * a**k for k in range(1, 6)])
            targets.append(w * (f - top[0]))
        solution = [rounded(c, FLOAT_BITS) for c in minimax(rows, targets)]
        top, bottom = top[:1] + solution[:4], bottom[:1] + solution[4:]
    error = max(abs(mp.polyval(top[::-1], a) / mp.polyval(bottom[::-1], a) / f - 1) for a, f in points)
    print(f"normal_tail: error {mp.nstr(error, 2)}")
    return [
        Table("normal_tail_top", "ndtr(-a) exp(a^2 / 2) = P(a) / Q(a), for 0 <= a <= 14.5", top),
        Table("normal_tail_bottom", "That Q", bottom),
    ]


def float_tables() -> list[Table]:
    return [
        float_polynomial(
            "exp",
            "exp(r) = 1 + r + r^2 P(r), for |r| <= log(2) / 2",
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r: r**2 / mp.expm1(r),
            (-0.3467, 0.3467),
            5,
        ),
        float_polynomial(
            "exp2",
            "2^r = 1 + r P(r), for |r| <= 1/2",
            lambda r: (2**r - 1) / r,
            lambda r: r / 2**r,
            (-0.5, 0.5),
            6,
        ),
        float_polynomial(
            "log",
            "log(1 + f) = f + f^2 P(f), for sqrt(1/2) <= 1 + f <= sqrt(2)",
            lambda f: (mp.log1p(f) - f) / f**2,
            lambda f: f**2 / mp.log1p(f),
            (-0.2929, 0.4143),
            9,
        ),
        float_polynomial(
            "tanh",
            "tanh(a) = a + a^3 P(a^2), for |a| <= 5/8",
            lambda s: (mp.tanh(mp.sqrt(s)) / mp.sqrt(s) - 1) / s,
            lambda s: s * mp.sqrt(s) / mp.tanh(mp.sqrt(s)),
            (0, 0.625**2),
            5,
        ),
        float_polynomial(
            "erf_near",
            "erf(a) = a + a P(a^2), for |a| <= 1",
            lambda s: mp.erf(mp.sqrt(s)) / mp.sqrt(s) - 1,
            lambda s: mp.sqrt(s) / mp.erf(mp.sqrt(s)),
            (0, 1),
            7,
        ),
        float_polynomial(
            "erf_far",
            "erf(1 + t) = 1 - 2^P(t), for 0 <= t <= 3",
            lambda t: mp.log(mp.erfc(1 + t), 2),
            lambda t: mp.erfc(1 + t) + 1e-6,
            (0, 3),
            7,
        ),
        *normal_tail_ratio(),
    ]


def bessel_tables(order: int) -> list[Table]:
    def near(s: Real) -> Real:
        return mp.besseli(order, mp.sqrt(s)) / mp.sqrt(s) ** order

    def far(t: Real) -> Real:
        x = 16 / (t + 1)
        return mp.besseli(order, x) * mp.exp(-x) * mp.sqrt(x)

    name, factor = f"i{order}", "x " * order
    return [
        double_polynomial(
            f"{name}_near", f"{name}(x) = {factor}P(x^2), for |x| <= 8", near, (0, 64), 15
        ),
        double_polynomial(
            f"{name}_far", f"{name}e(x) = P(16 / x - 1) / sqrt(x), for x >= 8", far, (-1, 1), 23
        ),
    ]


def double_tables() -> list[Table]:
    root = mp.findroot(mp.digamma, 1.46)
    high = rounded(root, DOUBLE_BITS)
    return [
        Table("digamma_root", "The positive zero of digamma, as a sum", [high, root - high]),
        double_polynomial(
            "digamma",
            "digamma(x) = (x - root) P(x - 3/2), for 1 <= x <= 2",
            lambda t: mp.digamma(t + 1.5) / (t + 1.5 - root),
            (-0.5, 0.5),
            22,
        ),
        Table(
            "bernoulli",
            "Bernoulli's numbers B(2), B(4), ...",
            [mp.bernoulli(2 * k) for k in range(1, 13)],
        ),
        *bessel_tables(0),
        *bessel_tables(1),
    ]


def write_header(element: str, tables: list[Table]) -> None:
    guard = f"TENON_CPU_MATH_{element.upper()}_TABLES_H"
    lines = [
        "/* Written by tools/fit_polynomials.py. Coefficients run from the constant term up. */",
        f"#ifndef {guard}",
        f"#define {guard}",
    ]
    for table in tables:
        numbers = ", ".join(
            f"{float(c):.8e}f" if element == "float" else f"{float(c):.16e}"
            for c in table.coefficients
        )
        lines += ["", f"/* {table.meaning}. */"]
        lines += [f"static const {element} tni_{table.name}_terms[] = {{{numbers}}};"]
    path = FOLDER / f"{element}_tables.h"
    path.write_text("\n".join([*lines, "", "#endif", ""]))
    subprocess.run(["clang-format", "-i", path], check=True)


def main() -> None:
    mp.mp.dps = 50
    write_header("float", float_tables())
    write_header("double", double_tables())


if __name__ == "__main__":
    main()
