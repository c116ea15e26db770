"""Products and convolutions that cuBLASLt and cuDNN should take, beside the CPU."""

import ctypes
from functools import partial

import tenon as tn
import tenon.nn.functional as F

from ..harness import FLOATS, assert_close, random
from . import STAND_IN


def count(name):
    return ctypes.c_int.in_dll(ctypes.CDLL(STAND_IN), f"stand_in_{name}").value


def check(function, *shapes, dtype=tn.float32):
    inputs = [random(*shape, dtype=dtype, seed=at) for at, shape in enumerate(shapes)]
    found = function(*(x.to("cuda") for x in inputs))
    assert_close(found, function(*(x.double() for x in inputs)).to(dtype), terms=100)


def check_gradients(function, *shapes, dtype=tn.float32):
    def gradient(at, *inputs):
        *operands, weights = inputs
        return tn.autograd.grad(function(*operands), operands[at], weights)[0]

    def tracking(at, *inputs):
        return gradient(at, *(x.requires_grad_(k == at) for k, x in enumerate(inputs)))

    response = function(*(tn.zeros(shape) for shape in shapes)).shape
    for at in 0, 1:
        check(partial(tracking, at), *shapes, response, dtype=dtype)


def products(dtypes=FLOATS):
    """Gives how many there are."""
    cases = [
        (tn.matmul, (5, 7), (7, 3)),
        (lambda a, b: a.T @ b, (7, 5), (7, 3)),
        (lambda a, b: a @ b.T, (5, 7), (3, 7)),
        (lambda a, b: a[1:, 1:8] @ b[2:, 1:4], (6, 9), (9, 5)),
        (lambda a, b: a[:5, :7] @ b[:7, :3], (6, 9), (9, 5)),  # as the last, but aligned
        (tn.matmul, (1, 7), (7, 1)),
        (lambda a, b: a.mT @ b.mT, (4, 7, 5), (4, 3, 7)),
        (lambda a, b: tn.bmm(a.expand(4, 5, 7), b), (5, 7), (4, 7, 3)),
        (F.linear, (5, 7), (3, 7), (3,)),
        (partial(tn.addmm, alpha=0.5, beta=-2), (5, 3), (5, 7), (7, 3)),
        (lambda c, a, b: c.baddbmm_(a, b, beta=3), (4, 5, 3), (4, 5, 7), (4, 7, 3)),
    ]
    for dtype in dtypes:
        for function, *shapes in cases:
            check(function, *shapes, dtype=dtype)
    return len(dtypes) * len(cases)


def convolutions(dtypes=FLOATS):
    """Gives how many there are, with their gradients, each of which runs its response too."""

    def channels_last(x, w):
        return F.conv2d(*(t.movedim(1, 3).contiguous().movedim(3, 1) for t in (x, w)), padding=1)

    uneven = {"stride": (2, 1), "padding": (1, 2), "dilation": (1, 2), "groups": 2}
    cases = [
        (partial(F.conv2d, **uneven), (2, 4, 8, 7), (6, 2, 3, 2)),
        (partial(F.conv1d, stride=2), (2, 3, 10), (4, 3, 3)),
        (partial(F.conv3d, padding=(0, 1, 0)), (1, 2, 4, 3, 5), (3, 2, 2, 2, 3)),
        (partial(F.conv_transpose2d, stride=2, output_padding=1), (2, 3, 4, 3), (3, 2, 3, 2)),
        (channels_last, (2, 3, 5, 4), (4, 3, 3, 2)),
    ]
    for dtype in dtypes:
        for function, *shapes in cases:
            check(function, *shapes, dtype=dtype)
            check_gradients(function, *shapes, dtype=dtype)
    return 5 * len(dtypes) * len(cases)
