"""Each primitive of real numbers, in units in the last place (ULP) of the CPU's float64 result."""

import re
from pathlib import Path

import numpy as np
import pytest

import tenon as tn

from .harness import DEVICE, FLOATS, values_of

DECLARED = (Path(__file__).parents[2] / "src" / "lang" / "primitives.def").read_text()
ARITY = {
    name: int(count)
    for name, count in re.findall(r"^PRIMITIVE\((\w+), (\d), [^,]*REAL[^,]*, [SMR]", DECLARED, re.M)
}

# The most error in float32. In float64 the reference is no better than what it is held against.
BOUNDS = {
    0: "neg eq ne lt le abs maximum minimum floor ceil trunc rint copysign signbit fmod nextafter",
    0.5: "add sub mul div sqrt scalb",
    2: "fma exp exp2 expm1 log log2 log10 log1p sin cos sinpi cosh tanh erf",
    4: "pow hypot atan2 tan asin acos atan sinh asinh acosh atanh erfinv",
    6: "erfc erfcx ndtr quick_ndtr ndtri log_ndtr lgamma j0 j1 y0 y1 k0 k0e k1 k1e i0 i0e i1 i1e",
    12: "digamma polygamma zeta igamma igammac gamma_density",
}
BOUND = {name: bound for bound, names in BOUNDS.items() for name in names.split()}
WIDE = [dtype for dtype in FLOATS if dtype.itemsize >= 4]


def edges(kind):
    facts = np.finfo(kind)
    sizes = [0, facts.smallest_subnormal, facts.tiny, 0.5, 1, 2, 3, 2**23 + 1, facts.max, np.inf]
    return np.array([*sizes, *(-size for size in sizes), np.nan], kind)


def spread(generator, kind, count=2000):
    """Numbers of every size, and many more of the usual sizes."""
    anything = np.frombuffer(generator.bytes(count * kind().itemsize), kind)
    usual = [generator.uniform(-1, 1, count), *(generator.normal(0, s, count) for s in (4, 50))]
    halves = generator.integers(-40, 40, count // 4) / 2
    parts = [anything[np.isfinite(anything)], *usual, halves]
    return generator.permutation(np.concatenate(parts).astype(kind))[: 4 * count]


def arguments_for(name, kind):
    generator = np.random.default_rng(0)
    drawn = [spread(generator, kind) for _ in range(ARITY[name])]
    if name.startswith(("igamma", "gamma_density")):  # half are near the peak
        drawn = [np.abs(each) for each in drawn]
        shapes = drawn[0][::2] = np.exp(generator.uniform(-3, 16, drawn[0][::2].size))
        drawn[1][::2] = np.abs(generator.normal(shapes, 4 * np.sqrt(shapes)))
    if name == "polygamma":
        drawn[0] = generator.integers(1, 40, drawn[0].size).astype(kind)
    if name == "fma":  # which need not be fused, so nothing may cancel or overflow
        return [np.minimum(np.abs(each), 1e15) for each in drawn]
    grid = np.meshgrid(*[edges(kind)] * ARITY[name])
    both = [
        np.concatenate([corner.ravel(), rest]) for corner, rest in zip(grid, drawn, strict=True)
    ]
    return [both[0], np.rint(both[1])] if name == "scalb" else both


def size_of_terms(name, arguments):
    """Near a zero at which terms cancel, the error is small only beside those."""
    x = arguments[-1].astype(np.float64)
    if name in ("j0", "j1", "y0", "y1"):
        return np.where(np.abs(x) > 0.5, 0.8 / np.sqrt(np.abs(x)), 0)
    if name in ("lgamma", "digamma"):
        return np.where(x < 0, np.log(3 - x), 0)
    if name in ("zeta", "polygamma"):
        s = tn.from_numpy(arguments[0].astype(np.float64) + (name == "polygamma"))
        log_term = -s * tn.from_numpy(np.log(np.abs(x - np.rint(x))))
        term = (log_term + s.lgamma() if name == "polygamma" else log_term).exp().numpy()
        return np.where((x < 0) & np.isfinite(term), term, 0)
    return 0


def errors_of(name, dtype):
    """The arguments, and the error at each. It is infinite for a wrong NaN, infinity or zero."""
    kind = np.float64 if dtype == tn.float64 else np.float32
    letters = "abc"[: ARITY[name]]
    parameters = ", ".join(f"{letter}: Tensor" for letter in letters)
    primitive = tn.define(
        f"""op primitive_{name}_{dtype.itemsize}({parameters}) -> Tensor {{
              kind pointwise; dtypes floating -> promote; backward none
              forward @{name}({", ".join(letters)})
            }}"""
    )
    with np.errstate(all="ignore"):
        arguments = arguments_for(name, kind)
        tensors = [tn.from_numpy(each) for each in arguments]
        got = values_of(primitive(*(each.to(DEVICE) for each in tensors)))
        wanted = values_of(primitive(*(x if name == "nextafter" else x.double() for x in tensors)))
        rounded = wanted.astype(kind)
        size = np.maximum(np.abs(wanted), size_of_terms(name, arguments))
        unit = np.spacing(np.minimum(size, np.finfo(kind).max * 0.75).astype(kind))
        errors = np.nan_to_num(np.abs(got - wanted) / unit, nan=np.inf)
    errors[np.isinf(got) & (got == rounded) | np.isnan(got) & np.isnan(wanted)] = 0
    if BOUND[name] <= 4 and name not in ("maximum", "minimum"):
        errors[(wanted == 0) & (np.signbit(got) != np.signbit(wanted))] = np.inf
    return arguments, errors


@pytest.mark.parametrize("dtype", WIDE, ids=str)
@pytest.mark.parametrize("name", ARITY)
def test_a_primitive_is_within_its_bound(name, dtype):
    arguments, errors = errors_of(name, dtype)
    bound = BOUND[name] * (2 if dtype == tn.float64 else 1)
    assert errors.max() <= bound, [each[errors.argmax()] for each in arguments]


def test_every_bound_is_of_a_primitive():
    assert set(BOUND) == set(ARITY)


def test_a_power_that_is_a_float_is_exact():
    bases, exponents = np.meshgrid(np.arange(-40.0, 41), np.arange(25.0))
    is_float = np.abs(bases**exponents) <= 2**24
    a, b = (tn.from_numpy(each[is_float]).float().to(DEVICE) for each in (bases, exponents))
    np.testing.assert_array_equal(values_of(a**b), (bases**exponents)[is_float])


TEMPTING = ["x - x + y", "x * 0 + y", "x + y - y", "-x + x + y", "x / x + y", "x - y + y"]


@pytest.mark.parametrize("number", range(len(TEMPTING)), ids=TEMPTING)
def test_arithmetic_is_not_simplified(number):
    tempting = tn.define(
        f"""op tempting_{number}(x: Tensor, y: Tensor) -> Tensor {{
              kind pointwise; dtypes floating -> promote; backward none
              forward {TEMPTING[number]}
            }}"""
    )
    x, y = tn.tensor([np.inf, np.nan, 1.0, -2.0]), tn.tensor([1.0, 1.0, 1e30, np.inf])
    got = tempting(x.to(DEVICE), y.to(DEVICE))
    np.testing.assert_array_equal(values_of(got), values_of(tempting(x, y)))


@pytest.mark.parametrize("dtype", [tn.float16, tn.bfloat16], ids=str)
def test_every_16_bit_float_steps_and_scales_as_on_the_cpu(dtype):
    def stepped(x):
        powers = (tn.arange(x.numel(), device=x.device) % 61 - 30).to(dtype)
        return [tn.nextafter(x, -x), tn.nextafter(x, x.abs() + 1), tn.ldexp(x, powers), *x.frexp()]

    x = tn.arange(-(2**15), 2**15).to(tn.int16).view(dtype)
    for got, wanted in zip(stepped(x.to(DEVICE)), stepped(x), strict=True):
        np.testing.assert_array_equal(values_of(got), values_of(wanted))
