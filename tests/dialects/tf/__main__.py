"""Compares every function of tf.math with Tenon's, or those whose names match the arguments. A full
run leaves its coverage in BUILD/reference."""

import inspect
import logging
import os
import sys
import warnings
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import tensorflow as tf

import tenon as tn

from .comparing import DTYPES, Comparison, MismatchError
from .differences import DIFFERENCES
from .samples import SAMPLES, Maker

NAMES = [name for name, value in inspect.getmembers(tf.math, inspect.isfunction) if name[0] != "_"]
PAGE = Path(os.environ.get("BUILD", "build")) / "reference/coverage-tf.md"


@dataclass
class Row:
    """The verdicts on one function."""

    name: str
    counts: Counter = field(default_factory=Counter)
    dtypes: dict = field(default_factory=dict)  # as an ordered set
    varied: set = field(default_factory=lambda: {"name"})
    excused: Counter = field(default_factory=Counter)

    def fail(self, problem):
        difference = next((each for each in DIFFERENCES if each.covers(self.name, problem)), None)
        if difference:
            self.excused[difference] += 1
        else:
            self.counts["failed"] += 1
            print(f"FAIL tf::{self.name} {problem}")

    def require(self, holds, problem):
        if holds:
            self.counts["passed"] += 1
        else:
            self.fail(problem)


def phrase(value):
    if isinstance(value, np.ndarray):
        return f"{value.dtype.name}{list(value.shape)}"
    if isinstance(value, list) and len(value) > 6:
        return f"[{phrase(value[0])}, ...]"
    if isinstance(value, list):
        return f"[{', '.join(map(phrase, value))}]"
    return getattr(value, "__name__", repr(value))


def describe(dtype, sample):
    words = [*map(phrase, sample.args), *(f"{k}={phrase(v)}" for k, v in sample.kwargs.items())]
    return f"{np.dtype(dtype).name} ({', '.join(words)})"


def category(dtype):
    return {"b": "bool", "u": "integer", "i": "integer", "c": "complex"}.get(np.dtype(dtype).kind)


def default_of(param):
    default = param.get("default", inspect.Parameter.empty)
    return tf.as_dtype(default["dtype"]) if isinstance(default, dict) else default


def check_signature(row, signature):
    params = tn.schema(f"tf::{row.name}")["overloads"][0]["params"]
    found = [(param["name"], default_of(param)) for param in params]
    defaults = {name: param.default for name, param in signature.parameters.items()}
    expected = list((defaults | {"name": None}).items())
    row.require(found == expected, f"the parameters are {found}, not {expected}")


def check_accepted(row, signature, dtype, comparison):
    sample = comparison.sample
    try:
        row.counts["gradients"] += comparison.check()
    except (MismatchError, tn.TenonError) as error:
        row.fail(f"{describe(dtype, sample)}: {error}")
        return
    row.counts.update(["passed", "results"])
    row.dtypes[np.dtype(dtype).name] = None
    for name, value in signature.bind(*sample.args, **sample.kwargs).arguments.items():
        if phrase(value) != phrase(signature.parameters[name].default):
            row.varied.add(name)


def check_refused(row, dtype, comparison):
    ours, theirs = str(comparison.tenon_refusal() or ""), str(comparison.refusal)[-99:]
    problem = f"the refusal is {ours!r}; TensorFlow's is {theirs!r}"
    call = describe(dtype, comparison.sample)
    row.require(ours.startswith(f"tf::{row.name}"), f"{call}: {problem}")


def check_function(name):
    """Tenon must refuse what TensorFlow does, but may take the rest of a category of dtypes."""
    row, signature = Row(name), inspect.signature(getattr(tf.math, name))
    check_signature(row, signature)
    calls = {dtype: [Comparison(name, s) for s in SAMPLES[name](Maker(dtype))] for dtype in DTYPES}
    accepted = {dtype: sum(not each.refusal for each in calls[dtype]) for dtype in DTYPES}
    # A call without elements can get by in a dtype that has no kernel.
    taken = [dtype for dtype in DTYPES if 2 * accepted[dtype] > max(accepted.values())]
    for dtype in DTYPES:
        lacks_kernel = dtype not in taken and category(dtype) in map(category, taken)
        for comparison in calls[dtype]:
            if dtype in taken and not comparison.refusal:
                check_accepted(row, signature, dtype, comparison)
            elif comparison.refusal and not lacks_kernel:
                check_refused(row, dtype, comparison)
    unvaried = set(signature.parameters) - row.varied
    row.require(not unvaried, f"no sample has {unvaried} away from the default")
    return row


def coverage_page(rows):
    lines = [
        "# Coverage of tf.math\n",
        "`make conformance` wrote this page. It counts the calls whose results and whose gradients",
        "agreed with the reference, and those that differ as docs/tf-math.md says.\n",
        "| function | reference | dtypes | results | gradients | differing |",
        "| --- | --- | --- | ---: | ---: | ---: |",
    ]
    lines += [
        f"| `{row.name}` | TensorFlow {tf.__version__} | {', '.join(row.dtypes)}"
        f" | {row.counts['results']} | {row.counts['gradients']} | {row.excused.total()} |"
        for row in rows
    ]
    return "\n".join(lines) + "\n"


def main(patterns):
    warnings.simplefilter("ignore")
    tf.get_logger().setLevel(logging.ERROR)
    names = [name for name in NAMES if any(fnmatchcase(f"tf::{name}", p) for p in patterns or "*")]
    rows = [check_function(name) for name in names]
    counts = sum((row.counts for row in rows), Counter())
    excused = sum((row.excused for row in rows), Counter())
    for difference in DIFFERENCES:
        if excused[difference]:
            print(f"{excused[difference]} excepted in tf.math: {difference.reason}")
        elif not patterns:
            print(f"FAIL tf.math: an exception no longer applies: {difference.reason}")
            counts["failed"] += 1
    if not patterns:
        PAGE.write_text(coverage_page(rows))
    whole = sum(row.counts["results"] > 0 and not row.counts["failed"] for row in rows)
    print(f"{whole} of {len(names)} functions agree with TensorFlow {tf.__version__}")
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
