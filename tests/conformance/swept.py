"""The calls of the speed sweep, at odd sizes, in float64 and with permuted inputs.

OpInfo's samples are too small to reach blocks, threads and their ragged edges. These do.
"""

import re
from functools import partial

import numpy as np
import torch
from bench.inputs import Hoisted, Makers, tensors_in, upstream_for
from bench.measure import difference
from bench.sweep.cases import uses

import tenon as tn

from .runner import Job
from .tally import NotComparableError, require

# The first four keep their ratios, which the gates of recurrent layers need.
SIZES = {256: 77, 512: 154, 768: 231, 1024: 308, 1048576: 308**2, 128: 53, 64: 35, 32: 33, 16: 5}


class OddMakers(Makers):
    usual_shape = SIZES[1024], SIZES[1024]


class DoubleMakers(OddMakers):
    def _own(self, values):
        wide = np.promote_types(values.dtype, np.float64)
        return super()._own(values.astype(wide) if values.dtype.kind in "fc" else values)


class PermutedMakers(OddMakers):
    """Matrices by columns, and images with their channels last."""

    def _own(self, values):
        if values.ndim < 2:
            return super()._own(values)
        axis = int(values.ndim > 2)
        return super()._own(np.moveaxis(values, axis, -1).copy()).movedim(-1, axis)


def jobs(selection):
    for family in sorted({use.family for use in uses()}):
        if selection.wants("swept", f"swept.{family}"):
            yield Job(f"swept.{family}", partial(check_family, family))


def resized(expression):
    return re.sub(r"(?<![\w.])\d+(?![\d.])", lambda n: str(SIZES.get(int(n[0]), n[0])), expression)


def results_of(case, makers):
    library = makers.library
    hoisted = Hoisted(resized(case.expression), makers, case.backward)
    results = tensors_in(eval(hoisted.text, hoisted.names))
    if case.backward:
        tracked = [result * 1 for result in results if result.requires_grad]
        if not tracked:
            return []
        upstream = upstream_for(tracked, library)
        gradients = library.autograd.grad(tracked, hoisted.leaves, upstream, allow_unused=True)
        results = tensors_in(gradients)
    return [(x.float() if x.dtype == library.bfloat16 else x).detach().clone() for x in results]


def same_results(case, makers):
    try:
        expected = results_of(case, makers(torch))
    except (AssertionError, IndexError, RuntimeError, ValueError) as error:
        raise NotComparableError("PyTorch refuses a swept call at other sizes") from error
    if not expected:
        raise NotComparableError("a swept call gives no tensor, or has no gradient")
    for found, wanted in zip(results_of(case, makers(tn)), expected, strict=True):
        problem = difference(case, found.numpy(), wanted.numpy())
        require(not problem, f"a result {problem}")


def check_family(family, tally):
    for case in (case for use in uses() if use.family == family for case in use.cases):
        for makers in OddMakers, DoubleMakers, PermutedMakers:
            form = "gradient" if case.backward else "values"
            text = f"{makers.__name__}: {resized(case.expression)}"
            tally.check(form, None, text, same_results, case, makers)
