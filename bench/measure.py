"""Takes the measurements. Each library runs in a process of its own, in alternation."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .rows import ROWS, Row

THREADS = 2
OPERATOR_ROUNDS = 6
TRAINING_ROUNDS = 3
REQUIRED_ACCURACY = 0.87

Filter = Callable[[str], bool]


class BenchmarkError(Exception):
    """A program failed, or gave a wrong result."""


@dataclass
class Timing:
    """Seconds, many times over. A row that PyTorch has no form of leaves its list empty."""

    name: str
    tenon: list[float] = field(default_factory=list)
    torch: list[float] = field(default_factory=list)
    flops: float = 0


def output_of(*command: str | Path) -> str:
    # These two override OpenBLAS's own choice of kernels.
    unwanted = "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    for name in "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS":
        environment[name] = str(THREADS)
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise BenchmarkError(f"{' '.join(map(str, command))} ended with status {done.returncode}")
    return done.stdout


def python_output(module: str, *arguments: str) -> str:
    return output_of(sys.executable, "-m", f"bench.{module}", *arguments)


def describe_library(library: str) -> str:
    return str(json.loads(python_output("worker", library, "."))["description"])


def check_outputs(row: Row, ours: Path, theirs: Path) -> None:
    try:
        np.testing.assert_allclose(
            np.load(ours), np.load(theirs), row.tolerance, row.tolerance, strict=True
        )
    except AssertionError as error:
        raise BenchmarkError(f"{row.name}: Tenon's output is not PyTorch's{error}") from error


def operator_timings(wanted: Filter) -> Iterator[Timing]:
    rows = {str(index): row for index, row in enumerate(ROWS) if wanted(row.name)}
    timings = {index: Timing(row.name, flops=row.flops) for index, row in rows.items()}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(OPERATOR_ROUNDS if rows else 0):
            for library in "tenon", "torch":
                measured = json.loads(python_output("worker", library, folder, *rows))["timings"]
                for index, seconds in measured.items():
                    getattr(timings[index], library).extend(seconds)
            for index, row in rows.items():
                ours, theirs = (Path(folder, f"{name}-{index}.npy") for name in ("tenon", "torch"))
                check_outputs(row, ours, theirs)
    yield from timings.values()


def epoch_seconds(output: str) -> list[float]:
    accuracy = float(output.split()[-1])
    if accuracy < REQUIRED_ACCURACY:
        raise BenchmarkError(f"training reached an accuracy of only {accuracy}")
    return [float(seconds) for seconds in re.findall(r"([\d.]+) s$", output, re.MULTILINE)]


def training_timings(wanted: Filter, build: Path) -> Iterator[Timing]:
    peers = {
        "epoch of the example": [],
        "epoch of the example, PyTorch's AdamW fused": ["--fused"],
    }
    timings = [Timing(name) for name in peers if wanted(name)]
    for _ in range(TRAINING_ROUNDS if timings else 0):
        ours = epoch_seconds(output_of(build / "examples/fashion_mnist"))
        for timing in timings:
            timing.tenon += ours
            timing.torch += epoch_seconds(python_output("torch_training", *peers[timing.name]))
    yield from timings


def c_timings(wanted: Filter, build: Path) -> Iterator[Timing]:
    name = "add, 8 floats, from C"
    if wanted(name):
        yield Timing(name, [float(s) for s in output_of(build / "bench/bench_small_add").split()])
