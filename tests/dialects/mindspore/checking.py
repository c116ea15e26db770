"""Checks each operator against a reference, on all its samples."""

import sys
import warnings
from fnmatch import fnmatchcase

import numpy as np

import tenon as tn

from ..sampling import Maker
from ..verdicts import PAGES, Row, conclude, describe, phrase, write_coverage
from .comparing import Comparison, MismatchError, parameters
from .laws import LAWS
from .samples import SAMPLES

NAMES = sorted(set(tn.mindspore.__all__) - {"ops"})


def default_of(param):
    default = param.get("default")
    return getattr(np, default["dtype"]) if isinstance(default, dict) else default


def note_variations(row, comparison):
    for key, value in comparison.arguments.items():
        param = comparison.params[key]
        if "default" not in param or phrase(value) != phrase(default_of(param)):
            row.varied.add(key)
        if isinstance(value, str):
            row.varied.add(f"{key}={value.lower()}")


def wanted_variations(name):
    for key, param in parameters(name).items():
        yield key
        others = [each for each in param.get("choices", []) if each != param.get("default")]
        yield from (f"{key}={each.lower()}" for each in others)


def check_accepted(row, dtype, comparison):
    try:
        row.counts["gradients"] += comparison.check()
    except (MismatchError, tn.TenonError) as error:
        row.fail(f"{describe(dtype, comparison.sample)}: {error}")
    else:
        row.counts.update(["passed", "results"])
        row.dtypes[np.dtype(dtype).name] = None
    note_variations(row, comparison)


def check_refused(row, dtype, comparison):
    ours, theirs = str(comparison.tenon_refusal() or ""), " ".join(str(comparison.refusal).split())
    problem = f"the refusal is {ours!r}; the reference's is {theirs[:150]!r}"
    call = describe(dtype, comparison.sample)
    row.require(ours.startswith(f"mindspore::{row.name}"), f"{call}: {problem}")
    note_variations(row, comparison)


def check_samples(row, reference):
    """Tenon may take a dtype that the reference lacks, but must refuse what that does in all."""
    calls = {
        dtype: [Comparison(reference, row.name, each) for each in SAMPLES[row.name](Maker(dtype))]
        for dtype in reference.DTYPES
    }
    for dtype, comparisons in calls.items():
        for comparison in comparisons:
            if not comparison.refusal:
                check_accepted(row, dtype, comparison)
    for index, comparison in enumerate(calls[np.float32]):
        if all(each[index].refusal for each in calls.values() if index < len(each)):
            check_refused(row, np.float32, comparison)
    unvaried = sorted(set(wanted_variations(row.name)) - row.varied)
    row.require(not unvaried, f"no sample varies {unvaried}")


def check_operator(name, reference):
    row = Row("mindspore", name, reference.DIFFERENCES)
    reference.check_signature(row, parameters(name))
    if name in LAWS:
        LAWS[name](row)
    else:
        check_samples(row, reference)
    row.require(row.counts["results"], "no result was compared")
    return row


def save_coverage(side, rows, reference):
    lines = (
        row.line("its documented law" if row.name in LAWS else reference.TITLE) for row in rows
    )
    (PAGES.parent / f"coverage-mindspore.{side}").write_text("\n".join(lines))
    parts = [path.read_text() for path in PAGES.parent.glob("coverage-mindspore.*")]
    write_coverage("mindspore", "MindSpore", "mindspore.md", sorted("\n".join(parts).split("\n")))


def main(side, reference, patterns):
    warnings.simplefilter("ignore")
    names = [n for n in NAMES if any(fnmatchcase(f"mindspore::{n}", p) for p in patterns or "*")]
    if not names:
        sys.exit(f"no operator matches {patterns}")
    names = [name for name in names if reference.serves(name)]
    rows = [check_operator(name, reference) for name in names]
    if not patterns:
        save_coverage(side, rows, reference)
    return conclude(rows, [] if patterns else reference.DIFFERENCES, reference.TITLE)
