"""Times every operator that PyTorch has too, forward and with its backward."""

import argparse
import sys
from fnmatch import fnmatch
from pathlib import Path
from statistics import geometric_mean

from ..case import BenchmarkError
from ..measure import QUICK, Effort, format_seconds, measure
from ..processes import Setting, Worker
from .cases import Use, unswept, uses

FULL = Effort(4, 0.025)

Ratios = dict[str, list[float]]  # by operator, one for each of its timings


def is_wanted(use: Use, patterns: list[str]) -> bool:
    names = use.label, use.label.partition(":")[0], use.operator.split(".")[-1], f"@{use.family}"
    return not patterns or any(fnmatch(name, pattern) for name in names for pattern in patterns)


def time_use(use: Use, workers: list[Worker], effort: Effort) -> list[float]:
    ratios, cells = [], []
    for case in use.cases:
        if seconds := measure(case, dict.fromkeys(workers, case.expression), effort):
            ratios.append(seconds["torch"] / seconds["tenon"])
            ours, theirs = (format_seconds(seconds[library]) for library in ("tenon", "torch"))
            cells.append(f"{ours:>9} {theirs:>9} {ratios[-1]:7.2f}x")
    print(f"{use.family:14}{use.label:42}{'   '.join(cells)}", flush=True)
    return ratios


def summarise(families: dict[str, Ratios]) -> None:
    """An operator's speed-up is the geometric mean of its timings; the lowest is of any timing."""
    everything: Ratios = {}
    for family in families.values():
        for name, ratios in family.items():
            everything.setdefault(name, []).extend(ratios)
    print("\n| family | operators | geometric mean | at 1x or better | in every timing | lowest |")
    print("| --- | ---: | ---: | ---: | ---: | --- |")
    for name, operators in (families | {"all": everything}).items():
        means = [geometric_mean(ratios) for ratios in operators.values()]
        worst = {operator: min(ratios) for operator, ratios in operators.items()}
        lowest = min(worst, key=worst.__getitem__)
        print(
            f"| {name} | {len(means)} | {geometric_mean(means):.2f}x"
            f" | {sum(mean >= 1 for mean in means) / len(means):.0%}"
            f" | {sum(ratio >= 1 for ratio in worst.values()) / len(means):.0%}"
            f" | {worst[lowest]:.2f}x `{lowest}` |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.sweep", description=__doc__)
    parser.add_argument("patterns", nargs="*", help="globs on operators' names, or @FAMILY")
    parser.add_argument("--build", type=Path, default=Path("build"), help="CMake's build folder")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--quick", action="store_true", help="take fewer samples")
    options = parser.parse_args()
    wanted = [use for use in uses() if is_wanted(use, options.patterns)]
    if not wanted:
        sys.exit(f"sweep: no operator matches {' or '.join(options.patterns)}")
    missing = [] if options.patterns else unswept(options.build / "tenon")
    failures = [f"{name}: no line times it" for name in missing]

    families: dict[str, Ratios] = {}
    setting, effort = Setting(options.threads), QUICK if options.quick else FULL
    print(f"{'':56}{'Tenon':>9} {'PyTorch':>9} {'forward':>8}{'with the backward':>31}")
    with Worker("torch", setting) as torch, Worker("tenon", setting) as tenon:
        for use in wanted:
            try:
                ratios = time_use(use, [torch, tenon], effort)
            except BenchmarkError as error:
                failures.append(f"{use.label}: {error}")
            else:
                families.setdefault(use.family, {}).setdefault(use.operator, []).extend(ratios)
    if families:
        summarise(families)
    if failures:
        sys.exit("\n".join(["", *failures]))


if __name__ == "__main__":
    main()
