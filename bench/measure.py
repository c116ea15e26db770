"""Checks a case's results against PyTorch's, and times it in each library by turns."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from .case import BenchmarkError, Case
from .processes import Worker


@dataclass(frozen=True)
class Effort:
    rounds: int
    seconds: float  # for each library in each round


QUICK = Effort(3, 0.02)


def format_seconds(seconds: float) -> str:
    units = ("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)
    unit, scale = next((pair for pair in units if seconds >= 0.9995 * pair[1]), ("ns", 1e-9))
    return f"{seconds / scale:.3g} {unit}"


def difference(case: Case, found: Any, expected: Any) -> str | None:
    if (found.shape, found.dtype) != (expected.shape, expected.dtype):
        return f"is {found.dtype}{found.shape}, not {expected.dtype}{expected.shape}"
    if case.compare == "shapes" or np.array_equal(found, expected, equal_nan=True):
        return None
    if case.compare == "magnitudes":
        found, expected = abs(found), abs(expected)
    if not np.issubdtype(expected.dtype, np.inexact):
        return f"differs in {(found != expected).sum()} elements"
    scale = abs(expected[np.isfinite(expected)]).astype(np.float64).mean()
    wrong = ~np.isclose(found, expected, case.tolerance, case.tolerance * scale, equal_nan=True)
    if not wrong.any():
        return None
    return f"has {found[wrong][0]} for {expected[wrong][0]}, and {wrong.sum() - 1} more that differ"


def check_results(case: Case, library: str, found_path: Path, expected_path: Path) -> None:
    with np.load(found_path) as found, np.load(expected_path) as expected:
        if len(found) != len(expected):
            raise BenchmarkError(f"{library} gave {len(found)} results, not {len(expected)}")
        for index, name in enumerate(expected):
            if problem := difference(case, found[name], expected[name]):
                raise BenchmarkError(f"{library}'s result {index} {problem}")


def measure(case: Case, expressions: dict[Worker, str], effort: Effort) -> dict[str, float]:
    """The median seconds of a call, by library. The first worker's results are the reference.
    Gives nothing for the backward of what has no gradient there."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{worker.library}.npz") for worker in expressions]
        for (worker, expression), path in zip(expressions.items(), paths, strict=True):
            if not worker.ask("prepare", expression, case.backward, str(path)):
                if path == paths[0]:
                    return {}
                raise BenchmarkError(f"{worker.library} has no gradient")
            if path != paths[0]:
                check_results(case, worker.library, path, paths[0])
    samples: dict[Worker, list[float]] = {worker: [] for worker in expressions}
    for _ in range(effort.rounds):
        for worker, seconds in samples.items():
            seconds += worker.ask("time", effort.seconds)
    return {worker.library: median(seconds) for worker, seconds in samples.items()}
