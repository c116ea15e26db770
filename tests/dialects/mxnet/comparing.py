"""Holds Tenon's outcome of a sample to the reference's."""

import numpy as np

import tenon as tn

from .sides import in_mxnet, in_rendering, in_tenon, inferred, with_signs

# Relative, and also absolute. MXNet rounds float16 at every step, and Tenon once. It keeps its
# attributes and many constants in float32, even beside float64.
TOLERANCES = {"float16": 2**-7, "float32": 2e-5, "float64": 3e-7}


class MismatchError(Exception):
    pass


def require_alike(what, found, expected):
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        ours, theirs = (f"{x.dtype}{list(x.shape)}" for x in (found, expected))
        raise MismatchError(f"{what} is {ours}, not {theirs}")


def require_same(what, found, expected, exactly=False):
    require_alike(what, found, expected)
    tolerance = 0 if exactly else TOLERANCES.get(expected.dtype.name, 0)
    right = np.isclose(found, expected, tolerance, tolerance, True)
    if expected.dtype.kind != "f":
        right = found == expected
    if not right.all():
        places = np.argwhere(~right)[:4].tolist()
        raise MismatchError(
            f"{what} has {found[~right][:4]} for {expected[~right][:4]} at {places}"
        )


def require_all(require, what, found, expected, **options):
    if len(found) != len(expected):
        raise MismatchError(f"there are {len(found)} {what}s, not {len(expected)}")
    for index, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        require(f"{what} {index}", ours, theirs, **options)


def require_inferred(name, sample, results):
    for index, hollow in enumerate(inferred(name, sample) or []):
        result = results[index]
        fits = hollow.ndim == result.ndim and all(
            not isinstance(size, int) or size == real
            for size, real in zip(hollow.shape, result.shape, strict=True)
        )
        if not fits or hollow.dtype is not getattr(tn, result.dtype.name):
            raise MismatchError(f"result {index} is inferred as {hollow.dtype}{hollow.shape}")


def in_reference(name, operator, sample):
    if operator.rendering:
        return in_rendering(operator.rendering, sample, operator.differentiable)
    return in_mxnet(name, sample, with_gradients=not operator.judge)


def require_judged(judge, sample, found, expected):
    if complaint := judge(sample, found, expected):
        raise MismatchError(complaint)


def require_kept_apart(sample, found, expected):
    if expected.storage is not None and found.storage != expected.storage:
        raise MismatchError(f"the storage is {found.storage}, not {expected.storage}")
    sharing = (np.shares_memory(x, y) for x in found.results for y in found.inputs)
    if "out" not in sample.kwargs and any(sharing):
        raise MismatchError("a result shares memory with an input")


def compare(name, operator, sample):
    """Returns every mismatch, so that one which is excused hides no other, and whether there was a
    gradient to compare. Gradients are compared only if the results agree."""
    mismatches = []

    def holds(require, *args, **options):
        try:
            require(*args, **options)
        except MismatchError as error:
            mismatches.append(str(error))
            return False
        return True

    def all_same(what, ours, theirs):
        pairs = enumerate(zip(ours, theirs, strict=True))
        verdicts = [holds(require_same, f"{what} {at}", x, y) for at, (x, y) in pairs]
        return all(verdicts)

    expected = in_reference(name, operator, sample)
    found = in_tenon(name, sample, with_gradients=expected.gradients is not None)
    agrees = holds(require_all, require_alike, "result", found.results, expected.results)
    if agrees and operator.signs:
        signs = operator.signs(found.results, expected.results)
        expected = with_signs(name, sample, expected, signs)
    if agrees and operator.judge:
        agrees = holds(require_judged, operator.judge, sample, found.results, expected.results)
    elif agrees:
        agrees = all_same("result", found.results, expected.results)
    holds(require_kept_apart, sample, found, expected)
    all_same("input", found.inputs, expected.inputs)
    from_text = in_tenon(name, sample, spell=str).results
    holds(require_all, require_same, "spelt result", from_text, found.results, exactly=True)
    holds(require_inferred, name, sample, found.results)
    for at, gradient in (expected.gradients or {}).items() if agrees else ():
        holds(require_same, f"gradient {at}", found.gradients[at], gradient)
    return mismatches, expected.gradients is not None
