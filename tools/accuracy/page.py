"""The text of docs/accuracy.md, and reading its figures back."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from pathlib import Path

from .functions import Function
from .measuring import DTYPES, REFERENCE_BITS, SCREENED, Worst

PATH = Path(__file__).resolve().parents[2] / "docs" / "accuracy.md"

# For each dtype: Tenon's, Tenon's baseline's and PyTorch's worst errors.
Findings = list[list[list[Worst]]]

INTRODUCTION = """\
# Accuracy

The worst error found in each elementary and special function of a real argument. `make accuracy`
measures these and writes this page, and `make conformance` fails if it lacks a function or
understates an error.

## Method

An error is the distance from mpmath {mpmath}'s value at {bits} bits, in units in the last place
(ULP) of that value, so a correctly rounded function has 0.5. Figures are rounded up. A subnormal
result counts in the spacing of subnormals, so flushing one to zero costs millions of ULP, and NaN
in place of a number is an infinite error.

Inputs are seeded. They come from every binade of the stated range, subnormals included; evenly
from where the function bends; and from every distance to its zeros and poles, to where it
overflows or underflows, and to where one approximation gives way to another. In float64, mpmath
checks from {least:,} to {most:,} inputs of a function, as its speed allows. In float32,
{screened:,} inputs are compared with the float64 function, and mpmath checks the worst of them and
a tenth as many others as in float64. A sample is no proof: the true worst case may be somewhat
larger, above all in float64.

The first figure is with fused multiply-add, measured on `{isa}`. The one in brackets, given where
it differs, is with `TENON_ISA=baseline` on {machine}, and the last is PyTorch {torch}'s on the
same inputs. float16 and bfloat16 are computed in float32 and rounded once. Aliases are left out.

`gelu`, `silu` and `mish` have their worst errors far to the left, where `x` multiplies a weight
that is already subnormal. For speed, float32 `gelu` takes that weight from a shorter `ndtr`.
"""

NEAR_ZEROS = """
## Near zeros

A function marked † reaches zero where larger terms cancel. Their rounding errors stay while the
result vanishes, so the error in ULP of the result has no useful bound there, short of a separate
approximation round every zero. The absolute error stays small. Here, a result that is smaller than
the stated size counts in ULP of that size, and the absolute error is the largest among such
results.

| function | inputs | size | float32 | absolute | PyTorch | float64 | absolute | PyTorch |
| --- | --- | --- | --- | --- | --- | --- | --- | --- |"""

HEADING = """
## {family}

| function | inputs | float32 | at | PyTorch | float64 | at | PyTorch |
| --- | --- | --- | --- | --- | --- | --- | --- |"""


def figure(value: float) -> str:
    """Two digits, rounded up."""
    if math.isinf(value):
        return "inf"
    rounded = float(Context(2, ROUND_CEILING).create_decimal(repr(value)))
    return f"{rounded:g}" if rounded == 0 or 0.01 <= rounded < 1e4 else f"{rounded:.1e}"


def ulp_cell(own: Worst, baseline: Worst) -> str:
    first, second = figure(own.ulps), figure(baseline.ulps)
    return first if first == second else f"{first} ({second})"


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def plain_row(function: Function, findings: Findings) -> str:
    cells = [f"`{function.label}`" + " †" * bool(function.scale), str(function.inputs)]
    for own, baseline, peer in findings:
        at = ", ".join(map(str, own[0].at))
        cells += [ulp_cell(own[0], baseline[0]), at, figure(peer[0].ulps)]
    return row(*cells)


def scaled_row(function: Function, size: str, findings: Findings) -> str:
    cells = [f"`{function.label}`", str(function.inputs), size]
    for own, baseline, peer in findings:
        cells += [ulp_cell(own[1], baseline[1]), figure(own[1].absolute), figure(peer[1].ulps)]
    return row(*cells)


def lines_of(measured: dict[str, list[tuple[Function, Findings]]], **setting: str) -> Iterator[str]:
    everything = [pair for pairs in measured.values() for pair in pairs]
    counts = [function.count for function, _ in everything]
    introduction = INTRODUCTION.format(
        bits=REFERENCE_BITS, screened=SCREENED, least=min(counts), most=max(counts), **setting
    )
    yield "\n\n".join(textwrap.fill(paragraph, 100) for paragraph in introduction.split("\n\n"))
    for family, pairs in measured.items():
        yield HEADING.format(family=family)
        yield from (plain_row(*pair) for pair in pairs)
    yield NEAR_ZEROS
    for function, findings in everything:
        if function.scale:
            yield scaled_row(function, function.scale.words, findings)


@dataclass(frozen=True)
class Claim:
    """What the page says of one function in one dtype."""

    at: list[float]
    limits: list[list[float]]  # plain, then by its scale; each with the baseline's if that differs


def read_claim(text: str, function: Function, dtype: str) -> Claim | None:
    start = rf"^\| `{re.escape(function.label)}`(?: †)? \| {re.escape(str(function.inputs))} \| "
    rows = [found.split(" | ") for found in re.findall(start + r"(.*) \|$", text, re.MULTILINE)]
    if len(rows) != 1 + bool(function.scale):
        return None
    cells = [cells[-6:][3 * DTYPES.index(dtype) :] for cells in rows]
    limits = [[float(part.strip("()")) for part in cell[0].split()] for cell in cells]
    return Claim([float(part) for part in cells[0][1].split(", ")], limits)
