"""Runs a function on its inputs, and finds its worst error."""

from __future__ import annotations

import importlib
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

import mpmath as mp  # type: ignore[import-not-found, import-untyped, unused-ignore]
import numpy as np

from .functions import Function
from .sampling import Array, Source

DTYPES = "float32", "float64"
REFERENCE_BITS = 160

# float32 inputs are screened against the float64 function, and the worst go on to mpmath.
SCREENED, PASSED_ON = 2**19, 8

# Takes the name of an operator, and its arguments with arrays for tensors.
Evaluator = Callable[[str, list[object]], Array]


@dataclass(frozen=True)
class Worst:
    ulps: float
    absolute: float
    at: tuple[Array, ...]


def evaluate(library_name: str, name: str, arguments: list[object]) -> Array:
    library = importlib.import_module(library_name)
    tensors = [library.from_dlpack(a) if isinstance(a, np.ndarray) else a for a in arguments]
    return attrgetter(name)(library)(*tensors).numpy().copy()


def instruction_set() -> str:
    return str(importlib.import_module("tenon").isa())


def apply(evaluator: Evaluator, function: Function, inputs: list[Array]) -> Array:
    return evaluator(function.name, [*function.before, *inputs, *function.after])


def draw(function: Function, dtype: str, count: int, batch: int) -> list[Array]:
    seed = zlib.crc32(str(function.inputs).encode()), batch
    columns = [column.astype(dtype) for column in function.inputs(Source(seed, count, dtype))]
    finite = np.isfinite(columns).all(axis=0)
    return [column[finite] for column in columns]


def to_long_double(value: object) -> Array:
    """Keeps 64 bits or more. What is far out of range may become zero or infinite."""
    if not mp.isfinite(value):
        return np.longdouble(float(mp.mpf(value)))
    fraction, exponent = mp.frexp(value)
    high = float(fraction)
    return np.ldexp(np.longdouble(high) + float(fraction - high), max(-9999, min(exponent, 9999)))


def exact_values(function: Function, inputs: list[Array]) -> Array:
    """NaN where the function has no value, as at a pole whose two sides differ."""
    with mp.workprec(REFERENCE_BITS):
        rows = zip(*(column.tolist() for column in inputs), strict=True)
        return np.array([to_long_double(function.exact(*map(mp.mpf, row))) for row in rows])


def errors_of(got: Array, exact: Array, scale: Array = 0) -> tuple[Array, Array]:
    """In units of the last place of the larger of `exact` and `scale`, and as they are. Whatever
    overflows counts as the next power of two after the largest number."""
    limits = np.finfo(got.dtype)
    wide = np.promote_types(exact.dtype, np.float64).type
    top = np.ldexp(wide(1), limits.maxexp)
    exact = exact.clip(-top, top)
    absolute = np.abs(got.astype(wide).clip(-top, top) - exact)
    absolute = np.where(np.isnan(exact), 0, np.where(np.isnan(got), np.inf, absolute))
    size = np.fmax(np.fmax(np.abs(exact), scale), limits.smallest_normal)
    return np.ldexp(absolute, limits.nmant + 1 - np.frexp(size)[1]), absolute


def scales_of(function: Function, inputs: list[Array]) -> list[Array]:
    """An error is counted plainly, and by the function's scale if it has one."""
    return [0, function.scale.of(inputs[0].astype(np.float64))] if function.scale else [0]


def worst_of(
    evaluator: Evaluator, function: Function, inputs: list[Array], exact: Array
) -> list[Worst]:
    got, found = apply(evaluator, function, inputs), []
    for scale in scales_of(function, inputs):
        ulps, absolute = errors_of(got, exact, scale)
        at = np.argmax(ulps)
        near_zero = absolute[np.abs(exact) <= scale].max(initial=0)
        found.append(Worst(float(ulps[at]), float(near_zero), tuple(x[at] for x in inputs)))
    return found


def suspects(function: Function, evaluators: list[Evaluator]) -> list[Array]:
    """The float32 inputs on which each evaluator is furthest from the first one's float64."""
    inputs = draw(function, "float32", SCREENED, 2)
    wide = apply(evaluators[0], function, [column.astype(np.float64) for column in inputs])
    chosen = []
    for evaluator in evaluators:
        got = apply(evaluator, function, inputs)
        for scale in scales_of(function, inputs):
            ulps, _ = errors_of(got, wide, scale)
            chosen += list(np.argpartition(ulps, -PASSED_ON)[-PASSED_ON:])
    return [column[chosen] for column in inputs]


def quick_inputs(function: Function, dtype: str) -> list[Array]:
    """A small part of the inputs of `measure`."""
    return draw(function, dtype, function.count // 40, 0)


def measure(function: Function, dtype: str, evaluators: list[Evaluator]) -> list[list[Worst]]:
    """What `worst_of` finds for each evaluator, on the same inputs."""
    parts = [quick_inputs(function, dtype)]
    if dtype == "float32":
        parts += [draw(function, dtype, function.count // 10, 1), suspects(function, evaluators)]
    else:
        parts += [draw(function, dtype, function.count, 1)]
    inputs = [np.concatenate(columns) for columns in zip(*parts, strict=True)]
    exact = exact_values(function, inputs)
    return [worst_of(evaluator, function, inputs, exact) for evaluator in evaluators]
