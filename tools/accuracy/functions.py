"""What is measured: each function, its exact form, and where it is hard."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import mpmath as mp  # type: ignore[import-not-found, import-untyped, unused-ignore]
import numpy as np

from . import references as exact
from . import sampling
from .sampling import Array, Line, Plane, both_signs


@dataclass(frozen=True)
class Scale:
    """The size of the terms that cancel where a function crosses zero."""

    words: str
    of: Callable[[Array], Array]


@dataclass(frozen=True)
class Function:
    name: str
    exact: Callable[..., Any]
    inputs: Line | Plane
    count: int = 8000  # of inputs for mpmath, whose speed varies a thousandfold
    scale: Scale | None = None
    before: tuple[int, ...] = ()  # fixed arguments
    after: tuple[int, ...] = ()

    @property
    def label(self) -> str:
        variables = ["x"] if isinstance(self.inputs, Line) else ["x", "y"]
        arguments = [*map(str, self.before), *variables, *map(str, self.after)]
        return f"{self.name}({', '.join(arguments)})"


ONE = Scale("1", np.ones_like)
PEAKS = Scale("the nearby peaks", lambda x: np.where(abs(x) > 0.5, (0.64 / abs(x)) ** 0.5, 0))
ARGUMENT = Scale("x, up to 1", lambda x: np.minimum(abs(x), 1))
REFLECTED = Scale("max(1, log(-x))", lambda x: np.maximum(1, np.log(abs(x))))

# Where exp overflows, turns subnormal and underflows, in float32 and float64.
EXP_ENDS = [88.7228, -87.3365, -103.972, 709.7827, -708.3964, -745.133]
EXP = Line(busy=(-100, 100), hard=[*EXP_ENDS, *both_signs(0, 0.34657, 1.03972)])
EXP2 = Line(busy=(-150, 150), hard=[128, -126, -149, 1024, -1022, -1074, 0, 0.5, -0.5])
LOG = Line(0, busy=(0, 8), hard=[1, 0.70711, 1.41421, 2, 10])
LOG1P = Line(-1, busy=(-1, 4), hard=[-1, 0, -0.29289, 0.41421])
CIRCLE = Line(busy=(-50, 50), hard=[k * math.pi / 2 for k in (*range(-8, 9), 10**3, 10**7 + 1)])
UNIT = Line(-1, 1, (-1, 1), both_signs(0, 0.5, 0.9995, 1))
HYPERBOLA = Line(busy=(-20, 20), hard=both_signs(0, 0.625, 1.125, 89.416, 710.4758))
PROBABILITY = Line(0, 1, (0, 1), [0, 0.000244, 0.25, 0.5, 0.75, 1])
TAILS = Line(busy=(-40, 40), hard=both_signs(0, 1, 9.19, 9.382, 13, 14.1, 26.6, 27.2, 37.5, 38.4))
ACTIVATION = Line(busy=(-24, 24), hard=both_signs(0, 1, 20, 88.7228, 709.7827))
GAMMA = Line(0, busy=(0, 16), hard=[1, 1.4616321449683623, 2, 8, 10])
POLES = [-1, -2, -3, -17]
LGAMMA_ZEROS = [-2.4570247382208006, -2.7476826467274127, -3.14358088834998, -3.955294284858598]
DIGAMMA_ZEROS = [-0.5040830082644554, -1.5734984731623904, -2.6107208684441447]
MODIFIED_I = Line(busy=(-40, 40), hard=both_signs(0, 8, 91.9, 713.98))
MODIFIED_K = Line(0, busy=(0, 10), hard=[0, 1, 85, 101, 705, 742])
ANY_TWO = Plane("all", sampling.any_two)
INCOMPLETE = Plane("0 ≤ x ≤ 10⁶, y ≥ 0", sampling.gamma_arguments)


def waves(find_zero: Callable[[int, int], Any], order: int, low: float) -> Line:
    zeros = [float(find_zero(order, index)) for index in (1, 2, 3, 30)]
    return Line(low, busy=(0, 40), hard=[*zeros, 0, 2, 2**20])


def elementary() -> list[Function]:
    return [
        Function("exp", mp.exp, EXP),
        Function("exp2", lambda x: mp.exp(x * mp.ln2), EXP2),
        Function("expm1", mp.expm1, EXP),
        Function("log", mp.log, LOG),
        Function("log2", lambda x: mp.log(x, 2), LOG),
        Function("log10", mp.log10, LOG),
        Function("log1p", mp.log1p, LOG1P),
        Function("pow", mp.power, Plane("x ≥ 0", sampling.powers)),
        Function("square", lambda x: x * x, Line()),
        Function("reciprocal", lambda x: 1 / x if x else mp.nan, Line()),
        Function("sqrt", mp.sqrt, LOG),
        Function("rsqrt", lambda x: 1 / mp.sqrt(x) if x else mp.inf, LOG),
        Function("hypot", mp.hypot, ANY_TWO),
        Function("sin", mp.sin, CIRCLE),
        Function("cos", mp.cos, CIRCLE),
        Function("tan", mp.tan, CIRCLE),
        Function("asin", mp.asin, UNIT),
        Function("acos", mp.acos, UNIT),
        Function("atan", mp.atan, Line(hard=both_signs(0, 1))),
        Function("atan2", lambda y, x: mp.atan2(y, x) if y else mp.nan, ANY_TWO),
        Function("sinh", mp.sinh, HYPERBOLA),
        Function("cosh", mp.cosh, HYPERBOLA),
        Function("tanh", mp.tanh, HYPERBOLA),
        Function("asinh", mp.asinh, Line(hard=both_signs(0, 1, 2**60))),
        Function("acosh", mp.acosh, Line(1, busy=(1, 16), hard=[1, 2**60])),
        Function("atanh", mp.atanh, UNIT),
        Function("sinc", mp.sincpi, Line(hard=both_signs(0, 1e-9, 0.5, 1, 2, 1001))),
        Function("deg2rad", mp.radians, Line()),
        Function("rad2deg", mp.degrees, Line()),
    ]


def compound() -> list[Function]:
    def sigmoid(x: Any) -> Any:
        return 1 / (1 + mp.exp(-x))

    def sums(name: str, base: Any) -> Function:
        inputs = Plane("all", sampling.sums_near_one(float(base)))
        return Function(name, partial(exact.logaddexp, base=base), inputs, 4000, ONE)

    def product(name: str, logarithm: Any, line: Line) -> Function:
        inputs = Plane(f"-8 ≤ x ≤ 8, y ≥ {line.low:g}", sampling.factor_and(line))
        return Function(name, lambda x, y: x * logarithm(y), inputs)

    def activation(name: str, function: Callable[[Any], Any], line: Line = ACTIVATION) -> Function:
        return Function(f"nn.functional.{name}", function, line, 3000)

    return [
        Function("sigmoid", sigmoid, ACTIVATION),
        Function("logit", lambda x: mp.log(x) - mp.log1p(-x), PROBABILITY),
        sums("logaddexp", mp.e),
        sums("logaddexp2", mp.mpf(2)),
        product("xlogy", mp.log, LOG),
        product("special.xlog1py", mp.log1p, LOG1P),
        Function("special.entr", lambda x: -x * mp.log(x), LOG),
        activation("gelu", lambda x: x * exact.ndtr(x), TAILS),
        activation("silu", lambda x: x * sigmoid(x)),
        activation("mish", lambda x: x * mp.tanh(exact.softplus(x))),
        activation("softplus", lambda x: x if x > 20 else exact.softplus(x)),
        activation("logsigmoid", lambda x: -exact.softplus(-x)),
        Function("nn.functional.tanhshrink", exact.tanhshrink, ACTIVATION, 3000, ARGUMENT),
    ]


def error_functions() -> list[Function]:
    return [
        Function("erf", mp.erf, Line(hard=both_signs(0, 1, 4, 6))),
        Function("erfc", exact.erfc, TAILS),
        Function("special.erfcx", exact.erfcx, TAILS),
        Function("erfinv", mp.erfinv, UNIT, 2000),
        Function("special.ndtr", exact.ndtr, TAILS),
        Function("special.ndtri", exact.ndtri, PROBABILITY, 2000),
        Function("special.log_ndtr", exact.log_ndtr, TAILS),
    ]


def gamma_functions() -> list[Function]:
    def below_zero(low: float, zeros: list[float]) -> Line:
        return Line(low, 0, (-20, 0), [*POLES, *zeros])

    def polygamma(order: int, line: Line, scale: Scale | None = None) -> Function:
        return Function("polygamma", partial(exact.polygamma, order), line, 1500, scale, (order,))

    dimensional = Line(1, busy=(1, 16), hard=[1, 2, 3])
    return [
        Function("lgamma", exact.lgamma, GAMMA),
        Function("lgamma", exact.lgamma, below_zero(-math.inf, LGAMMA_ZEROS), 4000),
        Function("digamma", exact.digamma, GAMMA),
        Function("digamma", exact.digamma, below_zero(-math.inf, DIGAMMA_ZEROS), 4000, REFLECTED),
        polygamma(1, GAMMA),
        polygamma(1, below_zero(-100, [-0.5])),
        polygamma(2, GAMMA),
        polygamma(2, below_zero(-100, [-0.5, -1.5, -16.5]), Scale("16", lambda x: 16 + 0 * x)),
        polygamma(9, GAMMA),
        Function("mvlgamma", partial(exact.mvlgamma, p=3), dimensional, 3000, after=(3,)),
        Function(
            "special.zeta", exact.zeta, Plane("1 < x ≤ 50, y > 0", sampling.zeta_arguments), 600
        ),
        Function("igamma", lambda a, x: exact.gamma_tails(a, x)[0], INCOMPLETE, 6000),
        Function("igammac", lambda a, x: exact.gamma_tails(a, x)[1], INCOMPLETE, 6000),
    ]


def bessel_functions(order: int) -> list[Function]:
    j, y, i = (partial(f, order) for f in (mp.besselj, mp.bessely, mp.besseli))
    k = partial(exact.bessel_k, order)
    return [
        Function(
            f"special.bessel_j{order}", j, waves(mp.besseljzero, order, -math.inf), 4000, PEAKS
        ),
        Function(f"special.bessel_y{order}", y, waves(mp.besselyzero, order, 0), 1200, PEAKS),
        Function("special.i1" if order else "i0", i, MODIFIED_I, 4000),
        Function(f"special.i{order}e", lambda x: i(x) * mp.exp(-abs(x)), MODIFIED_I, 4000),
        Function(f"special.modified_bessel_k{order}", k, MODIFIED_K, 1200),
        Function(
            f"special.scaled_modified_bessel_k{order}", lambda x: k(x) * mp.exp(x), MODIFIED_K, 1200
        ),
    ]


def families() -> dict[str, list[Function]]:
    bessel = zip(bessel_functions(0), bessel_functions(1), strict=True)
    return {
        "Elementary functions": elementary(),
        "Compound functions and activations": compound(),
        "The error function and the normal distribution": error_functions(),
        "The gamma family": gamma_functions(),
        "Bessel functions": [
            *(function for pair in bessel for function in pair),
            Function("special.spherical_bessel_j0", mp.sinc, CIRCLE),
        ],
    }
