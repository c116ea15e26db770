"""Type promotion over every pair of dtypes, among tensors, 0-d tensors and Python numbers."""

import itertools
import operator
from functools import partial

import torch

from .crossing import DTYPES, describe_call
from .judging import judge
from .runner import Job

OPERATORS = operator.add, operator.mul, operator.truediv, operator.eq, operator.iadd
NUMBERS = True, 3, 2.5, 1.5 + 2j


def jobs(selection):
    if selection.wants("promotion"):
        yield Job("promotion", partial(check_promotion, selection.dtypes))


def tensors_of(dtype):
    return torch.tensor([1, 2, 5]).to(dtype), torch.tensor(3).to(dtype)


def check_promotion(dtypes, tally):
    for dtype in dtypes:
        others = [tensor for other in DTYPES.values() for tensor in tensors_of(other)]
        pairs = [
            *itertools.product(tensors_of(dtype), [*others, *NUMBERS]),
            *itertools.product(NUMBERS, tensors_of(dtype)),
        ]
        for function, pair in itertools.product(OPERATORS, pairs):
            program = partial(apply, function, pair)
            tally.check(function.__name__, dtype, describe_call(pair, {}), judge, program)


def apply(function, pair, side):
    return function(*side.receive(pair))
