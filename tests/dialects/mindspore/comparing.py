"""Makes one call in Tenon and in a reference, and compares the results, the arguments as the call
leaves them, and the gradients."""

import numpy as np

import tenon as tn

from ..verdicts import phrase
from .reference import RefusalError, flattened, mapped

# Relative, and also absolute. MindSpore rounds float16 at every step, and Tenon once.
TOLERANCES = {"float16": 2**-7, "float32": 2e-5, "float64": 1e-11}
TOLERANCES |= {"complex64": TOLERANCES["float32"], "complex128": TOLERANCES["float64"]}
DIFFERENTIATED = "float32", "float64"


class MismatchError(Exception):
    pass


def parameters(name):
    return {
        each["name"]: each for each in tn.schema(f"mindspore::{name}")["overloads"][0]["params"]
    }


def to_tenon(value):
    if isinstance(value, type):
        return getattr(tn, np.dtype(value).name)
    return tn.tensor(value) if isinstance(value, np.ndarray) else value


def to_numpy(value):
    return value.detach().numpy() if isinstance(value, tn.Tensor) else value


def require_same(what, found, expected, least_tolerance=0.0):
    if isinstance(expected, np.ndarray) != isinstance(found, np.ndarray):
        raise MismatchError(f"{what} is {found!r}, not {expected!r}")
    found, expected = np.asarray(found), np.asarray(expected)
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        raise MismatchError(f"{what} is {phrase(found)}, not {phrase(expected)}")
    tolerance = TOLERANCES.get(expected.dtype.name)
    right = found == expected
    if tolerance:
        tolerance = max(tolerance, least_tolerance)
        right = np.isclose(found, expected, tolerance, tolerance, equal_nan=True)
    if not right.all():
        raise MismatchError(
            f"{what} has {found[~right][:4].tolist()} for {expected[~right][:4].tolist()}"
        )


class Comparison:
    """A reference's outcome of a sample, against which Tenon's can then be checked."""

    def __init__(self, reference, name, sample):
        self.reference, self.name, self.sample = reference, name, sample
        self.params = parameters(name)
        self.arguments = dict(zip(self.params, sample.args, strict=False), **sample.kwargs)
        self.written = [key for key in self.arguments if self.params[key]["written"]]
        self.least = TOLERANCES["float32"] if name in reference.SINGLE_PRECISION else 0.0
        self.refusal = None
        try:
            self.outcome = reference.run(name, self.arguments, self.written)
        except RefusalError as error:
            self.refusal = error

    def as_function(self, convert=to_tenon):
        args = mapped(convert, self.sample.args)
        kwargs = {key: mapped(convert, value) for key, value in self.sample.kwargs.items()}
        results = getattr(tn.mindspore, self.name)(*args, **kwargs)
        return results, dict(zip(self.params, args, strict=False), **kwargs)

    def as_primitive(self):
        given = {key: mapped(to_tenon, value) for key, value in self.arguments.items()}
        settings = {key: given[key] for key in given if self.params[key].get("init")}
        inputs = {key: given[key] for key in given if key not in settings}
        return getattr(tn.mindspore.ops, self.name)(**settings)(**inputs), given

    def tenon_refusal(self):
        try:
            self.as_function()
        except tn.TenonError as error:
            return error
        return None

    def check(self):
        """Returns whether there was a gradient to compare."""
        for results, given in self.as_function(), self.as_primitive():
            found, expected = flattened(mapped(to_numpy, results)), flattened(self.outcome.results)
            if len(found) != len(expected):
                raise MismatchError(f"there are {len(found)} results, not {len(expected)}")
            for index, pair in self.reference.comparable(
                self.name, self.arguments, found, expected
            ):
                require_same(f"result {index}", *pair, self.least)
            for key, value in given.items():
                after = flattened(mapped(to_numpy, value)), flattened(self.outcome.arguments[key])
                for ours, theirs in zip(*after, strict=True):
                    if isinstance(theirs, np.ndarray):
                        require_same(f"{key} afterwards", ours, theirs, self.least)
        return self.sample.smooth and self.check_gradients(expected)

    def check_gradients(self, results):
        """One that is absent counts as zero, unless the reference has none at all."""
        leaves = [
            each
            for key, value in self.arguments.items()
            for each in flattened(value)
            if isinstance(each, np.ndarray) and each.dtype.name in DIFFERENTIATED
            if key not in self.written or key == "weight"
        ]
        upstream = [upstream_for(result) for result in results]
        if not leaves or all(each is None for each in upstream):
            return False
        expected = self.reference.gradients(self.name, self.arguments, leaves, upstream)
        if expected is None:
            return False
        tracked = {id(leaf): tn.tensor(leaf).requires_grad_() for leaf in leaves}
        made = self.as_function(lambda x: tracked[id(x)] if id(x) in tracked else to_tenon(x))[0]
        pairs = zip(flattened(made), upstream, strict=True)
        pairs = [
            (y, tn.tensor(outer)) for y, outer in pairs if outer is not None and y.requires_grad
        ]
        found = [None] * len(leaves)
        if pairs:
            roots, outer = zip(*pairs, strict=True)
            found = tn.autograd.grad(roots, [*tracked.values()], outer, allow_unused=True)
        for index, (leaf, ours, theirs) in enumerate(zip(leaves, found, expected, strict=True)):
            ours = np.zeros_like(leaf) if ours is None else ours.numpy()
            require_same(f"gradient {index}", ours, theirs, self.least)
        return True


def upstream_for(result):
    if not isinstance(result, np.ndarray) or result.dtype.kind not in "fc":
        return None
    parts = np.random.default_rng(1).uniform(0.5, 1.5, (2, *result.shape))
    return np.asarray(
        parts[0] + 1j * parts[1] if result.dtype.kind == "c" else parts[0], result.dtype
    )
