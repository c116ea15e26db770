"""Judges programs whose elements are long sums.

In a narrow dtype, two correct ways to add many terms differ by more than an element's tolerance
wherever the terms cancel. There, each result's largest error from the float64 one is held to twice
PyTorch's own, plus a few roundings of its largest element.
"""

import torch

from .gradients import differentiated
from .judging import Rules, compare_structure, judge, run, run_in_double, run_in_tenon
from .tally import require

FLOATING = torch.float16, torch.bfloat16, torch.float32, torch.float64
ROUNDINGS = {torch.float16: 1, torch.bfloat16: 1, torch.float32: 8}


def judge_largest_error(program, rules):
    expected, actual = run(program, torch), run_in_tenon(program)
    compare_structure(actual, expected, rules)
    values = zip(actual.values(), expected.values(), run_in_double(program), strict=True)
    for index, (got, want, exact) in enumerate(values):
        label = expected.label(index)
        if not isinstance(want, torch.Tensor) or want.dtype not in ROUNDINGS:
            require(torch.equal(torch.as_tensor(got), torch.as_tensor(want)), f"{label} differs")
        elif not torch.equal(got, want):
            error, theirs = ((x.double() - exact).abs().max() for x in (got, want))
            rounding = ROUNDINGS[want.dtype] * torch.finfo(want.dtype).eps * exact.abs().max()
            problem = f"{label} is off by {error:.3g}, and PyTorch's by {theirs:.3g}"
            require(error <= 2 * theirs + rounding, problem)


def check_large(tally, dtype, text, program, strides=False, second_order=False):
    """Checks the values and the gradients of `program`."""
    verdict = judge if dtype == torch.float64 else judge_largest_error
    tally.check("values", dtype, text, verdict, program, Rules(strides=strides))
    tally.check("gradient", dtype, text, verdict, differentiated(program, 1), Rules())
    if second_order and dtype == torch.float64:
        tally.check("second gradient", dtype, text, judge, differentiated(program, 2))
