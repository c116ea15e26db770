"""Compares every operator of the dialect with MXNet's, or those whose names match the arguments. A
full run leaves its coverage in BUILD/reference."""

import sys
import warnings
from fnmatch import fnmatchcase

import mxnet as mx

import tenon as tn

from ..sampling import Maker
from ..verdicts import Row, conclude, describe, write_coverage
from .comparing import compare, in_reference
from .engine import ENGINE
from .operators import Refused, operator_for
from .samples import DIFFERENCES, MORE_SAMPLES, OPERATORS
from .sides import in_tenon
from .signatures import check_signature, variations, wanted_variations

REFERENCE = f"MXNet {mx.__version__}"
REFERENCE_ERRORS = mx.MXNetError, ValueError, IndexError


def refusal_of(function, errors, *args):
    try:
        function(*args)
    except errors as error:
        return str(error)
    return ""


def check_refused(row, operator, dtype, sample):
    theirs = refusal_of(in_reference, REFERENCE_ERRORS, row.name, operator, sample)
    ours = refusal_of(in_tenon, tn.TenonError, row.name, sample)
    problem = f"the refusal is {ours!r}; the reference's is {theirs[-99:]!r}"
    is_named = ours.startswith(f"mxnet::{row.name}")
    row.require(theirs and is_named, f"{describe(dtype, sample)}: {problem}")


def check_accepted(row, operator, dtype, sample):
    row.varied |= variations(row.name, sample)
    try:
        problems, has_gradient = compare(row.name, operator, sample)
    except tn.TenonError as error:
        problems = [error]
    except mx.MXNetError as error:
        problems = [f"MXNet refuses: {str(error).strip()[-200:]}"]
    for problem in problems:
        row.fail(f"{describe(dtype, sample)}: {problem}")
    if not problems:
        row.counts.update(["passed", "results"])
        row.counts["gradients"] += has_gradient
        row.dtypes[dtype] = None
        row.counts["rendered"] += operator.rendering is not None


def check_operator(name):
    operator, row = OPERATORS[name], Row("mxnet", name, DIFFERENCES)
    if not hasattr(tn.mxnet.nd, name):
        row.fail("there is no such entry")
        return row
    mx.random.seed(0)
    check_signature(row, operator)
    sources = [(operator.samples, dtype) for dtype in operator.dtypes]
    for samples, dtype in sources + [(more, "float32") for more in MORE_SAMPLES[name]]:
        for sample in samples(Maker(dtype)):
            check = check_refused if isinstance(sample, Refused) else check_accepted
            check(row, operator_for(operator, sample), dtype, sample)
    unvaried = wanted_variations(name) - row.varied - set(operator.fixed.split())
    row.require(not unvaried, f"no sample has {sorted(unvaried)} away from the default")
    row.require(row.counts["results"], "no result was compared")
    row.require(row.counts["gradients"] or not operator.differentiable, "no gradient was compared")
    return row


def reference_of(row):
    if OPERATORS[row.name].rendering:
        return "a NumPy rendering"
    count = row.counts["rendered"]
    return f"{REFERENCE}, and a NumPy rendering for {count} results" if count else REFERENCE


def main(patterns):
    warnings.simplefilter("ignore")
    names = [n for n in OPERATORS if any(fnmatchcase(f"mxnet::{n}", p) for p in patterns or "*")]
    if not names:
        sys.exit(f"no operator matches {patterns}")
    rows = [check_operator(name) for name in sorted(names)]
    if not patterns:
        lines = [row.line(reference_of(row)) for row in rows]
        write_coverage("mxnet", "MXNet", "mxnet-differences.md", [*lines, ENGINE])
    return conclude(rows, [] if patterns else DIFFERENCES, f"{REFERENCE} or a rendering")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
