"""Times Tenon beside its peers. Prints a table, and leaves it with a chart in BUILD/bench."""

import argparse
import json
import platform
import re
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from . import table
from .case import BenchmarkError
from .chart import chart
from .measure import QUICK, Effort
from .operators import operator_timings
from .processes import Setting, Worker
from .programs import program_timings
from .timing import Timing

FULL = Effort(7, 0.06)
PROGRAM_ROUNDS = 3
LIBRARIES = {"Tenon": "tenon", "PyTorch": "torch", "NumPy": "numpy"}


def processor_name() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return model[1] if model else platform.machine()


def preamble(machine: dict[str, Any], setting: Setting) -> Iterator[str]:
    yield (
        f"- {processor_name()}, {machine['isa']}, {setting.threads} threads:"
        f" {machine['flops'] / 1e9:.0f} GFLOP/s in float32"
    )
    for place in "cache", "memory":
        copy, read = (machine[f"{place} {job}"] / 1e9 for job in ("copy", "read"))
        yield f"- In {place}, a copy reads and writes {copy:.0f} GB/s; a read alone, {read:.0f}"
    for title, library in LIBRARIES.items():
        with Worker(library, setting) as worker:
            yield f"- {title} {worker.description}"
    others = (f"{name} {version(name)}" for name in ("onnxruntime", "transformers", "timm"))
    yield f"- {', '.join(others)}, Python {platform.python_version()}\n"


def run(words: list[str], build: Path, quick: bool, setting: Setting) -> None:
    def wanted(name: str) -> bool:
        return not words or any(word.casefold() in name.casefold() for word in words)

    machine = json.loads(setting.output_of(build / "bench/bench_machine"))
    others = {} if quick else {"one thread": Setting(1)}
    if not quick and machine["isa"] == "avx512":
        others["AVX2"] = Setting(setting.threads, avx2_only=True)
    effort, rounds = (QUICK, 1) if quick else (FULL, PROGRAM_ROUNDS)
    columns = [
        {timing.name: timing for timing in operator_timings(wanted, machine, other, effort)}
        for other in others.values()
    ]
    lines = [*([] if quick else preamble(machine, setting)), table.heading(list(others))]
    print(*lines, sep="\n")
    timings: list[Timing] = []
    for source in (
        program_timings(wanted, build, setting, rounds),
        operator_timings(wanted, machine, setting, effort),
    ):
        for timing in source:
            timings.append(timing)
            lines.append(table.line(timing, [column.get(timing.name) for column in columns]))
            print(lines[-1], flush=True)
    if not timings:
        raise BenchmarkError(f"no row's name contains {' or '.join(words)}")
    title = f"Tenon's speed over PyTorch's: {processor_name()}, {setting.threads} threads"
    (build / "bench/table.md").write_text("\n".join(lines) + "\n")
    (build / "bench/chart.svg").write_text(chart(timings, title))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose names contain one of these")
    parser.add_argument("--build", type=Path, default=Path("build"), help="CMake's build folder")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--quick", action="store_true", help="few samples, and one setting")
    options = parser.parse_args()
    try:
        run(options.words, options.build, options.quick, Setting(options.threads))
    except BenchmarkError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
