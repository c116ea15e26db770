"""Random operators, on enough values to show a wrong distribution. OpInfo's samples are small, and
it has none for rand or randperm."""

import itertools
import math
from collections import Counter
from functools import partial

import torch
from scipy import stats

import tenon as tn

from .crossing import Side, describe_call, lookup
from .judging import FALSE_ALARM, Rules, agreement, judge, judge_error
from .runner import Job
from .tally import require

COUNT = 50_000
RANDOM = Rules(random=True)


def program_of(name, *args, **kwargs):
    def program(side):
        return lookup(side.library, name)(*side.receive(args), **side.receive(kwargs))

    return program


def draw(name, *args, **kwargs):
    return torch.from_dlpack(program_of(name, *args, **kwargs)(Side(tn)))


def compare(tally, name, about_dtype, *args, **kwargs):
    program = program_of(name, *args, **kwargs)
    tally.check(name, about_dtype, describe_call(args, kwargs), judge, program, RANDOM)


def refuse(tally, name, *args, **kwargs):
    program = program_of(name, *args, **kwargs)
    tally.check("error", None, describe_call(args, kwargs), judge_error, program)


def require_seeded(name, *args, **kwargs):
    draws = []
    for seed in 5, 5, 6:
        tn.manual_seed(seed)
        draws.append(draw(name, *args, **kwargs))
    require(torch.equal(draws[0], draws[1]), "one seed gives two results")
    require(not torch.equal(draws[0], draws[2]), "two seeds give one result")


def require_independent(name, *args, **kwargs):
    values = draw(name, *args, **kwargs).double()
    values = (values - values.mean()) / values.std()
    limit = stats.norm.isf(FALSE_ALARM / 2) / math.sqrt(len(values))
    for lag in 1, 2, 3, 4, 8, 16:
        correlation = (values[lag:] * values[:-lag]).mean().item()
        require(abs(correlation) < limit, f"correlation {correlation:.3f} at lag {lag}")


def check_stream(tally, name, *args, **kwargs):
    case = describe_call(args, kwargs)
    for form, check in ("seeded", require_seeded), ("independent", require_independent):
        tally.check(form, None, case, partial(check, name, *args, **kwargs))


def require_half_open(dtype):
    values = draw("rand", COUNT, dtype=dtype)
    require(values.min() >= 0 and values.max() < 1, f"values in [{values.min()}, {values.max()}]")


def check_rand(dtypes, tally):
    for dtype in dtypes:
        for size in (), (0,), (2, 0, 3), (2, 3), (COUNT,):
            compare(tally, "rand", dtype, size, dtype=dtype)
        if dtype.is_floating_point:
            tally.check("range", dtype, "", require_half_open, dtype)
    compare(tally, "rand", None, 3, 4)
    compare(tally, "rand", None, (3, 4), requires_grad=True)
    compare(tally, "rand", None, (3, 4), out=torch.full((3, 4), 7.0))
    refuse(tally, "rand", (2, -1))
    refuse(tally, "rand", (2,), dtype=torch.int64)
    check_stream(tally, "rand", COUNT)


def check_randn(dtypes, tally):
    for dtype in dtypes:
        compare(tally, "randn", dtype, (COUNT,), dtype=dtype)
    check_stream(tally, "randn", COUNT)


def check_randint(dtypes, tally):
    for dtype in dtypes:
        if not dtype.is_complex:
            high = 2 if dtype == torch.bool else 7
            compare(tally, "randint", dtype, 0, high, (COUNT,), dtype=dtype)
    compare(tally, "randint", None, -5, 5, (COUNT,))
    compare(tally, "randint", None, -(2**40), 2**41, (COUNT,))
    refuse(tally, "randint", 5, 5, (3,))
    refuse(tally, "randint", 0, 1000, (3,), dtype=torch.uint8)
    check_stream(tally, "randint", 1000, (COUNT,))


def require_permutation(count, dtype):
    values = draw("randperm", count, dtype=dtype)
    require(torch.equal(values.sort().values, torch.arange(count).to(dtype)), "not a permutation")


def require_uniform_permutations():
    seen = Counter(tuple(tn.randperm(4).tolist()) for _ in range(4800))
    counts = [seen[permutation] for permutation in itertools.permutations(range(4))]
    require(stats.chisquare(counts).pvalue > FALSE_ALARM, f"the 24 orders came {counts} times")


def check_randperm(dtypes, tally):
    for dtype, count in itertools.product(dtypes, (0, 1, 100)):
        if dtype != torch.bool and not dtype.is_complex:
            compare(tally, "randperm", dtype, count, dtype=dtype)
            tally.check("permutation", dtype, f"({count})", require_permutation, count, dtype)
    compare(tally, "randperm", None, 10)
    compare(tally, "randperm", None, 10, out=torch.full((10,), 77))
    tally.check("permutation", None, f"({COUNT})", require_permutation, COUNT, torch.int64)
    tally.check("uniform", None, "(4)", require_uniform_permutations)
    refuse(tally, "randperm", -1)
    refuse(tally, "randperm", 5000, dtype=torch.float16)
    check_stream(tally, "randperm", COUNT)


def require_gradient_of_own_draw(name, source, kwargs):
    """These operators scale each element, and the gradient must use the same random scales."""
    x = Side(tn).receive(source).requires_grad_()
    y = lookup(tn, name)(x, **kwargs)
    (grad,) = tn.autograd.grad([y], [x], [tn.from_dlpack(source.clone())])
    same = agreement(torch.from_dlpack(grad), torch.from_dlpack(y.detach()))
    require(same.all(), "the gradient comes from another draw than the result")


def check_random_scale(name, settings, dtypes, tally):
    for kwargs in settings:
        for dtype in dtypes:
            if dtype.is_floating_point:
                compare(tally, name, dtype, torch.full((COUNT,), -1.5, dtype=dtype), **kwargs)
        source = torch.randn(500, dtype=torch.float64)
        case = describe_call([source], kwargs)
        tally.check("gradient", None, case, require_gradient_of_own_draw, name, source, kwargs)
    check_stream(tally, name, -torch.ones(COUNT), **settings[0])


CHECKS = {
    "rand": check_rand,
    "randn": check_randn,
    "randint": check_randint,
    "randperm": check_randperm,
    "nn.functional.dropout": partial(
        check_random_scale, "nn.functional.dropout", [{"p": 0.1}, {"p": 0.75}]
    ),
    "nn.functional.rrelu": partial(
        check_random_scale,
        "nn.functional.rrelu",
        [{"training": True}, {"lower": 0.25, "upper": 0.875, "training": True}],
    ),
}


def jobs(selection):
    for name, check in CHECKS.items():
        if lookup(tn, name) and selection.wants(name):
            yield Job(f"{name}.distribution", partial(check, selection.dtypes))
