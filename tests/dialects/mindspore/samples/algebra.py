"""Products, factorisations and Fourier transforms."""

import numpy as np

from ...sampling import call, values_only
from .arrays import on

NORMS = None, "backward", "forward", "ortho"


def products(*shapes):
    return lambda make: (call(*map(make, each)) for each in shapes)


def transposable(*batches):
    def samples(make):
        for first, second in batches:
            for a in False, True:
                for b in False, True:
                    x = make((*first, *((4, 3) if a else (3, 4))))
                    y = make((*second, *((5, 4) if b else (4, 5))))
                    yield call(x, y, transpose_a=a, transpose_b=b)
        yield call(make((3, 4)), make((3, 4)))

    return samples


def addmm(make):
    yield call(make((3, 5)), make((3, 4)), make((4, 5)))
    yield call(make((5,)), make((3, 4)), make((4, 5)), 2, 3)


def regular(make, shape):
    return make.of(make(shape, -1, 1) + 4 * np.eye(shape[-1]))


def squares(make):
    yield from (call(regular(make, shape)) for shape in ((2, 2), (3, 3), (2, 4, 4)))
    yield call(regular(make, (3, 3))[::-1].copy())
    yield call(make((2, 3)))


def definite(make, shape):
    root = regular(make, shape)
    return make.of(root @ root.swapaxes(-1, -2).conj())


def cholesky(make):
    for shape in (3, 3), (2, 4, 4):
        yield from (call(definite(make, shape), upper=upper) for upper in (False, True))


def cholesky_inverse(make):
    for size in 2, 4:
        yield values_only(np.tril(regular(make, (size, size))))
        yield values_only(np.triu(regular(make, (size, size))), upper=True)


def cholesky_gradient(make):
    for shape in (3, 3), (2, 4, 4):
        yield values_only(np.tril(regular(make, shape)), np.tril(make(shape)))


def solve_triangular(make):
    for shape, sides in (
        ((3, 3), (3,)),
        ((4, 4), (4, 2)),
        ((2, 3, 3), (2, 3, 2)),
        ((2, 3, 3), (2, 3)),
    ):
        for trans in 0, 1, 2:
            yield call(regular(make, shape), make(sides), trans)
        yield call(regular(make, shape), make(sides), lower=True, unit_diagonal=True)


def matrices(*settings):
    def samples(make):
        for shape in (3, 3), (4, 2), (2, 2, 4):
            yield from (values_only(make(shape), **setting) for setting in ({}, *settings))

    return samples


def eig(make):
    for shape in (3, 3), (2, 4, 4):
        yield values_only(make(shape))
        yield values_only(make(shape), compute_v=True)


def along_one(make):
    yield from (call(make((2, 6)), norm=norm) for norm in NORMS)
    yield from on(((7,),), ((5, 3), 8, 0), ((2, 9), 4), ((2, 4), 7))(make)


def along_several(make):
    yield from (call(make((2, 3, 4)), norm=norm) for norm in NORMS)
    yield from on(((3, 4), (4, 3)), ((2, 3, 4), [3, 2], [0, 2]), ((2, 3, 4), None, (1, 0)))(make)


def real_fft_gradient(inverse):
    def samples(make):
        for sample in along_one(make):
            x, n, dim = (*sample.args, *(None, -1)[len(sample.args) - 1 :])
            half = make.of(x).astype(np.result_type(x, np.complex64))
            shape = (np.fft.irfft(half, n, dim) if inverse else np.fft.rfft(x.real, n, dim)).shape
            outer = make(shape).real if inverse else (make(shape) + 1j * make(shape))
            outer = outer.astype(half.real.dtype if inverse else half.dtype)
            yield values_only(outer, half if inverse else x.real.copy(), n, dim, **sample.kwargs)

    return samples


def fft_with_size(make):
    for rank, shape in (1, (2, 6)), (2, (2, 3, 5)), (3, (2, 3, 4)):
        for inverse in False, True:
            for real in False, True:
                for norm in NORMS[1:]:
                    yield values_only(make(shape), rank, inverse, real, norm)
        yield values_only(make(shape), rank, False, True, onesided=False)
        yield values_only(make(shape), rank, True, True, onesided=False)
        sizes = (*shape[-rank:-1], 2 * shape[-1] - 1)
        yield values_only(make(shape), rank, True, True, signal_sizes=sizes)


def dct(make):
    yield call(make((2, 6)))
    yield call(make((2, 6)), 3)
    yield call(make((2, 6)), norm="backward", forward=False)
    for shape, n, axis in ((2, 6), -1, -1), ((5, 3), 7, 0), ((7,), 4, 0):
        yield call(make(shape), 2, n, axis, "backward")
        yield call(make(shape), 2, n, axis, "ortho", False)
        yield call(make(shape), 2, n, axis, "backward", False, True)


def correlate(make):
    for sizes in (7, 3), (7, 4), (3, 7), (4, 7), (4, 4):
        for mode in "valid", "same", "full":
            yield call(make(sizes[:1]), make(sizes[1:]), mode=mode)
    yield call(make((5,)), make((2,)))


SHIFT = on(((7,),), ((3, 4),), ((2, 3, 5), 2), ((2, 3, 5), [0, -1]))
SAMPLES = {
    "Addmm": addmm,
    "MatMul": transposable(((), ())),
    "BatchMatMul": transposable(((2,), (2,)), ((2, 1), (3,)), ((2,), ())),
    "BatchMatMulExt": products([(2, 3, 4), (2, 4, 5)], [(1, 1, 4), (1, 4, 2)]),
    "MatMulExt": products([(3, 4), (4, 5)], [(4,), (4,)], [(2, 3, 4), (4,)], [(4,), (2, 4, 3)]),
    "Dense": products([(3, 4), (5, 4)], [(2, 3, 4), (5, 4), (5,)], [(4,), (4,)], [(4,), (2, 4)]),
    "Dot": products([(5,), (5,)], [(1,), (1,)], [(2,), (3,)]),
    "Mv": products([(3, 4), (4,)], [(1, 2), (2,)]),
    "Cholesky": cholesky,
    "CholeskyGrad": cholesky_gradient,
    "CholeskyInverse": cholesky_inverse,
    "Eig": eig,
    "Geqrf": matrices(),
    "Qr": matrices({"full_matrices": True}),
    **dict.fromkeys(["LogMatrixDeterminant", "MatrixDeterminant", "MatrixInverseExt"], squares),
    "MatrixExp": lambda make: (call(make(s, -1, 1)) for s in ((1, 1), (3, 3), (2, 4, 4))),
    "SolveTriangular": solve_triangular,
    "Trace": on(((3, 3),), ((2, 4),), ((2, 2, 2),)),
    **dict.fromkeys(["FFT", "IFFT", "RFFT", "IRFFT"], along_one),
    **dict.fromkeys(["FFT2", "IFFT2", "FFTN", "IFFTN"], along_several),
    "FFTShift": SHIFT,
    "IFFTShift": SHIFT,
    "FFTShapeCopy": on(((3, 4), (3, 6)), ((2, 5), (3, 2)), ((7,), (7,))),
    "FFTWithSize": fft_with_size,
    "RFFTGrad": real_fft_gradient(False),
    "IRFFTGrad": real_fft_gradient(True),
    "DCT": dct,
    "Correlate": correlate,
}
