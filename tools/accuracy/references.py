"""The exact functions that mpmath has under no one name, or cannot evaluate everywhere."""

from __future__ import annotations

from functools import cache
from typing import Any

import mpmath as mp  # type: ignore[import-not-found, import-untyped, unused-ignore]

Real = Any  # mpmath has no type annotations

# From here on, exp(-x^2) underflows, and three terms of the asymptotic series of erfcx are exact.
FAR = 10**6


def erfc(x: Real) -> Real:
    return mp.erfc(max(-FAR, min(x, FAR)))


def erfcx(x: Real) -> Real:
    if x > FAR:
        return (1 - 1 / (2 * x**2) + 3 / (4 * x**4)) / (x * mp.sqrt(mp.pi))
    return mp.exp(mp.fmul(x, x, exact=True)) * erfc(x) if x > -FAR else mp.inf


def ndtr(x: Real) -> Real:
    return erfc(-x / mp.sqrt(2)) / 2


def log_ndtr(x: Real) -> Real:
    return mp.log1p(-ndtr(-x)) if x > 0 else mp.log(erfcx(-x / mp.sqrt(2)) / 2) - x * x / 2


def ndtri(p: Real) -> Real:
    if p > 2**-30 or p == 0:
        return mp.sqrt(2) * mp.erfinv(2 * p - 1)
    x = -mp.sqrt(-2 * mp.log(p))
    for _ in range(7):  # Newton's method on the logarithm, which is nearly a parabola
        x -= (log_ndtr(x) - mp.log(p)) * ndtr(x) / mp.npdf(x)
    return x


def is_pole(x: Real) -> bool:
    return bool(x <= 0 and mp.isint(x))


def lgamma(x: Real) -> Real:
    return mp.inf if is_pole(x) else mp.loggamma(x).real


def digamma(x: Real) -> Real:
    return mp.nan if is_pole(x) else mp.digamma(x)


def zeta(s: Real, q: Real) -> Real:
    """mpmath's sum is accurate in absolute terms, so a small one needs more digits."""
    if q > 2**40:
        return q**-s * (q / (s - 1) + 0.5 + s / (12 * q))
    with mp.extraprec(int(s * max(0, mp.log(q, 2)))):
        return mp.zeta(s, q)


def polygamma(order: int, x: Real) -> Real:
    if is_pole(x):
        return mp.nan
    if x > 2**40:
        return (-1) ** (order + 1) * mp.factorial(order) * zeta(order + 1, x)
    return mp.psi(order, x)


def mvlgamma(x: Real, p: int) -> Real:
    return sum(lgamma(x - mp.mpf(k) / 2) for k in range(p)) + p * (p - 1) * mp.log(mp.pi) / 4


@cache
def gamma_tails(a: Real, x: Real) -> tuple[Real, Real]:
    """P and Q. Kummer's series converges for any shape, and extra digits give Q as 1 - P."""
    if x == 0 or a == 0:
        return (mp.nan, mp.nan) if a == x else (mp.mpf(a == 0), mp.mpf(x == 0))
    deviance = x - a - a * mp.log(x / a)
    if deviance > 800:
        return mp.mpf(x > a), mp.mpf(x < a)
    with mp.extraprec(64 + int(1.5 * deviance * (x > a)) + max(0, -mp.mag(a))):
        series = mp.hyp1f1(1, a + 1, x, maxterms=10**6, force_series=True)
        lower = mp.exp(a * mp.log(x) - x - mp.loggamma(a + 1)) * series
        return lower, 1 - lower


@cache
def bessel_k(order: int, x: Real) -> Real:
    return mp.besselk(order, x) if x else mp.inf


def logaddexp(x: Real, y: Real, base: Real) -> Real:
    gap = min(abs(x - y), FAR)
    return max(x, y) + mp.log1p(base**-gap) / mp.log(base)


def softplus(x: Real) -> Real:
    return logaddexp(x, mp.mpf(0), mp.e)


def tanhshrink(x: Real) -> Real:
    return x**3 / 3 - 2 * x**5 / 15 if abs(x) < 2**-24 else x - mp.tanh(x)
