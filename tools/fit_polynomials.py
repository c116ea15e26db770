"""Fits the polynomials of src/cpu/math and src/gpu in 120-digit arithmetic, and writes their files.

Run `python -m tools.fit_polynomials [NAME...]` after changing a fit; the build never runs it.
"""

from __future__ import annotations

import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp  # type: ignore[import-not-found, import-untyped, unused-ignore]

from .minimax import (
    DOUBLE,
    FLOAT,
    Format,
    Function,
    Real,
    grid,
    polynomial,
    ratio,
    relative_polynomial,
    rounded,
)

SOURCES = Path(__file__).resolve().parents[1] / "src"
FOLDER = SOURCES / "cpu" / "math"


@dataclass(frozen=True)
class Table:
    """One array of a header."""

    name: str
    meaning: str
    coefficients: list[Real]


def logarithm_table(
    form: Format, name: str, words: str, interval: tuple[float, float], terms: int
) -> Table:
    return Table(
        name,
        f"log(1 + f) = f + f^2 P(f), for {words}",
        polynomial(
            form, lambda f: (mp.log1p(f) - f) / f**2, lambda f: f**2 / mp.log1p(f), interval, terms
        ),
    )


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
    yield logarithm_table(
        form, "log", "sqrt(1/2) <= 1 + f <= sqrt(2)", (-0.2929, 0.4143), form.pick(9, 20)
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


def ratio_tables(name: str, meaning: str, fit: tuple[list[Real], list[Real]]) -> Iterator[Table]:
    yield Table(f"{name}_top", meaning, fit[0])
    yield Table(f"{name}_bottom", "That Q", fit[1])


def elementary_tables(form: Format) -> Iterator[Table]:
    yield from exponential_tables(form)
    yield odd_table(form, "tanh", mp.tanh, 0.625, form.pick(5, 11))
    yield odd_table(form, "sinh", mp.sinh, 1.125, form.pick(4, 7))
    yield from erf_tables(form)
    if form == FLOAT:
        yield odd_table(form, "sin", mp.sin, 0.79, 4)
        yield Table(
            "cos",
            "cos(a) = 1 - a^2 / 2 + a^4 P(a^2), for |a| <= 0.79",
            polynomial(
                form,
                lambda s: (mp.cos(mp.sqrt(s)) - 1 + s / 2) / s**2,
                lambda s: s**2,
                (0, 0.79**2),
                3,
            ),
        )
        yield logarithm_table(form, "log1p", "3/4 <= 1 + f <= 3/2", (-0.25, 0.5), 9)
        values = [(a, mp.ncdf(-a) * mp.exp(a * a / 2)) for a in grid(0, 14.5)]
        yield from ratio_tables(
            "tail",
            "ndtr(-a) exp(a^2 / 2) = P(a) / Q(a), for 0 <= a <= 14.5",
            ratio(form, [(a, f, 1 / f) for a, f in values], mp.mpf(0.5), (4, 5)),
        )


def normal_tables(form: Format) -> Iterator[Table]:
    start = mp.sqrt(2 / mp.pi)
    hazards = [(a, mp.npdf(a) / mp.ncdf(-a)) for a in (3 * t / (1 - t) for t in grid(0, 1))]
    yield from ratio_tables(
        "hazard",
        "density(a) / ndtr(-a) = sqrt(2 / pi) + a - a P(a) / Q(a), for a >= 0",
        ratio(
            form,
            [(a, (start + a - hazard) / a, a / hazard) for a, hazard in hazards],
            1 - start**2,
            form.pick((4, 5), (9, 10)),
        ),
    )

    def erfinv_point(x: Real) -> tuple[Real, Real, Real]:
        w, square = -mp.log(1 - mp.erf(x) ** 2), (x / mp.erf(x)) ** 2
        return w, ((square - mp.pi / 4) / w - mp.pi**2 / 24) / w, w * w / (2 * square)

    yield from ratio_tables(
        "erfinv",
        "(erfinv(y) / y)^2 = pi / 4 + w (pi^2 / 24 + w P(w) / Q(w)), for w = -log(1 - y^2) <= 7",
        ratio(
            form,
            [erfinv_point(x) for x in grid(0, 2.48)],
            erfinv_point(mp.mpf(1e-15))[1],
            form.pick((4, 4), (8, 8)),
        ),
    )


def square_table(name: str, meaning: str, f: Function, weight: Function, end: int) -> Table:
    """A polynomial in x^2, from `f` and `weight` as functions of x."""
    fit = polynomial(
        DOUBLE, lambda s: f(mp.sqrt(s)), lambda s: weight(mp.sqrt(s)), (0, end**2), 6 + 2 * end
    )
    return Table(f"{name}_near", f"{name}(x) = {meaning}, for 0 < x <= {end}", fit)


def series_tables() -> Iterator[Table]:
    """What is left of each Bessel function near zero, without its leading terms."""
    j, y, i, k = mp.besselj, mp.bessely, mp.besseli, mp.besselk
    yield square_table(
        "j0",
        "1 - x^2 / 4 + x^4 P(x^2)",
        lambda x: (j(0, x) - 1 + x**2 / 4) / x**4,
        lambda x: x**4,
        2,
    )
    yield square_table(
        "j1", "x / 2 + x^3 P(x^2)", lambda x: (j(1, x) - x / 2) / x**3, lambda x: 2 * x**2, 2
    )
    yield square_table(
        "y0",
        "2 / pi log(x) j0(x) + P(x^2)",
        lambda x: y(0, x) - 2 / mp.pi * mp.log(x) * j(0, x),
        lambda x: 2,
        2,
    )
    yield square_table(
        "y1",
        "2 / pi (log(x) j1(x) - 1 / x) + x P(x^2)",
        lambda x: (y(1, x) - 2 / mp.pi * (mp.log(x) * j(1, x) - 1 / x)) / x,
        lambda x: 2,
        2,
    )
    yield square_table(
        "k0", "P(x^2) - log(x) i0(x)", lambda x: k(0, x) + mp.log(x) * i(0, x), lambda x: 2, 1
    )
    yield square_table(
        "k1",
        "1 / x + log(x) i1(x) + x P(x^2)",
        lambda x: (k(1, x) - 1 / x - mp.log(x) * i(1, x)) / x,
        lambda x: 2,
        1,
    )


def hankel_tables(order: int) -> Iterator[Table]:
    """Hankel's p and q, for which j + i y = sqrt(2 / (pi x)) (p + i q) exp(i phase)."""
    mu, far = 4 * order**2, []
    for x in (1 / t for t in grid(0, 0.5)):
        phase = x - (2 * order + 1) * mp.pi / 4
        far.append((1 / x, mp.hankel1(order, x) * mp.sqrt(mp.pi * x / 2) * mp.expj(-phase)))
    lead = mp.mpf(mu - 1) / 8
    yield from ratio_tables(
        f"p{order}",
        f"Hankel's p{order}(x) = 1 + z P(z) / Q(z), for z = 1 / x^2 <= 1/4",
        ratio(
            DOUBLE,
            [(t * t, (h.real - 1) / t**2, t**2) for t, h in far],
            -lead * (mu - 9) / 16,
            (9, 9),
        ),
    )
    yield from ratio_tables(
        f"q{order}",
        f"Hankel's q{order}(x) = ({mu - 1} / 8 + z P(z) / Q(z)) / x",
        ratio(
            DOUBLE,
            [(t * t, (h.imag / t - lead) / t**2, t**3) for t, h in far],
            -lead * (mu - 9) * (mu - 25) / 384,
            (9, 9),
        ),
    )


def modified_tables(order: int) -> Iterator[Table]:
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
    limit = mp.sqrt(mp.pi / 2)
    with mp.workdps(40):
        scaled = [(t, mp.besselk(order, 1 / t) * mp.exp(1 / t) / mp.sqrt(t)) for t in grid(0, 1)]
    yield from ratio_tables(
        f"k{order}",
        f"k{order}e(x) = (sqrt(pi / 2) + t P(t) / Q(t)) / sqrt(x), for t = 1 / x <= 1",
        ratio(
            DOUBLE,
            [(t, (f - limit) / t, t / f) for t, f in scaled],
            limit * (4 * order**2 - 1) / 8,
            (8, 8),
        ),
    )


def bessel_tables(form: Format) -> Iterator[Table]:
    assert form == DOUBLE
    yield from series_tables()
    for order in 0, 1:
        yield from hankel_tables(order)
        yield from modified_tables(order)


def widened_tables(form: Format) -> Iterator[Table]:
    """For results in float32, so each is good to about 2^-28, and the logarithm to more."""
    assert form == DOUBLE

    def odd(name: str, meaning: str, f: Function, end: float, terms: int) -> Table:
        fit = relative_polynomial(lambda s: f(mp.sqrt(s)) / mp.sqrt(s), (0, end**2), terms)
        return Table(name, f"{meaning} = t P(t^2), for |t| <= {end}", fit)

    yield odd("sinpi", "sin(pi t)", mp.sinpi, 0.501, 6)
    yield odd("asin", "asin(t)", mp.asin, 0.5, 7)
    yield odd("atan", "atan(t)", mp.atan, 1, 10)
    yield odd("log2", "log2((1 + t) / (1 - t))", lambda t: mp.log((1 + t) / (1 - t), 2), 0.172, 5)
    yield Table(
        "exp2", "2^r = P(r), for |r| <= 1/2", relative_polynomial(lambda r: 2**r, (-0.5, 0.5), 7)
    )


def temme_terms(count: int) -> list[Real]:
    """The Taylor series of e / m(e), where e^2 / 2 = m - log(1 + m), and so m m' = e (1 + m)."""
    m = [mp.mpf(0), mp.mpf(1)]
    for n in range(2, count + 1):
        m.append(m[n - 1] / (n + 1) - sum(m[k] * m[n + 1 - k] for k in range(2, n)) / 2)
    terms = [mp.mpf(1)]
    for n in range(1, count):
        terms.append(-sum(m[k + 1] * terms[n - k] for k in range(1, n + 1)))
    return terms


def special_tables(form: Format) -> Iterator[Table]:
    root = mp.findroot(mp.digamma, 1.46)
    high = rounded(root, form.bits)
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
    yield Table(
        "log_gamma",
        "B(2k) / (2k (2k - 1)), the terms of Stirling's series for lgamma",
        [mp.bernoulli(2 * k) / (2 * k * (2 * k - 1)) for k in range(1, 8)],
    )
    yield Table(
        "reciprocal_gamma",
        "1 / gamma(1 + f) = 1 + f (1 - f) P(f - 1/2), for 0 <= f <= 1",
        relative_polynomial(lambda t: (mp.rgamma(t + 1.5) - 1) / (0.25 - t * t), (-0.5, 0.5), 15),
    )
    yield Table("temme", "The series of e / m, where e^2 / 2 = m - log(1 + m)", temme_terms(31))


# For each header, the prefixes and formats of its arrays, and what fits them.
HEADERS: dict[str, tuple[dict[str, Format], Callable[[Format], Iterator[Table]]]] = {
    "f32": ({"f32": FLOAT}, elementary_tables),
    "f64": ({"f64": DOUBLE}, elementary_tables),
    "widened": ({"widened": DOUBLE}, widened_tables),
    "normal": ({"f32": FLOAT, "f64": DOUBLE}, normal_tables),
    "bessel": ({"f64": DOUBLE}, bessel_tables),
    "special": ({"special": DOUBLE}, special_tables),
}


def write_header(name: str) -> None:
    guard = f"TENON_CPU_MATH_{name.upper()}_TABLES_H"
    lines = [
        "/* Written by tools/fit_polynomials.py. Coefficients run from the constant term up. */",
        f"#ifndef {guard}",
        f"#define {guard}",
    ]
    formats, tables = HEADERS[name]
    for prefix, form in formats.items():
        for table in tables(form):
            numbers = ", ".join(
                form.pick("{:.8e}f", "{:.16e}").format(float(c)) for c in table.coefficients
            )
            lines += ["", f"/* {table.meaning}. */"]
            lines += [f"static const {form.element} {prefix}_{table.name}_terms[] = {{{numbers}}};"]
    path = FOLDER / f"{name}_tables.h"
    path.write_text("\n".join([*lines, "", "#endif", ""]))
    subprocess.run(["clang-format", "-i", path], check=True)


# For each file of GPU kernels, the header and prefix of each group of tables that it repeats, and
# the names of those that it leaves out.
SHADERS: dict[str, list[tuple[str, str, str]]] = {
    "webgpu/polynomials": [
        ("f32", "f32", "log1p tail_top tail_bottom"),
        ("normal", "f32", ""),
        ("widened", "widened", "sinpi log2 exp2"),
    ],
    "library/bessel_polynomials": [("bessel", "f64", "")],
    "library/gamma_polynomials": [("special", "special", "digamma_root")],
}

# The tables that are not polynomials in any one variable.
SEQUENCES = ("maclaurin", "temme")


def shader_function(table: Table, form: Format) -> list[str]:
    """Horner's rule with no loop, a few steps to the line."""
    numbers = [form.pick("{:.8e}", "{:.16e}").format(float(c)) for c in table.coefficients]
    lines = ["", f"// {table.meaning}."]
    if table.name in SEQUENCES:
        kind = f"array<real, {len(numbers)}>"
        lines += [f"fn {table.name}_terms() -> {kind} {{", f"  return {kind}("]
        lines += [f"    {row}" for row in textwrap.wrap(", ".join(numbers) + ");", 96)]
        return [*lines, "}"]
    lines += [f"fn {table.name}_polynomial(x: real) -> real {{", f"  var p = {numbers.pop()};"]
    while numbers:
        step = "p"
        for _ in range(min(form.pick(3, 2), len(numbers))):
            step = f"{numbers.pop()} + x * {step if step == 'p' else f'({step})'}"
        lines.append(f"  p = {step};")
    return [*lines, "  return p;", "}"]


def write_shader(name: str) -> None:
    lines = ["// Written by tools/fit_polynomials.py."]
    for header, prefix, left_out in SHADERS[name]:
        formats, tables = HEADERS[header]
        for table in tables(formats[prefix]):
            if table.name not in left_out.split():
                lines += shader_function(table, formats[prefix])
    (SOURCES / "gpu" / f"{name}.wgsl").write_text("\n".join([*lines, ""]))


def main() -> None:
    mp.mp.dps = 120
    for name in sys.argv[1:] or [*HEADERS, *SHADERS]:
        (write_header if name in HEADERS else write_shader)(name)


if __name__ == "__main__":
    main()
