import numpy as np

from ...sampling import call
from ...verdicts import Difference
from ..operators import NUMBERS, Operator, refused, rendered

FLAGS = {"float32": 0, "float64": 1, "float16": 2, "uint8": 3, "int32": 4, "int8": 5, "int64": 6}


def placed(make, **attributes):
    return call(**attributes, ctx="cpu(0)", dtype=make.dtype.name)


def constant(make):
    yield placed(make, shape=(2, 3))
    yield call(shape=4)


def np_constant(make):
    yield from constant(make)
    yield from (placed(make, shape=shape) for shape in ((), (2, 0)))


def like(make):
    yield from (call(make(shape)) for shape in ((5,), (2, 3, 4)))


def zeros_without_dtype(make):
    yield call(shape=(2, 3), ctx="cpu(0)", dtype=FLAGS[make.dtype.name])
    yield rendered(lambda shape: [np.zeros(shape, np.float32)], shape=(2,))


def full(make):
    yield from (placed(make, shape=(2, 3), value=value) for value in (2.7, 0, 100))
    if make.is_real_float:
        yield from (placed(make, shape=(2,), value=value) for value in (-np.inf, np.nan, -1e9))


def set_value(make):
    yield call(src=2.5, out=make((2, 3)))


def identity(make):
    yield from (placed(make, shape=(n, n)) for n in (0, 1, 4))


def eye(make):
    yield call(N=3)
    yield from (placed(make, N=3, M=M, k=k) for M in (0, 2, 5) for k in (0, 1, -2, 7))


def np_arange(make):
    for start, stop, step in ((0, 5, 1), (2, 11, 3), (9, 1, -2), (0.5, 7, 1.5), (1, 2, 0.3)):
        yield placed(make, start=start, stop=stop, step=step)
    yield call(start=1, stop=4, infer_range=True)
    yield refused(start=1, stop=4, step=0)


def npi_arange(make):
    yield from np_arange(make)
    yield placed(make, start=4, stop=1)
    yield refused(start=1, stop=4, repeat=2)


def arange(make):
    yield from np_arange(make)
    yield placed(make, start=1, stop=8, step=2, repeat=3)
    yield placed(make, start=3)
    yield refused(start=4, stop=1)
    yield refused(start=1, stop=4, repeat=0)


def arange_like(make):
    x = make((2, 3, 4))
    yield from (call(x, axis=axis) for axis in (None, 0, -1))
    yield call(x, start=2.5, step=1.5, ctx="cpu(0)")
    yield call(x, start=1, repeat=5)
    yield call(x, step=2, repeat=2, axis=2)
    yield refused(x, axis=3)


def linspace(make):
    for endpoint in (True, False):
        for start, stop, num in ((0, 10, 5), (7.5, 1, 4), (2, 3, 1), (0, 100, 31)):
            yield placed(make, start=start, stop=stop, num=num, endpoint=endpoint)
    yield refused(start=0, stop=1, num=-1)


def logspace(make):
    for endpoint in (True, False):
        yield placed(make, start=0, stop=2, num=3, endpoint=endpoint)
        yield placed(make, start=6, stop=-1, num=8, endpoint=endpoint, base=2)
        yield placed(make, start=1, stop=2, num=1, endpoint=endpoint, base=2.5)
    yield placed(make, start=0, stop=1, num=0)


def window(make):
    yield from (placed(make, M=points) for points in (0, 1, 2, 7, 12))


def indices(make):
    yield from (placed(make, dimensions=sizes) for sizes in ((4,), (2, 3, 2), (2, 0)))
    yield call(dimensions=(2, 3))


def index_array(make):
    yield from (call(make((2, 3, 4)), axes=axes) for axes in (None, (1, 0), (-1,), (2, 2)))
    yield call(make((3,)))


def made(samples, dtypes=NUMBERS, **options):
    return Operator(samples, dtypes, differentiable=False, **options)


DIFFERENCES = [
    Difference(
        "_arange _npi_arange _contrib_arange_like",
        r"^float16 .*step=\d\.\d.*: result 0 has",
        "in float16, MXNet truncates the start and step of a range to integers",
    ),
    Difference(
        "_npi_hanning _npi_hamming _npi_blackman",
        r"^u?int\d+ \(M=7,.*has \[1\] for \[0\] at \[\[3\]\]",
        "in an integer dtype, MXNet rounds the middle of a window down to 0",
    ),
]

OPERATORS = {
    "_zeros": made(constant, (*NUMBERS, "bool")),
    "_ones": made(constant, (*NUMBERS, "bool")),
    "_npi_zeros": made(np_constant, (*NUMBERS, "bool")),
    "_npi_ones": made(np_constant, (*NUMBERS, "bool")),
    "zeros_like": Operator(like, NUMBERS),
    "ones_like": Operator(like, NUMBERS),
    "_np_zeros_like": Operator(like, NUMBERS, rendering=lambda a: [np.zeros_like(a)]),
    "_np_ones_like": Operator(like, NUMBERS, rendering=lambda a: [np.ones_like(a)]),
    "_zeros_without_dtype": made(zeros_without_dtype),
    "_full": made(full),
    "_set_value": made(set_value, undeclared="out"),
    "_eye": made(eye),
    "_npi_identity": made(identity, (*NUMBERS, "bool")),
    "_arange": made(arange),
    "_npi_arange": made(npi_arange, fixed="repeat"),
    "_contrib_arange_like": Operator(arange_like, NUMBERS),
    "_linspace": made(
        linspace, undeclared="stop num endpoint", misdeclared="stop step repeat infer_range"
    ),
    "_npi_logspace": made(logspace),
    "_npi_hanning": made(window),
    "_npi_hamming": made(window),
    "_npi_blackman": made(window),
    "shape_array": made(like),
    "size_array": made(like),
    "_npi_indices": made(indices),
    "_contrib_index_array": made(index_array),
}
