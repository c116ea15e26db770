"""Functions of two arrays, or of an array and a number."""

from functools import partial
from itertools import product

import numpy as np

from ...sampling import call, values_only, words
from ...verdicts import Difference
from ..operators import ALL_FLOATS, FLOATS, NUMBERS, Operator, refused, rendered

WHOLE = "bool", "uint8", "int8", "int32", "int64"
SPECIAL = [np.nan, np.inf, -np.inf, 0, 1, -2.5]
TESTS = words("equal not_equal greater greater_equal lesser lesser_equal")
TESTS += words("logical_and logical_or logical_xor")
FUNCTIONS = [*words("maximum minimum hypot power mod"), *TESTS]
NUMPY_TESTS = words("equal not_equal greater greater_equal less less_equal")
NUMPY_ORDERED = words("subtract power mod copysign ldexp arctan2 true_divide")
NUMPY = [*words("add multiply bitwise_xor lcm"), *NUMPY_ORDERED, *NUMPY_TESTS]


def is_one_of(name, fragments):
    return any(fragment in name for fragment in words(fragments))


def operands(name, make, first, second):
    """Integers stay where MXNet neither divides by zero nor overflows."""
    if is_one_of(name, "power ldexp"):
        return make(first, 0.5, 3), make(second, -2, 3)
    if "div" in name:
        signs = make.of(make.random.choice([-1, 1], second)) if make.dtype.kind in "if" else True
        return make(first, -9, 9), make.of((make(second, 1, 4) + (make.dtype == bool)) * signs)
    return make(first, -5, 5), make(second, -5, 5)


def grid(make, values):
    return [make.of(column) for column in zip(*product(values, values), strict=True)]


def edges(name, make):
    if make.is_real_float:
        yield values_only(*grid(make, SPECIAL))
        yield call(*grid(make, [-2, -1, 1, 2]))
        yield call(*grid(make, [0, 2]))


def elemwise(name, make):
    for shape in (37,), (2, 3, 2):
        yield call(*operands(name, make, shape, shape))
    yield from edges(name, make)
    yield refused(make((2, 3)), make((1, 3)))
    yield refused(make((2,)), np.ones(2, "int32" if make.is_real_float else "float32"))


def broadcast(name, make):
    shapes = [((37,), (37,)), ((2, 1, 3), (4, 1)), ((1,), (2, 3))]
    if name.startswith("_np"):
        shapes += [((), (3,)), ((0, 2), (2,))]
    if make.dtype == bool and is_one_of(name, "lcm bitwise"):
        shapes = shapes[:1]  # MXNet does not broadcast these
    for first, second in shapes:
        yield call(*operands(name, make, first, second))
    yield from edges(name, make)
    yield refused(make((2, 3)), make((2,)))
    if name.startswith("broadcast"):
        yield refused(make((2,)), np.ones(2, "int32" if make.is_real_float else "float32"))
    elif name.removeprefix("_npi_") in words("add subtract multiply mod power true_divide"):
        if not make.is_real_float:
            yield values_only(make((2, 3), 1, 3), np.float16([1, 2, 4]))
        elif "div" not in name:
            yield values_only(make((2, 3), 1, 3), np.float32([1, 2, 4]))


def with_scalar(name, make):
    is_reversed = name.removeprefix("_npi").startswith("_r")
    data = operands(name, make, (37,), (37,))[is_reversed]
    yield call(data, scalar=2)
    yield call(data[:12].reshape(2, 3, 2), scalar=2.5)
    if name == "_npi_rarctan2_scalar" and make.dtype.name in FLOATS:
        yield rendered(lambda data, scalar: [np.arctan2(scalar, data)], data[:9], scalar=2)
    if "copysign" in name and make.dtype.name in FLOATS:
        # MXNet's own gradient fails, as it is wired to the wrong number of inputs.
        order = -1 if is_reversed else 1
        yield rendered(lambda x, scalar: [np.copysign(*(x, scalar)[::order])], data[:9], scalar=-2)
    if "lcm" not in name:
        yield call(data, scalar=2.5, is_int=False)
    if make.dtype.kind in "if" and "rpower" not in name:
        yield call(data, scalar=-2)
    if make.dtype.name == "uint8" and is_one_of(name, "plus add greater"):
        yield from (call(make.of([1, 200]), scalar=scalar) for scalar in (-3, 300))
    if make.is_real_float:
        yield call(make.of([-2, 0.1, 1, 2]), scalar=0.1)
        yield call(make.of([1, 2, 3]), scalar=2)
        yield from (values_only(make.of(SPECIAL), scalar=scalar) for scalar in (0, 3, np.inf))


def add_n(make):
    for count in 1, 2, 5:
        yield call(*(make((2, 3)) for _ in range(count)), num_args=count)
    yield refused(make((2,)), make((3,)), num_args=2)


def div_sqrt_dim(make):
    yield from (call(make(shape, -9, 9)) for shape in ((5,), (2, 3, 16)))


def clip(make):
    yield call(make((37,), -9, 9), a_min=0, a_max=6)
    yield call(make((2, 9)), a_min=1.5, a_max=2.5)
    yield call(make.of([0, 1, 2, 3]), a_min=1, a_max=2)
    yield call(make.of([0, 1, 2, 3]), a_min=2, a_max=1)
    yield call(make((9,)), a_min=-1e30, a_max=1e30)
    if make.is_real_float:
        yield values_only(make.of(SPECIAL), a_min=-1, a_max=np.inf)


def where(make):
    x, y = make((3, 2, 4)), make((3, 2, 4))
    yield call(make.of(make.ids(x.shape, 0, 3)), x, y)
    yield call(np.int32([2, 0, -1]), x, y)
    yield call(np.float32([np.nan, 0, 0.5]), x, y)
    yield refused(make((4,)), x, y)
    yield refused(x, x, y[:1])


def dtypes_of(name):
    if is_one_of(name, "lcm bitwise"):
        return WHOLE[1:] if name == "_npi_lcm_scalar" else WHOLE
    if name in ("_npi_arctan2", "_npi_hypot"):
        return ALL_FLOATS
    takes_bool = name.removeprefix("_npi_") in [*words("add multiply true_divide"), *NUMPY_TESTS]
    if name.endswith("scalar"):
        takes_bool = not is_one_of(name, "rdiv")
    return (*NUMBERS, "bool") if takes_bool else NUMBERS


def family(samples, names):
    without_gradient = "lcm bitwise _grad_add"
    return {
        name: Operator(
            partial(samples, name), dtypes_of(name), not is_one_of(name, without_gradient)
        )
        for name in names
    }


OPERATORS = {
    **family(elemwise, [f"elemwise_{name}" for name in words("add sub mul div")]),
    **family(elemwise, [f"_{name}" for name in [*FUNCTIONS, "grad_add"]]),
    **family(broadcast, [f"broadcast_{name}" for name in [*words("add sub mul div"), *FUNCTIONS]]),
    **family(broadcast, [f"_npi_{name}" for name in [*NUMPY, "hypot"]]),
    **family(with_scalar, [f"_{name}_scalar" for name in words("plus minus mul div") + FUNCTIONS]),
    **family(with_scalar, [f"_r{name}_scalar" for name in words("minus div power mod")]),
    **family(with_scalar, [f"_npi_{name}_scalar" for name in NUMPY]),
    **family(with_scalar, [f"_npi_r{name}_scalar" for name in NUMPY_ORDERED]),
    "add_n": Operator(add_n, NUMBERS, undeclared="num_args"),
    "_contrib_div_sqrt_dim": Operator(div_sqrt_dim, NUMBERS),
    "clip": Operator(clip, NUMBERS),
    "where": Operator(where, NUMBERS),
}
OPERATORS["_npi_lcm_scalar"].fixed = "is_int"  # without it, MXNet crashes

DIFFERENCES = [
    Difference(
        "_power broadcast_power _npi_power _npi_arctan2",
        r"^\w+ \(\w+\[4\], \w+\[4\]\): gradient 0 has \[0\.\] for \[nan\] at \[\[0\]\]",
        "MXNet's gradient of a power or an angle at (0, 0) is NaN, and Tenon's is 0",
    ),
    Difference(
        "_power broadcast_power _npi_power _npi_arctan2",
        r"^\w+ \(\w+\[4\], \w+\[4\]\): gradient 1 has \[0\.( 0\.)?\] for \[(-inf  )?nan\]",
        "at a base of 0, MXNet's gradient for the other operand is NaN or -inf, and Tenon's is 0",
    ),
    Difference(
        "_npi_rarctan2_scalar",
        r"(?<!\[9\], scalar=2\)): gradient 0 has",
        "MXNet's gradient of _npi_rarctan2_scalar has data where it should have scalar",
    ),
]
