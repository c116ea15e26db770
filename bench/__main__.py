"""Times Tenon beside PyTorch, and prints one Markdown table."""

import argparse
import json
import platform
import re
import sys
from pathlib import Path
from statistics import median

from . import measure
from .measure import THREADS, BenchmarkError, Timing


def processor_name() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return model[1] if model else platform.machine()


def format_seconds(samples: list[float]) -> str:
    if not samples:
        return ""
    seconds = median(samples)
    units = ("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)
    unit, scale = next((pair for pair in units if seconds >= 0.9995 * pair[1]), ("ns", 1e-9))
    return f"{seconds / scale:.3g} {unit}"


def format_row(timing: Timing, peak: float) -> str:
    ours = median(timing.tenon)
    ratio = f"{median(timing.torch) / ours:.2f}x" if timing.torch else ""
    rate = timing.flops / ours
    note = f"{rate / 1e9:.0f} GFLOP/s, {rate / peak:.0%} of peak" if rate else ""
    cells = timing.name, format_seconds(timing.tenon), format_seconds(timing.torch), ratio, note
    return f"| {' | '.join(cells)} |"


def report(words: list[str], build: Path) -> None:
    def wanted(name: str) -> bool:
        return not words or any(word.casefold() in name.casefold() for word in words)

    timings = [
        *measure.training_timings(wanted, build),
        *measure.operator_timings(wanted),
        *measure.c_timings(wanted, build),
    ]
    if not timings:
        raise BenchmarkError(f"no row's name contains {' or '.join(words)}")
    machine = json.loads(measure.output_of(build / "bench/bench_machine"))
    print(
        f"- {processor_name()}, {THREADS} threads: {machine['flops'] / 1e9:.0f} GFLOP/s float32"
        f" peak ({machine['isa']}); copies read and write"
        f" {machine['bytes_per_second'] / 1e9:.1f} GB/s",
        f"- Tenon {measure.describe_library('tenon')}",
        f"- PyTorch {measure.describe_library('torch')}",
        f"- Python {platform.python_version()}. Times are medians, and include allocation.",
        "",
        "| row | Tenon | PyTorch | speed-up | Tenon's rate |",
        "| --- | ---: | ---: | ---: | --- |",
        *(format_row(timing, machine["flops"]) for timing in timings),
        sep="\n",
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose names contain one of these")
    parser.add_argument("--build", type=Path, default=Path("build"), help="CMake's build folder")
    options = parser.parse_args()
    print("Timing. Every row together takes about three minutes.", file=sys.stderr)
    try:
        report(options.words, options.build)
    except BenchmarkError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
