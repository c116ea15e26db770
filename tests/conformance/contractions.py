"""einsum and its kin on seeded random equations, sizes and layouts, and at sizes that take other
paths than the samples of their OpInfos."""

import random
from functools import partial

import torch

from .judging import judge, judge_error
from .runner import Job
from .shapes import compare, in_random_layout, program_of

LETTERS = "abcXYZ"
# Long axes let the outer ones of a factor join the batch, in place of a copy.
SIZES = 1, 2, 2, 3, 3, 4, 33


def jobs(selection):
    for name, check in ("einsum", check_einsum), ("bilinear", check_bilinear):
        if selection.wants("contractions", name):
            yield Job(f"contractions.{name}", partial(check, random.Random(name)))


def random_subscripts(rng, sizes, ellipsis):
    """The text and sizes of one operand. Some labels repeat, and some broadcast."""
    letters = rng.choices(LETTERS, k=rng.randint(0, 3))
    own = {letter: 1 if rng.random() < 0.1 else sizes[letter] for letter in letters}
    parts = [(letter, [own[letter]]) for letter in letters]
    if ellipsis and rng.random() < 0.7:
        covered = [rng.choice([1, size]) for size in ellipsis[rng.randint(0, len(ellipsis)) :]]
        parts.insert(rng.randint(0, len(parts)), ("...", covered))
    return " ".join(text for text, _ in parts), [size for _, shape in parts for size in shape]


def random_equation(rng, count):
    sizes = dict(zip(LETTERS, rng.sample(SIZES, len(LETTERS)), strict=True))
    if rng.random() < 0.05:
        sizes["a"] = 0
    ellipsis = [rng.randint(2, 3) for _ in range(rng.randint(0, 2))]
    operands = [random_subscripts(rng, sizes, ellipsis) for _ in range(count)]
    equation = ",".join(text for text, _ in operands)
    if rng.random() < 0.8:
        labels = [label for label in (*LETTERS, "...") if label in equation]
        equation += "->" + "".join(rng.sample(labels, rng.randint(0, len(labels))))
    return equation, [shape for _, shape in operands]


def in_sublist_form(equation, operands):
    def sublist(text):
        letters = text.replace("...", ".").replace(" ", "")
        return [... if c == "." else ord(c) - (71 if c.islower() else 65) for c in letters]

    inputs, arrow, output = equation.partition("->")
    pairs = zip(operands, map(sublist, inputs.split(",")), strict=True)
    return [item for pair in pairs for item in pair] + ([sublist(output)] if arrow else [])


def stays_contiguous(program, wanted, side):
    """Programs call `view` on what PyTorch happens to leave contiguous."""
    return program(side).is_contiguous() or not wanted


def check_einsum(rng, tally):
    for count in [1] * 60 + [2] * 400 + [3] * 100 + [5, 8, 9, 14] * 15:
        equation, shapes = random_equation(rng, count)
        dtype = rng.choice([torch.float64, torch.float64, torch.complex128, torch.int64])
        operands = [in_random_layout(rng, shape, dtype) for shape in shapes]
        args = rng.choice([[equation, *operands], [equation, operands]])
        compare(tally, "einsum", *args)
        program = program_of("einsum", *in_sublist_form(equation, operands))
        tally.check("sublists", dtype, equation, judge, program)
    for equation, *shapes in (
        ("bhqd,bhkd->bhqk", (2, 3, 40, 8), (2, 3, 50, 8)),
        ("bqhd,bkhd->bhqk", (2, 40, 3, 8), (2, 50, 3, 8)),
        ("bchw,oc->bohw", (2, 5, 6, 7), (4, 5)),
        ("bchw,oc->bhwo", (2, 5, 6, 7), (4, 5)),
        ("oc,bchw->obhw", (4, 5), (2, 5, 6, 7)),
        ("ijk,kl->jil", (40, 3, 4), (4, 5)),
        ("ij,jk->ki", (3, 4), (4, 5)),
    ):
        operands = [torch.randn(shape, dtype=torch.float64) for shape in shapes]
        compare(tally, "einsum", equation, *operands)
        wanted = torch.einsum(equation, *operands).is_contiguous()
        program = partial(stays_contiguous, program_of("einsum", equation, *operands), wanted)
        tally.check("layout", None, equation, judge, program)
    x = torch.ones(2, 3)
    for args in (x, [0, 52]), (x, [0, -1]), (x, [0, 1.0]), (x, 0), (x,), ("ij", x, x), ("ij",), ():
        tally.check("error", None, repr(args[1:]), judge_error, program_of("einsum", *args))


def check_bilinear(rng, tally):
    """With enough samples that the forms are taken in blocks, the last of them short."""
    shapes = (2, 2500, 30), (2, 2500, 20), (7, 30, 20), (7,)
    args = [in_random_layout(rng, shape, torch.float64) for shape in shapes]
    compare(tally, "nn.functional.bilinear", *args)
