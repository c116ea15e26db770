"""The calls that each function of tf.math is compared on, in every dtype."""

import numpy as np

from ..sampling import call, values_only

SHAPES = (), (1,), (37,), (0, 3), (2, 3, 5)
BROADCASTS = [*((shape, shape) for shape in SHAPES), ((3, 1), (2, 1, 4)), ((4,), ()), ((2,), (3,))]
EDGES = [0.0, -0.0, 1, -1, 0.5, -2.5, 3, np.inf, -np.inf, np.nan]


def unary(low=-3, high=3):
    def samples(make):
        yield from (call(make(shape, low, high)) for shape in SHAPES)
        if make.is_real_float:
            yield values_only(make.of(EDGES[:-3]))
            yield from (values_only(make.of(edges)) for edges in ([np.inf, -np.inf], [np.nan]))
        if make.dtype.kind == "i":
            yield call(make.of([np.iinfo(make.dtype).min, np.iinfo(make.dtype).max]))

    return samples


def binary(first=(-3, 3), second=(-3, 3), edges=EDGES):
    def samples(make):
        for a, b in BROADCASTS:
            yield call(make(a, *first), make(b, *second))
        number = True if make.dtype.kind == "b" else 2
        yield call(make((5,), *first), number)
        yield call(make((3,), *first), [number] * 3)
        yield call(make((3,), *first), np.ones(3, np.int8 if make.dtype != np.int8 else np.int16))
        if make.is_real_float:
            yield call(1.5, make((5,), *second))
            yield values_only(make.of(edges)[:, None], make.of(edges))

    return samples


def with_zeros(make):
    """Both operands may be zero, and are equal in places."""
    yield from binary((0.5, 3), (0.5, 3))(make)
    yield call(make.of([0, 0, 2, 3]), make.of([0, 2, 0, 3]))


def dividing(make):
    yield from binary(second=(1, 3))(make)
    yield call(make((9,), -20, 20), make((9,), -4, -1) if make.dtype.kind != "u" else make.of([7]))
    if make.is_real_float:
        yield values_only(make.of([1, 6, 0.3]), make.of([0.1, 0.2, 0.1]))


def whole_division(make):
    yield from dividing(make)
    yield values_only(make.of([1, 2]), make.of([1, 0]))


def powers(make):
    yield from binary((0.5, 3), (0, 3))(make)
    yield call(make.of([1, 2]), make.of([2, -1 if make.dtype.kind != "u" else 1]))
    if make.is_real_float:
        yield call(make.of([-2, -1.5, 0]), make.of([2, 3, 2]))


def polygamma(make):
    yield from (call(make.of(make.ids(a, 0, 5)), make(b, 0.5, 4)) for a, b in BROADCASTS)
    if make.is_real_float:
        yield values_only(
            make.of([0, 1, 2, 0.5, -1, np.nan])[:, None], make.of([0.5, 3, 0, np.nan])
        )


def betainc(make):
    yield from (call(make(s, 0.2, 9), make(s, 0.2, 9), make(s, 0.02, 0.98)) for s in SHAPES)
    yield call(make((), 0.2, 9), make((4,), 0.2, 9), make((4,), 0.02, 0.98))
    if make.is_real_float:
        shapes, places = [2, -1], [0, 1, 0.5, -0.5, 2, np.nan]
        yield values_only(*map(make.of, np.meshgrid(shapes, shapes, places)))
        yield values_only(make.of([0, np.nan]), make.of([2, 2]), make.of([0.5, 1]))
        yield values_only(make.of([np.nan]), make.of([2]), make.of([0.5]))


def reduction(low=-3, high=3):
    def samples(make):
        yield from (call(make(shape, low, high)) for shape in SHAPES if shape != (37,))
        for axis in 0, -1, [0, 2], (2, -2, 0), [], np.array([1]), 3, [1, -2]:
            yield call(make((2, 3, 4), low, high), axis)
            yield call(make((2, 3, 4), low, high), axis=axis, keepdims=True)
        yield call(make((2, 2), low, high), keepdims=True)
        yield from (values_only(make((0, 3)), axis) for axis in (0, 1))
        yield call(make(()), 0)
        yield call(make((2, 2), low, high), None, None)
        yield call(make.of([[1, 2, 2], [1, 1, 2]]), 1)
        if make.is_real_float:
            yield values_only(make.of([[1, np.nan], [np.inf, 1], [-np.inf, -np.inf]]), 1)
        if make.dtype.kind in "iu":
            yield call(make.of([100, 99, 3]))

    return samples


def count_nonzero(make):
    yield from reduction()(make)
    yield from (call(make((3, 4)), 1, dtype=dtype) for dtype in (np.int32, np.float32))


def l2_normalize(make):
    yield from (call(make(shape)) for shape in SHAPES)
    yield from (call(make((2, 3, 4)), axis) for axis in (0, [1, -1], []))
    yield call(make((3, 4), 1, 3), dim=1)
    yield call(make((3, 4)), 0, dim=1)
    yield call(make((3, 4), -1, 1), 1, epsilon=50.0)
    yield call(make((3, 4), 1, 3), epsilon=-1.0)


def scan(low, high):
    def samples(make):
        yield from (call(make(shape, low, high)) for shape in ((), (1,), (9,), (0, 3)))
        for axis in 1, -1, 3:
            for exclusive in False, True:
                for reverse in False, True:
                    yield call(make((2, 3, 4), low, high), axis, exclusive, reverse)

    return samples


def softmax(make):
    yield from (call(make(shape)) for shape in SHAPES)
    yield from (call(make((2, 3, 4)), axis) for axis in (0, -2, 3))
    if make.is_real_float:
        yield values_only(make.of([[-np.inf, 1], [1e3, -1e3]]))
        yield values_only(make.of([np.nan, 1]))


def arg_extreme(make):
    yield from (call(make(shape)) for shape in SHAPES)
    yield from (call(make((2, 3, 4)), axis, np.int32) for axis in (1, -1, 3))
    yield call(make.of([1, 0, 0, 1]))
    if make.is_real_float:
        yield call(make.of([[1, np.nan, 3], [np.nan, 2, 1], [np.nan] * 3]), 1)


def top_k(make):
    yield from (call(make.distinct(shape)) for shape in SHAPES)
    yield from (call(make.distinct((3, 7)), k, index_type=np.int64) for k in (0, 3, 7, 8, -1))
    yield call(make.distinct((3, 7)), 1, sorted=False)
    yield call(make.of([1, 2, 2, 1, 2]), 4)


def approximate(make):
    yield from (call(make.distinct(shape), 2) for shape in ((5,), (3, 7)))
    yield call(make.distinct((6, 3)), 4, 0, 0.9, reduction_input_size_override=100)
    yield call(make.distinct((2, 4)), 4, recall_target=1.0, aggregate_to_topk=False)


def in_top_k(make):
    for k in 0, 1, 3:
        yield call(make.ids((9,), -1, 6), make.of(make.ids((9, 5), 0, 4)), k)
    yield call(make.ids((2,), 0, 2, np.int64), make((3, 2)), 1)
    if make.is_real_float:
        yield call([0, 0, 1], make.of([[1, np.nan], [np.inf, 0], [-np.inf, 1]]), 2)


def invert_permutation(make):
    yield from (call(make.distinct(shape)) for shape in ((0,), (1,), (37,), (2, 2)))
    yield from (call(make.of(values)) for values in ([0, 0, 1], [0, 2]))


def monotony(make):
    yield from unary()(make)
    yield from (call(make.of(values)) for values in ([[0, 1], [2, 3]], [0, 1, 1], [1, 0], [0, 1]))


def lists(make):
    yield from (call([make(shape) for _ in range(3)]) for shape in SHAPES)
    yield from (call([make((3,), 0, 1) for _ in range(count)]) for count in (0, 1, 2, 100))
    yield call([make((3,)), make((1,))])


def accumulate_n(make):
    yield from lists(make)
    yield call([make((2, 3)), make((2, 3))], [2, 3], make.dtype.type)
    yield call([make((2, 3))], shape=[3, 2])
    yield call([make((2, 3))], tensor_dtype=np.int8 if make.dtype != np.int8 else np.int16)


def polyval(make):
    yield from (call([make((3,)) for _ in range(n)], make((2, 3), -1, 1)) for n in (0, 1, 2, 5))
    yield call([make((), 0, 1) for _ in range(100)], make((4,), -0.3, 0.3) / make.of(4))
    yield call([2, 1, 3], make((4,)))


def segment(make):
    for ids in [0, 0, 1, 3, 3, 3], [2, 2, 2, 2, 2, 5], [0, 2, 1, 3, 3, 3], [-1, 0, 0, 0, 0, 0], [0]:
        yield call(make((6,), 1, 3), np.array(ids, np.int32))
        yield call(make((6, 2, 3), -2, 2), np.array(ids, np.int64))
    yield call(make.of([1, 1, 0, 2]), [0, 0, 1, 1])
    yield values_only(make((0, 2)), np.zeros(0, np.int32))


def unsorted_segment(make):
    yield call(make((9,), 1, 2), make.ids((9,), -1, 4), 6)
    yield call(make((3, 4, 2), -2, 2), make.ids((3, 4), -2, 5, np.int64), np.int32(5))
    yield call(make((3, 2)), np.array(1, np.int32), 2)
    yield call(make.of([1, 1, 0, 2]), [0, 0, 1, 1], 2)
    yield call(make((3,)), [0, 1, 2], 2)
    yield call(make((3,)), [0, 1], 2)
    yield values_only(make((0, 2)), np.zeros(0, np.int32), 2)


def bincount(make):
    line, rows = make.ids((20,), 0, 7), make.ids((3, 9), 0, 5, np.int64)
    for arr, axis in (line, None), (rows, None), (rows, 0), (rows, -1), (line, -1), (rows, 1):
        yield values_only(arr, make(arr.shape), axis=axis)
        yield call(arr, dtype=make.dtype.type, axis=axis)
        yield call(arr, minlength=9, dtype=make.dtype.type, axis=axis, binary_output=True)
        yield values_only(arr, make(arr.shape), 2, 3, axis=axis)
    yield values_only(line, make((20,)), binary_output=True)
    yield call([1, -1], dtype=make.dtype.type)
    yield call(line, None, 3, 2, make.dtype.type)
    yield call([0.5, 2.75], dtype=make.dtype.type)
    yield call(np.zeros(0, np.int32), minlength=2, dtype=make.dtype.type)


def confusion_matrix(make):
    labels, predictions = make.ids((12,), 0, 4), make.ids((12,), 0, 3, np.int64)
    dtype = make.dtype.type
    yield call(labels, predictions, dtype=dtype)
    yield call(labels[:, None], predictions, 6, make((12,), 0, 3), dtype)
    yield call(labels, predictions, 2, dtype=dtype)
    yield call([0, -1], [0, 1], dtype=dtype)
    yield call([0, 1], [0, 1, 1], dtype=dtype)


def sobol_sample(make):
    for dim, count, skip in (
        (1, 1, 0),
        (5, 100, 0),
        (1111, 9, 20000),
        (3, 7, 2**29),
        (3, 7, 2**30),
        (0, 1, 0),
    ):
        yield call(dim, count, skip, make.dtype.type)
    yield call(2, 0, dtype=make.dtype.type)


def scalar_mul(make):
    yield from (call(make(()), make(shape)) for shape in SHAPES)
    yield from (call(scalar, make((3,))) for scalar in (2, make((3,))))


def lbeta(make):
    yield from (call(make(shape, 0.5, 3)) for shape in ((1,), (5,), (0, 3), (2, 3, 5)))
    yield values_only(make((2, 0)))


FAMILIES = {
    """abs angle asinh atan bessel_i0 bessel_i0e bessel_i1 bessel_i1e ceil conj cos cosh erf erfc
    exp expm1 floor imag is_finite is_inf is_nan log_sigmoid logical_not negative real rint round
    sigmoid sign sin sinh softplus softsign square tanh zero_fraction""": unary(),
    "acos asin atanh erfinv tan": unary(-0.9, 0.9),
    "digamma lgamma log log1p reciprocal reciprocal_no_nan rsqrt sqrt": unary(0.2, 5),
    "erfcinv ndtri": unary(0.05, 0.95),
    "acosh": unary(1.1, 5),
    """add atan2 equal greater greater_equal less less_equal logical_and logical_or logical_xor
    multiply nextafter not_equal squared_difference subtract""": binary(),
    "divide_no_nan maximum minimum multiply_no_nan xdivy xlog1py xlogy": with_zeros,
    "divide truediv": dividing,
    "floordiv floormod mod": whole_division,
    "igamma igammac": binary((0.5, 9), (0.2, 9), [0.5, 3, 0, -1, np.nan]),
    "zeta": binary((1.5, 5), (0.5, 4), [1, 2, 3, 0.5, 3.5, 0, -1, np.nan]),
    "pow": powers,
    """reduce_all reduce_any reduce_euclidean_norm reduce_logsumexp reduce_max reduce_mean
    reduce_min reduce_std reduce_sum reduce_variance""": reduction(),
    "reduce_prod": reduction(0.5, 1.5),
    "cumsum cumulative_logsumexp": scan(-3, 3),
    "cumprod": scan(0.5, 2),
    "softmax log_softmax": softmax,
    "argmax argmin": arg_extreme,
    "approx_max_k approx_min_k": approximate,
    "is_non_decreasing is_strictly_increasing": monotony,
    "add_n": lists,
    "segment_max segment_mean segment_min segment_prod segment_sum": segment,
    """unsorted_segment_max unsorted_segment_mean unsorted_segment_min unsorted_segment_prod
    unsorted_segment_sqrt_n unsorted_segment_sum""": unsorted_segment,
}
SINGLES = (
    *(accumulate_n, betainc, bincount, confusion_matrix, count_nonzero, in_top_k),
    *(invert_permutation, l2_normalize, lbeta, polygamma, polyval, scalar_mul, sobol_sample, top_k),
)
SAMPLES = {name: samples for names, samples in FAMILIES.items() for name in names.split()}
SAMPLES |= {samples.__name__: samples for samples in SINGLES}
