"""Fits the polynomials of src/cpu/math, and writes the three headers that hold them.

Run `python tools/fit_polynomials.py` after changing a fit; the build never runs it. Each fit
minimises the largest weighted error on a grid, by Remez's exchange, in 120-digit arithmetic.
Coefficients are listed from the constant term up.
"""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import mpmath as mp  # type: ignore[import-not-found, import-untyped, unused-ignore]

Real = Any  # mpmath has no type annotations
Function = Callable[[Real], Real]
T = TypeVar("T")

FOLDER = Path(__file__).resolve().parents[1] / "src" / "cpu" / "math"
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
    form: Format, points: list[tuple[Real, Real]], at_zero: Real, degrees: tuple[int, int]
) -> tuple[list[Real], list[Real]]:
    """P / Q through points (x, f), with Q(0) = 1. P - f Q is linear, and is divided by the last Q.

    Least squares come first, since the exchange needs a Q that is nearly right.
    """
    top, bottom = [rounded(at_zero, form.bits)], [mp.mpf(1)]
    above, below = range(1, degrees[0] + 1), range(1, degrees[1] + 1)
    for step in range(7):
        rows, targets = [], []
        for x, f in points:
            w = 1 / abs(f * mp.polyval(bottom[::-1], x))
            rows.append([w * x**k for k in above] + [-w * f * x**k for k in below])
            targets.append(w * (f - top[0]))
        solution = (
            least_squares(rows, targets) if step < 6 else fit_rounded(rows, targets, form.bits)
        )
        top, bottom = top[:1] + solution[: len(above)], bottom[:1] + solution[len(above) :]
    error = max(
        abs(mp.polyval(top[::-1], x) / mp.polyval(bottom[::-1], x) / f - 1) for x, f in points
    )
    print(f"{form.element} ratio of degrees {degrees}: error {mp.nstr(error, 2)}")
    return top, bottom


def exponential_tables(form: Format) -> Iterator[Table]:
    yield Table(
        "exp",
        "exp(r) = 1 + r + r^2 P(r), for |r| <= log(2) / 2",
        polynomial(
            form,
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r: r**2 / mp.expm1(r),
            (-0.3467, 0.3467),
            form.pick(5, 10),
        ),
    )
    yield Table(
        "exp2",
        "2^r = 1 + r P(r), for |r| <= 1/2",
        polynomial(
            form, lambda r: (2**r - 1) / r, lambda r: r / 2**r, (-0.5, 0.5), form.pick(6, 11)
        ),
    )
    yield Table(
        "log",
        "log(1 + f) = f + f^2 P(f), for sqrt(1/2) <= 1 + f <= sqrt(2)",
        polynomial(
            form,
            lambda f: (mp.log1p(f) - f) / f**2,
            lambda f: f**2 / mp.log1p(f),
            (-0.2929, 0.4143),
            form.pick(9, 20),
        ),
    )


def odd_table(form: Format, name: str, f: Function, end: float, terms: int) -> Table:
    def over_argument(s: Real) -> Real:
        return f(mp.sqrt(s)) / mp.sqrt(s)

    return Table(
        name,
        f"{name}(a) = a + a^3 P(a^2), for |a| <= {end}",
        polynomial(
            form,
            lambda s: (over_argument(s) - 1) / s,
            lambda s: s / over_argument(s),
            (0, end**2),
            terms,
        ),
    )


def erf_tables(form: Format) -> Iterator[Table]:
    yield Table(
        "erf_near",
        "erf(a) = a + a P(a^2), for |a| <= 1",
        polynomial(
            form,
            lambda s: mp.erf(mp.sqrt(s)) / mp.sqrt(s) - 1,
            lambda s: mp.sqrt(s) / mp.erf(mp.sqrt(s)),
            (0, 1),
            form.pick(7, 12),
        ),
    )
    end = form.pick(3, 5)
    floor = 2.0 ** (4 - form.bits)  # keeps the fit sound where erf rounds to 1
    yield Table(
        "erf_far",
        f"erf(1 + t) = 1 - 2^P(t), for 0 <= t <= {end}",
        polynomial(
            form,
            lambda t: mp.log(mp.erfc(1 + t), 2),
            lambda t: mp.erfc(1 + t) + floor,
            (0, end),
            form.pick(7, 18),
        ),
    )


def normal_tail_tables(form: Format) -> Iterator[Table]:
    end = form.pick(14.5, 39)
    points = [(a, mp.ncdf(-a) * mp.exp(a * a / 2)) for a in grid(0, end)]
    top, bottom = ratio(form, points, mp.mpf(0.5), form.pick((4, 5), (9, 10)))
    yield Table("tail_top", f"ndtr(-a) exp(a^2 / 2) = P(a) / Q(a), for 0 <= a <= {end}", top)
    yield Table("tail_bottom", "That Q", bottom)


def erfinv_tables(form: Format) -> Iterator[Table]:
    points = [(-mp.log(1 - mp.erf(x) ** 2), x / mp.erf(x)) for x in grid(0, 2.48)]
    top, bottom = ratio(form, points, mp.sqrt(mp.pi) / 2, form.pick((4, 4), (9, 9)))
    yield Table("erfinv_top", "erfinv(y) = y P(w) / Q(w), for w = -log(1 - y^2) <= 7", top)
    yield Table("erfinv_bottom", "That Q", bottom)


def vector_tables(form: Format) -> Iterator[Table]:
    yield from exponential_tables(form)
    yield odd_table(form, "tanh", mp.tanh, 0.625, form.pick(5, 11))
    yield odd_table(form, "sinh", mp.sinh, 1.125, form.pick(4, 7))
    yield from erf_tables(form)
    yield from normal_tail_tables(form)
    yield from erfinv_tables(form)


def bessel_tables(order: int) -> Iterator[Table]:
    def near(s: Real) -> Real:
        return mp.besseli(order, mp.sqrt(s)) / mp.sqrt(s) ** order

    def far(t: Real) -> Real:
        x = 16 / (t + 1)
        return mp.besseli(order, x) * mp.exp(-x) * mp.sqrt(x)

    name, factor = f"i{order}", "x " * order
    yield Table(
        f"{name}_near",
        f"{name}(x) = {factor}P(x^2), for |x| <= 8",
        relative_polynomial(near, (0, 64), 15),
    )
    yield Table(
        f"{name}_far",
        f"{name}e(x) = P(16 / x - 1) / sqrt(x), for x >= 8",
        relative_polynomial(far, (-1, 1), 23),
    )


def special_tables() -> Iterator[Table]:
    root = mp.findroot(mp.digamma, 1.46)
    high = rounded(root, DOUBLE.bits)
    yield Table("digamma_root", "The positive zero of digamma, as a sum", [high, root - high])
    yield Table(
        "digamma",
        "digamma(x) = (x - root) P(x - 3/2), for 1 <= x <= 2",
        relative_polynomial(lambda t: mp.digamma(t + 1.5) / (t + 1.5 - root), (-0.5, 0.5), 22),
    )
    yield Table(
        "stirling",
        "B(2k) / 2k for k = 1, 2, ..., of Bernoulli's numbers B",
        [mp.bernoulli(2 * k) / (2 * k) for k in range(1, 8)],
    )
    yield Table(
        "maclaurin",
        "B(2k) / (2k)!",
        [mp.bernoulli(2 * k) / mp.factorial(2 * k) for k in range(1, 13)],
    )
    yield from bessel_tables(0)
    yield from bessel_tables(1)


def write_header(family: str, form: Format, tables: Iterator[Table]) -> None:
    guard = f"TENON_CPU_MATH_{family.upper()}_TABLES_H"
    lines = [
        "/* Written by tools/fit_polynomials.py. Coefficients run from the constant term up. */",
        f"#ifndef {guard}",
        f"#define {guard}",
    ]
    for table in tables:
        numbers = ", ".join(
            form.pick("{:.8e}f", "{:.16e}").format(float(c)) for c in table.coefficients
        )
        lines += ["", f"/* {table.meaning}. */"]
        lines += [f"static const {form.element} {family}_{table.name}_terms[] = {{{numbers}}};"]
    path = FOLDER / f"{family}_tables.h"
    path.write_text("\n".join([*lines, "", "#endif", ""]))
    subprocess.run(["clang-format", "-i", path], check=True)


def main() -> None:
    mp.mp.dps = 120
    write_header("f32", FLOAT, vector_tables(FLOAT))
    write_header("special", DOUBLE, special_tables())
    write_header("f64", DOUBLE, vector_tables(DOUBLE))


if __name__ == "__main__":
    main()
