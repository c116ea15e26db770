"""Checks that docs/accuracy.md has every elementary and special function, and understates none of
their errors on a part of its inputs and at the worst ones that it names."""

import re
from functools import partial
from pathlib import Path

import numpy as np
from tools.accuracy import measuring, page
from tools.accuracy.functions import families

import tenon as tn

from .runner import Job
from .tally import require

TABLE = Path(__file__).parents[2] / "ops"
FILES = "exponentials", "powers", "trigonometry", "special", "bessel"

# Entries of those files that only call another one.
OTHER_FORMS = {"float_power", "float_power_", "polygamma_"}


def jobs(selection):
    if selection.wants("accuracy"):
        yield Job("accuracy", check_page)


def require_honest(text, function, dtype):
    claim = page.read_claim(text, function, dtype)
    require(claim, "the page lacks it; run `make accuracy`")
    columns = zip(measuring.quick_inputs(function, dtype), claim.at, strict=True)
    inputs = [np.append(column, column.dtype.type(worst)) for column, worst in columns]
    exact = measuring.exact_values(function, inputs)
    found = measuring.worst_of(partial(measuring.evaluate, "tenon"), function, inputs, exact)
    for worst, limits in zip(found, claim.limits, strict=True):
        limit = max(limits) if tn.isa() == "baseline" else limits[0]
        require(worst.ulps <= limit, f"{worst.ulps:.3g} ULP at {worst.at}; the page says {limit}")


def check_page(tally):
    np.seterr(all="ignore")
    text = page.PATH.read_text(encoding="utf-8")
    functions = [function for family in families().values() for function in family]
    measured = {function.name for function in functions} | OTHER_FORMS
    for file in FILES:
        for name in re.findall(r"^op ([\w.]+)", (TABLE / f"{file}.ops").read_text(), re.MULTILINE):
            problem = "tools/accuracy/functions.py does not measure it"
            tally.check("listed", None, name, require, name in measured, problem)
    for function in functions:
        for dtype in measuring.DTYPES:
            tally.check("error", dtype, function.label, require_honest, text, function, dtype)
