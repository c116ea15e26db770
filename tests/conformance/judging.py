"""Runs one program in both libraries and compares what it did.

A program is a function of a `Side`: it passes its arguments through `side.receive`, calls into
`side.library`, and returns tensors and numbers, nested in any way.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import torch
from torch.testing._comparison import default_tolerances

import tenon as tn

from .crossing import DOUBLE_OF, Observed, Side, describe, leaves_of, strides_of
from .tally import MismatchError, NotComparableError, first_line, require

OVERLAP_MESSAGE = "the input tensor and the written-to tensor refer to a single memory location"

# The chance that two samples of one distribution are judged different.
FALSE_ALARM = 1e-7


@dataclass(frozen=True)
class Rules:
    random: bool = False  # by distribution, unless PyTorch's result never varies
    drawn_axes: int | None = None  # elements that share a place on these first axes share a draw
    uninitialised: bool = False  # by shape and dtype
    strides: bool = False  # the layout of a new tensor is part of the result
    values_at: Callable | None = None  # maps indices to the values that they pick, for ties
    mixed: bool = False  # PyTorch's double result is only as precise as a narrow argument
    reconstruct: Callable | None = None  # maps factors to what they define uniquely


EXACT = Rules()


@dataclass
class Outcome:
    side: Side
    returned: object
    results: list[Observed]

    def values(self):
        """The results, then the memory of the arguments as the program left it."""
        return [result.value for result in self.results] + list(self.side.memories.values())

    def label(self, index):
        if index >= len(self.results):
            return f"memory of tensor argument {index - len(self.results)}"
        return f"result {index}" if len(self.results) > 1 else "result"


def reconstructed(outcome, rules):
    """`outcome` with what its factors rebuild in their place. The memory of `out` holds the factors
    again, so only that of the input is kept."""
    if rules.reconstruct:
        rebuilt = rules.reconstruct(*(result.value for result in outcome.results))
        outcome.results = [Observed(value) for value in rebuilt]
        outcome.side.memories = dict(list(outcome.side.memories.items())[:1])
    return outcome


def run(program, library, double=False):
    side = Side(library, double)
    returned = program(side)
    return Outcome(side, returned, [side.observe(leaf) for leaf in leaves_of(returned)])


def run_in_tenon(program):
    try:
        return run(program, tn)
    except NotComparableError:
        raise
    except Exception as error:
        raise MismatchError(f"Tenon raised {first_line(error)}") from error


def run_in_double(program, rules=EXACT):
    """PyTorch's values with every floating input widened; None if it cannot compute them."""
    torch.set_default_dtype(torch.float64)
    try:
        return reconstructed(run(program, torch, double=True), rules).values()
    except RuntimeError:
        return None
    finally:
        torch.set_default_dtype(torch.float32)


def require_refusal(program, torch_error):
    if OVERLAP_MESSAGE in str(torch_error):
        raise NotComparableError("an input overlaps the output, which Tenon allows")
    try:
        program(Side(tn))
    except (AttributeError, SystemError) as error:
        deliberate = type(error) is type(torch_error)
        require(deliberate, f"Tenon raised {first_line(error)}, which is no refusal")
        return
    except NotComparableError:
        raise
    except Exception:
        return
    raise MismatchError(f"Tenon accepted what PyTorch refuses with {first_line(torch_error)}")


def judge_error(program):
    """Checks that Tenon refuses a program that is meant to be wrong."""
    try:
        program(Side(torch))
    except NotComparableError:
        raise
    except Exception as error:
        return require_refusal(program, error)
    raise NotComparableError("PyTorch accepts its own error input on the CPU")


def judge(program, rules=EXACT):
    """Raises unless Tenon does as PyTorch does, refusals included. Returns the dtype of a result
    that passed only against PyTorch's double-precision one, if any."""
    try:
        expected = run(program, torch)
    except NotComparableError:
        raise
    except Exception as error:
        if isinstance(error, NotImplementedError) or "not implemented" in str(error):
            raise NotComparableError("PyTorch does not implement this form and dtype") from error
        return require_refusal(program, error)
    actual = run_in_tenon(program)
    compare_structure(actual, expected, rules)
    if rules.uninitialised:
        return None
    if rules.random and compare_distributions(program, expected, rules.drawn_axes):
        return None
    actual, expected = reconstructed(actual, rules), reconstructed(expected, rules)
    return compare_values(actual, expected, rules, cache(lambda: run_in_double(program, rules)))


def describe_place(place):
    if place is None:
        return "new memory"
    return "a view of tensor argument {} at offset {} with strides {}".format(*place)


def compare_structure(actual, expected, rules):
    counts = len(actual.results), len(expected.results)
    require(counts[0] == counts[1], "{} results, expected {}".format(*counts))
    if not type(expected.returned).__name__.endswith("_out"):
        for field in getattr(expected.returned, "__match_args__", ()):
            require(hasattr(actual.returned, field), f"the result has no field {field}")
    for index, (got, want) in enumerate(zip(actual.results, expected.results, strict=True)):
        if problem := structural_difference(got, want, rules):
            raise MismatchError(f"{expected.label(index)} {problem}")


def structural_difference(got, want, rules):
    a, b = got.value, want.value
    is_tensor = isinstance(b, torch.Tensor)
    if type(a) is not type(b) or (is_tensor and (a.dtype, a.shape) != (b.dtype, b.shape)):
        return f"is {describe(a)}, expected {describe(b)}"
    if got.requires_grad != want.requires_grad:
        return f"has requires_grad={got.requires_grad}"
    if got.place != want.place:
        return f"is {describe_place(got.place)}, expected {describe_place(want.place)}"
    if is_tensor and rules.strides and strides_of(a) != strides_of(b):
        return f"has strides {a.stride()}, expected {b.stride()}"
    return None


def is_inexact(dtype):
    return dtype.is_floating_point or dtype.is_complex


def agreement(actual, expected):
    """Which elements are equal, within torch.testing's default tolerance for their dtype."""
    if not is_inexact(expected.dtype):
        return actual == expected
    rtol, atol = default_tolerances(expected.dtype)
    double = DOUBLE_OF.get(expected.dtype, expected.dtype)
    return torch.isclose(actual.to(double), expected.to(double), rtol, atol, equal_nan=True)


def agreement_with_double(actual, expected, double):
    """Which elements are within tolerance of `double`, or no further from it than PyTorch's."""
    error, allowed = ((x.to(double.dtype) - double).abs() for x in (actual, expected))
    return agreement(actual, double.to(expected.dtype)) | ((error <= allowed) & error.isfinite())


def compare_values(actual, expected, rules, doubles):
    narrow_dtype = None
    for index, (got, want) in enumerate(zip(actual.values(), expected.values(), strict=True)):
        label = expected.label(index)
        if isinstance(want, float | complex):
            dtype = torch.float64 if isinstance(want, float) else torch.complex128
            got, want = torch.tensor(got, dtype=dtype), torch.tensor(want, dtype=dtype)
        if not isinstance(want, torch.Tensor):
            require(got == want, f"{label} is {got!r}, expected {want!r}")
            continue
        if torch.equal(got, want):
            continue
        if rules.values_at and want.dtype == torch.int64 and index == len(expected.results) - 1:
            got, want = rules.values_at(got), rules.values_at(want)
            good = (got == want) | (got.isnan() & want.isnan())
            if not good.all():
                raise MismatchError(f"{label} indexes other values: {difference(good, got, want)}")
            break  # With out=, the memory holds the same indices again.
        good = agreement(got, want)
        if good.all():
            continue
        is_narrow = want.dtype in DOUBLE_OF or rules.mixed
        double = doubles()[index] if is_narrow and doubles() else None
        if double is not None and double.shape == want.shape:
            good |= agreement_with_double(got, want, double)
            narrow_dtype = want.dtype
        if not good.all():
            inputs = [original for original, _ in expected.side.crossed.values()]
            raise MismatchError(f"{label}{difference(good, got, want, double, inputs)}")
    return narrow_dtype


def difference(good, got, want, double=None, inputs=()):
    """Describes the first bad element, with the inputs at that position where they have one."""
    bad = (~good).nonzero()
    at = tuple(bad[0].tolist())
    text = f"{list(at)} is {got[at].item()}, expected {want[at].item()}"
    if double is not None and double.shape == want.shape:
        text += f" ({double[at].item()} in double)"
    operands = [x.expand(want.shape)[at].item() for x in inputs if broadcasts(x.shape, want.shape)]
    if operands:
        text += f", inputs there {operands}"
    return f"{text}; {len(bad)} of {good.numel()} differ"


def broadcasts(shape, target):
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(size in (1, full) for size, full in pairs)


def compare_distributions(program, first, drawn_axes):
    """Repeats a random program in both libraries. False if PyTorch's results never vary."""
    tensors = [i for i, r in enumerate(first.results) if isinstance(r.value, torch.Tensor)]
    size = sum(first.results[index].value.numel() for index in tensors)
    if size == 0:
        return False
    repeats = min(max(4096 // size, 32 if size < 4096 else 4), 200)

    def draw(runner):
        draws = [runner().results for _ in range(repeats)]
        return [torch.stack([results[index].value for results in draws]) for index in tensors]

    expected = draw(lambda: run(program, torch))
    if all(agreement(draws, draws[:1].expand_as(draws)).all() for draws in expected):
        return False
    for got, want in zip(draw(lambda: run_in_tenon(program)), expected, strict=True):
        varies = [not torch.equal(draws[:-1], draws[1:]) for draws in (got, want)]
        require(varies[0] or not varies[1], "every call gives the same random result")
        require_same_distribution(got, want, repeats * math.prod(want.shape[1:][:drawn_axes]))
    return True


def require_same_distribution(actual, expected, draws):
    """A two-sample Kolmogorov-Smirnov test, in which values within tolerance count as equal. Each
    sample comes from that many independent `draws`."""
    if expected.dtype.is_complex:
        require_same_distribution(actual.real, expected.real, draws)
        require_same_distribution(actual.imag, expected.imag, draws)
        return
    if expected.numel() == 0:
        return
    rtol, atol = default_tolerances(expected.dtype)
    a, b = (x.flatten().double().sort().values for x in (actual, expected))
    require(b.isnan().any() or not a.isnan().any(), "a random value is NaN")

    def excess(x, y):
        below_in_y = torch.searchsorted(y, x + atol + rtol * x.abs(), right=True)
        return (torch.arange(1, len(x) + 1) - below_in_y).max().item() / len(x)

    distance = max(excess(a, b), excess(b, a))
    require(
        distance <= math.sqrt(-math.log(FALSE_ALARM / 2) / draws),
        f"distributions differ by {distance:.3f} over {len(b)} values: "
        f"{summarise(a)}, expected {summarise(b)}",
    )


def summarise(ordered):
    low, high = ordered[0], ordered[-1]
    return f"mean {ordered.mean():.3g}, std {ordered.std():.3g} in [{low:.3g}, {high:.3g}]"
