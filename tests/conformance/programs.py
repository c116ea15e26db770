"""Seeded random programs of views and in-place updates must have PyTorch's values and gradients.

A program is a list of Python statements over the variables v0, v1..., so a failure can be pasted.
"""

import random
from functools import partial

import torch

from .gradients import differentiated
from .judging import judge
from .runner import Job

PROGRAMS = 400
STATEMENTS = 8
SHAPE = 4, 3, 2
PROLOGUE = ["v0 = x * 1.5", "v1 = y.clone()", "v2 = constant"]


def jobs(selection):
    if selection.wants("programs"):
        yield Job("programs", check_programs)


def random_view(rng, shape):
    if not shape:
        return rng.choice([".unsqueeze(0)", ".view(1, 1)"])
    axis, other_axis = rng.randrange(len(shape)), rng.randrange(len(shape))
    start = rng.randrange(shape[axis])
    return rng.choice(
        [
            f"[{':, ' * axis}{start}]",
            f"[{':, ' * axis}{start}::{rng.randint(1, 2)}]",
            f".narrow({axis}, {start}, {rng.randint(1, shape[axis] - start)})",
            f".transpose({axis}, {other_axis})",
            f".permute({rng.sample(range(len(shape)), len(shape))})",
            f".unsqueeze({axis})",
            f".expand({[2, *shape]})",
            ".squeeze()",
            ".view(-1)",
            ".reshape(-1)",
        ]
    )


def random_statement(rng, variables):
    names = [name for name in variables if name.startswith("v")]
    target, new = rng.choice(names), f"v{len(names)}"
    operand = rng.choice([name for name in variables if name not in (target, "constant")])
    operand += rng.choice(["", ".clone()", ".sum()", ".mean()"])
    if rng.random() < 0.4:
        return f"{new} = {target}{random_view(rng, variables[target].shape)}"
    return rng.choice(
        [
            f"{new} = {target} + {operand}",
            f"{new} = {target}.sin()",
            f"{target}.mul_(0.75)",
            f"{target}.add_({operand}, alpha=0.5)",
            f"{target}.sub_({operand})",
            f"{target}.mul_({operand})",
            f"{target}.copy_({operand})",
            f"{target}.tanh_()",
            f"{target}[...] = 2",
        ]
    )


def execute(statements, variables):
    for statement in statements:
        exec(statement, {}, variables)
    return variables


def results_of(statements, inputs, side):
    variables = execute(statements, side.receive(inputs))
    return [variables[name] for name in variables if name.startswith("v")]


def shares_memory(statement, variables):
    """Whether an update reads memory that it may write, which PyTorch leaves undefined."""
    target, _, rest = statement.partition(".")
    operand = rest.partition("(")[2].partition(",")[0].rstrip(")")
    return (
        target in variables
        and operand in variables
        and variables[target].untyped_storage() is variables[operand].untyped_storage()
    )


def writes_to_broadcast(statement, variables):
    """Whether an update goes through `expand`, as PyTorch sometimes allows and sometimes not."""
    target = variables.get(statement.replace("[", ".").partition(".")[0])
    return target is not None and 0 in target.stride()


def run_in_torch(statements, inputs):
    """The variables that a program leaves, or None if PyTorch refuses it or its gradient."""
    copies = {k: x.detach().clone().requires_grad_(x.requires_grad) for k, x in inputs.items()}
    try:
        variables = execute(statements, copies)
        sum(x.sum() for x in variables.values()).backward()
    except RuntimeError:
        return None
    return variables


def random_program(rng, inputs):
    statements = list(PROLOGUE)
    variables = run_in_torch(statements, inputs)
    while len(statements) < len(PROLOGUE) + STATEMENTS:
        statement = random_statement(rng, variables)
        if shares_memory(statement, variables) or writes_to_broadcast(statement, variables):
            continue
        if longer := run_in_torch([*statements, statement], inputs):
            statements.append(statement)
            variables = longer
    return statements


def check_programs(tally):
    for seed in range(PROGRAMS):
        inputs = {
            name: torch.randn(SHAPE, dtype=torch.float64, requires_grad=name != "constant")
            for name in ("x", "y", "constant")
        }
        statements = random_program(random.Random(seed), inputs)
        program = partial(results_of, statements, inputs)
        case = f"x, y, constant: f64{list(SHAPE)}; " + "; ".join(statements)
        tally.check("values", None, case, judge, program)
        tally.check("gradient", None, case, judge, differentiated(program, 1))
        tally.check("second gradient", None, case, judge, differentiated(program, 2))
