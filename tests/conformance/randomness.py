"""Random operators beside PyTorch's, on enough values to show a wrong distribution. OpInfo's
samples are small, and it has none for several of these. laws.py has the tests against SciPy."""

import itertools
import math
from collections import Counter
from functools import partial

import mpmath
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


def require_quantile_slopes(shape):
    """A gamma variable's gradient keeps its distribution function constant."""
    shapes = tn.full((8,), shape, dtype=tn.float64, requires_grad=True)
    values = tn._standard_gamma(shapes)
    (slopes,) = tn.autograd.grad([values.sum()], [shapes])
    for x, slope in zip(values.tolist(), slopes.tolist(), strict=True):
        with mpmath.workdps(30):
            change = mpmath.diff(partial(mpmath.gammainc, a=0, b=x, regularized=True), shape)
        expected = float(-change) / stats.gamma.pdf(x, shape)
        require(math.isclose(slope, expected, rel_tol=1e-8), f"{slope} at {x}, not {expected}")


def check_gamma(dtypes, tally):
    for dtype in {torch.float32, torch.float64} & set(dtypes):
        compare(tally, "_standard_gamma", dtype, torch.full((COUNT,), 2.5, dtype=dtype))
    for shape in 0.05, 0.9, 7.0, 300.0:
        tally.check("gradient", None, f"({shape})", require_quantile_slopes, shape)


def check_counts(name, settings, dtypes, tally):
    for dtype, values in itertools.product(dtypes, settings):
        if dtype.is_floating_point:
            compare(tally, name, dtype, *(torch.full((5000,), v, dtype=dtype) for v in values))
    for size in (), (0, 2):
        compare(tally, name, None, *(torch.full(size, value) for value in settings[0]))
    refuse(tally, name, *(torch.full((2,), 1) for _ in settings[0]))


def require_straight_through():
    """The hard choice is the largest of the soft one, whose gradient it has."""
    logits, weights = tn.randn(50, 7, requires_grad=True), tn.randn(50, 7)
    found = []
    for hard in False, True:
        tn.manual_seed(1)
        result = tn.nn.functional.gumbel_softmax(logits, 0.7, hard)
        (grad,) = tn.autograd.grad([result], [logits], [weights])
        found += [torch.from_dlpack(result.detach()), torch.from_dlpack(grad)]
    soft, soft_grad, hard, hard_grad = found
    require(torch.equal(hard, (soft == soft.amax(1, keepdim=True)).float()), "not the largest")
    require(soft_grad.any() and agreement(hard_grad, soft_grad).all(), "the gradients differ")


def check_gumbel(dtypes, tally):
    name = "nn.functional.gumbel_softmax"
    for dtype, hard in itertools.product(dtypes, (False, True)):
        if dtype in (torch.float32, torch.float64):
            compare(tally, name, dtype, torch.randn(4, 900, dtype=dtype), 0.5, hard, dim=0)
    compare(tally, name, None, torch.tensor(2.0), hard=True)
    refuse(tally, name, torch.tensor([1, 2]))
    tally.check("gradient", None, "hard", require_straight_through)


def check_dropout1d(dtypes, tally):
    name = "nn.functional.dropout1d"
    for dtype, size in itertools.product(dtypes, ((900, 2), (30, 30, 2))):
        if dtype.is_floating_point:
            for inplace in False, True:
                program = program_of(name, torch.full(size, 1.5, dtype=dtype), 0.25, True, inplace)
                rules = Rules(random=True, drawn_axes=len(size) - 1)
                tally.check(name, dtype, f"{size}, inplace={inplace}", judge, program, rules)
    refuse(tally, name, torch.ones(3))
    refuse(tally, name, torch.ones(3, 2), 1.5)
    source = torch.randn(50, 3, dtype=torch.float64)
    tally.check("gradient", None, "", require_gradient_of_own_draw, name, source, {})


CHECKS = {
    "poisson": partial(check_counts, "poisson", [(0.5,), (40.0,)]),
    "binomial": partial(check_counts, "binomial", [(8.0, 0.25), (200.0, 0.75)]),
    "_standard_gamma": check_gamma,
    "nn.functional.gumbel_softmax": check_gumbel,
    "nn.functional.dropout1d": check_dropout1d,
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
