"""Takes OpInfo samples to the edges, and compares again: special values, extreme integers, lengths
around the vector width, empty axes, and arguments that are one tensor."""

import math
import re
from functools import partial
from types import SimpleNamespace

import torch
from torch.testing._internal.common_methods_invocations import op_db

from .crossing import Side, describe_call, leaves_of
from .judging import (
    EXACT,
    agreement,
    compare_structure,
    is_inexact,
    judge,
    run,
    run_in_double,
    run_in_tenon,
)
from .opinfo import UNINITIALISED, Case, is_random, job_name, rules_for, samples_of
from .runner import Job
from .spellings import spellings_of
from .tally import MismatchError, NotComparableError, require

SAMPLES_PER_OPERATOR = 4
LENGTHS = 0, 1, 15, 16, 17, 33
MOST_ELEMENTS = 1 << 16

# Far beyond float32, yet its square is within float64: there a function is near its limit.
NEAR_INFINITY = 1e100

# Patterns of operators, of the variations that tell nothing about them, and the reason.
UNFIT = (
    (
        r"bucketize|searchsorted|histogram|segment_reduce",
        "",
        "a variation would leave edges or offsets out of order",
    ),
    (
        r"^(linalg\.(?!vector_norm|cross|vecdot)|cholesky|lu|svd|pinverse|inverse|norm\.nuc)|qr",
        "",
        "a variation would leave a matrix singular, or not finite, which tests/ops checks",
    ),
    (
        r"^fft\.i?[rh]?fft[2n]?$",
        "nan|inf|extremes",
        "in a Fourier transform, such an element swamps the rest in a pattern of the algorithm's",
    ),
)

SPECIAL_VALUES = {
    torch.float32: {
        "nan": [math.nan],
        "inf": [math.inf],
        "-inf": [-math.inf],
        "zeros": [0.0, -0.0, -0.0],
        "subnormals": [1e-45, -3e-39],
    },
    torch.float64: {},  # for the other variations, where float32's sums would be mostly rounding
    # The most negative integer is left to tests/table, since it makes PyTorch's division trap.
    torch.int32: {"extremes": [1 - 2**31, 2**31 - 1]},
    torch.int64: {"extremes": [1 - 2**63, 2**63 - 1, 2**53 + 1]},
}


def jobs(selection):
    for info in op_db:
        spellings = spellings_of(info)
        comparable = spellings and not is_random(info) and info.name not in UNINITIALISED
        if comparable and selection.wants("edges", f"edges.{job_name(info)}"):
            check = partial(check_edges, info, spellings[0], selection.dtypes)
            yield Job(f"edges.{job_name(info)}", check)


def map_tensors(change, value):
    if isinstance(value, dict):
        return {name: map_tensors(change, item) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map_tensors(change, item) for item in value)
    return change(value) if isinstance(value, torch.Tensor) else value


def tensors_of(value):
    return [leaf for leaf in leaves_of(value) if isinstance(leaf, torch.Tensor)]


def sprinkled(values, chosen, tensor):
    if tensor is not chosen:
        return tensor
    flat = tensor.flatten().clone()
    places = torch.randperm(len(flat))[: len(values)]
    flat[places] = torch.tensor(values, dtype=flat.dtype)[: len(places)]
    return flat.view(tensor.shape)


def resized(size, length, tensor):
    """Elements repeat, so that indices and probabilities stay valid."""
    for axis, own in enumerate(tensor.shape):
        if own == size:
            tensor = tensor.index_select(axis, torch.arange(length) % size)
    return tensor


def variations(call, dtype):
    """Each is a name, and a function that gives a tensor's replacement."""
    first, *others = tensors = tensors_of(call)
    # In an int64 sample, only the first tensor is surely no index or count.
    for chosen in [first] if dtype == torch.int64 else tensors[:3]:
        for name, values in SPECIAL_VALUES[dtype].items() if chosen.dtype == dtype else ():
            yield name, partial(sprinkled, values, chosen)
    if dtype != torch.float64:
        return
    size = first.shape[torch.randint(first.ndim, ())] if first.ndim else 0
    for length in LENGTHS if size else ():
        growth = [t.numel() * (length / size) ** t.shape.count(size) for t in tensors]
        if max(growth) <= MOST_ELEMENTS:
            yield "length" if length else "empty", partial(resized, size, length)
    for other in others:
        if (other.shape, other.dtype) == (first.shape, first.dtype):
            yield "aliased", lambda tensor, other=other: first if tensor is other else tensor


def idealised(tensor):
    """Without what trips PyTorch up: integers that wrap round, and infinities that meet."""
    if tensor.dtype in (torch.int32, torch.int64) and tensor.abs().max() > 2**30:
        return tensor.double()
    return tensor.double().clamp(-NEAR_INFINITY, NEAR_INFINITY) if tensor.isinf().any() else tensor


def judge_by_ideal(program, ideal_program, mismatch):
    """Accepts an element that is PyTorch's, or its result for the idealised arguments. Whether a
    sum with infinite terms is infinite or NaN depends on its order, so those two count as one."""
    actual, expected = run_in_tenon(program), run(program, torch)
    compare_structure(actual, expected, EXACT)
    ideals = run_in_double(ideal_program) or [None] * len(expected.values())
    for got, want, ideal in zip(actual.values(), expected.values(), ideals, strict=False):
        if not isinstance(want, torch.Tensor):
            require(got == want, str(mismatch))
            continue
        good = agreement(got, want)
        if is_inexact(want.dtype):
            good |= (got.isnan() & want.isinf()) | (want.isnan() & got.isinf())
            if ideal is not None and ideal.shape == want.shape:
                good |= agreement(got, ideal.to(want.dtype))
        require(good.all(), str(mismatch))
    return torch.float32


def judge_variation(info, spelling, form, call):
    def case_of(first, args, kwargs):
        return Case(info, SimpleNamespace(input=first, args=args, kwargs=kwargs))

    for names, forms, reason in UNFIT:
        if re.search(names, job_name(info)) and re.search(forms, form):
            raise NotComparableError(reason)
    case = case_of(*call)
    try:
        case.call(spelling)(Side(torch))
    except NotComparableError:
        raise
    except Exception as error:
        raise NotComparableError("PyTorch refuses this variation of a sample") from error
    try:
        return judge(case.call(spelling), rules_for(info, case.args, case.kwargs))
    except MismatchError as mismatch:
        if form not in ("inf", "-inf", "extremes"):
            raise
        ideal = case_of(*map_tensors(idealised, call))
        return judge_by_ideal(case.call(spelling), ideal.call(spelling), mismatch)


def check_edges(info, spelling, dtypes, tally):
    for dtype in SPECIAL_VALUES:
        if dtype not in dtypes or not info.supports_dtype(dtype, "cpu"):
            continue
        calls = [(s.input, s.args, s.kwargs) for s in samples_of(info, info.sample_inputs, dtype)]
        calls = [c for c in calls if tensors_of(c) and all(t.numel() for t in tensors_of(c))]
        for index in torch.randperm(len(calls))[:SAMPLES_PER_OPERATOR]:
            for form, change in variations(calls[index], dtype):
                call = map_tensors(change, calls[index])
                text = describe_call((call[0], *call[1]), call[2])
                tally.check(form, dtype, text, judge_variation, info, spelling, form, call)
