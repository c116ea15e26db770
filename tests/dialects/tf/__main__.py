"""Compares every function of tf.math with Tenon's, or those whose names match the arguments. A full
run leaves its coverage in BUILD/reference."""

import inspect
import logging
import sys
import warnings
from fnmatch import fnmatchcase

import numpy as np
import tensorflow as tf

import tenon as tn

from ..sampling import Maker
from ..verdicts import Row, conclude, describe, phrase, write_coverage
from .comparing import DTYPES, Comparison, MismatchError
from .differences import DIFFERENCES
from .samples import SAMPLES

NAMES = [name for name, value in inspect.getmembers(tf.math, inspect.isfunction) if name[0] != "_"]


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
    row = Row("tf", name, DIFFERENCES, varied={"name"})
    signature = inspect.signature(getattr(tf.math, name))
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


def main(patterns):
    warnings.simplefilter("ignore")
    tf.get_logger().setLevel(logging.ERROR)
    names = [name for name in NAMES if any(fnmatchcase(f"tf::{name}", p) for p in patterns or "*")]
    if not names:
        sys.exit(f"no function matches {patterns}")
    rows = [check_function(name) for name in names]
    reference = f"TensorFlow {tf.__version__}"
    if not patterns:
        write_coverage("tf", "tf.math", "tf-math.md", [row.line(reference) for row in rows])
    return conclude(rows, [] if patterns else DIFFERENCES, reference)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
