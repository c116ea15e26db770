"""Makes one call in both libraries, and compares the results and the gradients."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf

import tenon as tn

DTYPES = [np.bool_, np.uint8, np.int8, np.int16, np.int32, np.int64, np.float16]
DTYPES += [tf.bfloat16.as_numpy_dtype, np.float32, np.float64, np.complex64, np.complex128]

# Relative, and also absolute. TensorFlow rounds 16-bit floats at every step, and Tenon once.
TOLERANCES = {"float16": 2**-7, "bfloat16": 2**-4, "float32": 2e-5, "float64": 1e-11}
TOLERANCES |= {"complex64": TOLERANCES["float32"], "complex128": TOLERANCES["float64"]}
DIFFERENTIATED = "float32", "float64", "complex64", "complex128"
TF_ERRORS = tf.errors.OpError, TypeError, ValueError


class MismatchError(Exception):
    pass


@dataclass
class Side:
    """A call in one library, with the tensors that may get a gradient."""

    args: list
    kwargs: dict
    leaves: list


def tenon_tensor(array):
    if array.dtype.name == "bfloat16":
        return tn.tensor(array.astype(np.float32)).bfloat16()
    return tn.tensor(array)


def side_of(sample, tensor_of, dtype_of):
    leaves = []

    def convert(value):
        if isinstance(value, list):
            return [convert(item) for item in value]
        if isinstance(value, type):
            return dtype_of(np.dtype(value).name)
        if not isinstance(value, np.ndarray):
            return value
        tensor = tensor_of(value)
        if sample.smooth and value.dtype.name in DIFFERENTIATED:
            leaves.append(tensor)
        return tensor

    kwargs = {key: convert(value) for key, value in sample.kwargs.items()}
    return Side(convert(list(sample.args)), kwargs, leaves)


def listed(results):
    return list(results) if isinstance(results, list | tuple) else [results]


def require_same(what, found, expected):
    expected = tf.convert_to_tensor(expected)
    name = expected.dtype.name
    if (found.dtype, tuple(found.shape)) != (getattr(tn, name), tuple(expected.shape)):
        raise MismatchError(
            f"{what} is {found.dtype}{list(found.shape)}, not {name}{expected.shape}"
        )
    if name == "bfloat16":
        found, expected = found.float(), tf.cast(expected, tf.float32)
    found, expected, tolerance = found.detach().numpy(), np.asarray(expected), TOLERANCES.get(name)
    right = (
        np.isclose(found, expected, tolerance, tolerance, True) if tolerance else found == expected
    )
    if not right.all():
        places = np.argwhere(~right)[:4].tolist()
        raise MismatchError(
            f"{what} has {found[~right][:4]} for {expected[~right][:4]} at {places}"
        )


class Comparison:
    """TensorFlow's outcome of a sample, against which Tenon's can then be checked."""

    def __init__(self, name, sample):
        self.name, self.sample = name, sample
        self.side = side_of(sample, tf.constant, tf.as_dtype)
        self.refusal = None
        function = getattr(tf.math, name)
        if name.startswith("approx_"):  # which only XLA has in full
            function = tf.function(function, jit_compile=True)
        try:
            with tf.GradientTape() as self.tape:
                self.tape.watch(self.side.leaves)
                self.results = listed(function(*self.side.args, **self.side.kwargs))
        except TF_ERRORS as error:
            self.refusal = error

    def tenon_side(self):
        side = side_of(self.sample, tenon_tensor, lambda name: getattr(tn, name))
        for leaf in side.leaves:
            leaf.requires_grad_()
        return side

    def tenon_refusal(self):
        side = self.tenon_side()
        try:
            getattr(tn.tf.math, self.name)(*side.args, **side.kwargs)
        except tn.TenonError as error:
            return error
        return None

    def check(self):
        """Returns whether there was a gradient to compare."""
        side = self.tenon_side()
        found = listed(getattr(tn.tf.math, self.name)(*side.args, **side.kwargs, name="named"))
        if len(found) != len(self.results):
            raise MismatchError(f"there are {len(found)} results, not {len(self.results)}")
        for index, (ours, theirs) in enumerate(zip(found, self.results, strict=True)):
            require_same(f"result {index}", ours, theirs)
        dtype = self.results[0].dtype
        return dtype.name in DIFFERENTIATED and self.check_gradients(found[0], side.leaves)

    def check_gradients(self, result, leaves):
        """One that is absent counts as zero, unless TensorFlow has none at all."""
        dtype, shape = self.results[0].dtype, self.results[0].shape
        parts = np.random.default_rng(1).uniform(0.5, 1.5, (2, *shape))
        upstream = np.asarray(parts[0] + 1j * parts[1] if dtype.is_complex else parts[0])
        upstream = upstream.astype(dtype.as_numpy_dtype)
        try:
            expected = self.tape.gradient(self.results[0], self.side.leaves, tf.constant(upstream))
        except (LookupError, *TF_ERRORS):
            return False
        if all(gradient is None for gradient in expected):
            return False
        found = [None] * len(leaves)
        if result.requires_grad:
            found = tn.autograd.grad(result, leaves, tenon_tensor(upstream), allow_unused=True)
        for index, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
            ours = tn.zeros_like(leaves[index]) if ours is None else ours
            theirs = tf.zeros_like(self.side.leaves[index]) if theirs is None else theirs
            require_same(f"gradient {index}", ours, theirs)
        return True
