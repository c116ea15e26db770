"""Seeded random formulas, defined at run time, must have PyTorch's values and gradients."""

from functools import partial

import torch
from tests.python.random_formulas import random_formula

import tenon as tn

from .gradients import differentiated
from .judging import judge
from .runner import Job

FORMULAS = 200
SHAPES = (3, 50), (50,), (3, 1)
FORMS = {
    "inferred": ("", False),
    "pointwise": ("kind pointwise dtypes floating -> promote", False),
    "composite": ("kind composite", True),
}


def jobs(selection):
    if selection.wants("formulas"):
        yield Job("formulas", check_formulas)


def result_of(formula, defined, inputs, s, side):
    args = side.receive(inputs)
    return defined(*args, s=s) if side.library is tn else formula.run(torch, *args, s=s)


def check_formulas(tally):
    for seed in range(1000, 1000 + FORMULAS):
        for form, (clauses, barriers) in FORMS.items():
            formula = random_formula(seed, barriers=barriers)
            text = formula.definition("random_formula", clauses)
            inputs = [torch.randn(n, dtype=torch.float64, requires_grad=True) for n in SHAPES]
            program = partial(result_of, formula, tn.define(text), inputs, [2, 0.75][seed % 2])
            tally.check(form, None, text, judge, program)
            tally.check(f"{form} gradient", None, text, judge, differentiated(program, 1))
            tally.check(f"{form} second gradient", None, text, judge, differentiated(program, 2))
