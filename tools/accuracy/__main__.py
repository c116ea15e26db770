"""Writes docs/accuracy.md. Given patterns, it only prints the rows of those functions."""

from __future__ import annotations

import os
import platform
import sys
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from importlib.metadata import version
from multiprocessing import get_context

import numpy as np

from . import page
from .functions import families
from .measuring import DTYPES, Evaluator, evaluate, instruction_set, measure

BASELINE = "TENON_ISA", "baseline"


def main() -> None:
    patterns = sys.argv[1:]
    np.seterr(all="ignore")
    measured = {}
    # The instruction set is chosen as the library loads, so the baseline has a process of its own.
    with ProcessPoolExecutor(1, get_context("spawn"), os.putenv, BASELINE) as baseline:
        if baseline.submit(instruction_set).result() != "baseline":
            sys.exit("the library was loaded before TENON_ISA could be set")
        evaluators: list[Evaluator] = [
            partial(evaluate, "tenon"),
            lambda name, arguments: baseline.submit(evaluate, "tenon", name, arguments).result(),
            partial(evaluate, "torch"),
        ]
        for family, functions in families().items():
            pairs = []
            for function in functions:
                if not patterns or any(fnmatchcase(function.name, p) for p in patterns):
                    findings = [measure(function, dtype, evaluators) for dtype in DTYPES]
                    print(page.plain_row(function, findings), flush=True)
                    if function.scale:
                        print(page.scaled_row(function, function.scale.words, findings))
                    pairs.append((function, findings))
            measured[family] = pairs
    if not patterns:
        lines = page.lines_of(
            measured,
            mpmath=version("mpmath"),
            torch=version("torch"),
            isa=instruction_set(),
            machine=platform.machine(),
        )
        page.PATH.write_text("\n".join([*lines, ""]), encoding="utf-8")


if __name__ == "__main__":
    main()
