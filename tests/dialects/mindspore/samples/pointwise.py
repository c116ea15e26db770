"""Pointwise operators, their gradients, and the operators on host values."""

import numpy as np

from ...sampling import call, values_only, words

SHAPES = (), (1,), (37,), (0, 3), (2, 3, 5)
BROADCASTS = [*((shape, shape) for shape in SHAPES), ((3, 1), (2, 1, 4)), ((4,), ())]
EDGES = [0.0, -0.0, 1, -1, 0.5, -2.5, 3, -3, 6, np.inf, -np.inf, np.nan]


def unary(low=-3, high=3, *settings, kinks=False):
    def samples(make):
        yield from (call(make(shape, low, high)) for shape in SHAPES)
        yield from (call(make((3, 7), low, high), **setting) for setting in settings)
        if make.is_real_float:
            yield values_only(make.of(EDGES[:-3]))
            yield values_only(make.of(EDGES[-3:]))
            if kinks:
                yield call(make.of(EDGES[:-3]))

    return samples


def binary(first=(-3, 3), second=(-3, 3), *settings, numbers=True):
    def samples(make):
        yield from (call(make(a, *first), make(b, *second)) for a, b in BROADCASTS)
        yield call(make((2,), *first), make((3,), *second))
        yield from (call(make((7,), *first), make((7,), *second), **each) for each in settings)
        if numbers:
            yield from (call(make((5,), *first), number) for number in (2, 1.5, True))
            yield call(2, make((5,), *second))
            for other in np.int8, np.int64, np.float16, np.float32:
                yield values_only(make((5,), *first), np.array(2, other))
            yield values_only(3, 2)
        if make.is_real_float:
            x, y = np.meshgrid(*[make.of([0, 1, -2.5, 3])] * 2)
            yield values_only(x, y)
            yield call(make.of([1, 2.5]), make.of([1, 2.5]))
            yield values_only(make.of([np.nan, 1, np.inf, 2]), make.of([1, np.nan, 2, -np.inf]))

    return samples


def alike(*ranges, settings=()):
    """Operands of one shape."""

    def samples(make):
        yield from (call(*(make(shape, *each) for each in ranges)) for shape in SHAPES)
        yield from (call(*(make((9,), *each) for each in ranges), **s) for s in settings)

    return samples


def at_kinks(order, *kinks, settings=()):
    """A gradient whose operands are `order`: g for the incoming gradient, x for the point."""

    def samples(make):
        yield from alike(*[(-4, 7)] * len(order), settings=settings)(make)
        if make.is_real_float:
            yield values_only(
                *(make.of(kinks) if kind == "x" else make((len(kinks),), 1, 2) for kind in order)
            )

    return samples


def negative_divisors(*settings):
    def samples(make):
        yield from binary((-9, 9), (1, 4), *settings)(make)
        if make.dtype.kind not in "bu":
            for setting in {}, *settings:
                yield call(make((11,), -9, 9), make((11,), -4, -1), **setting)

    return samples


def with_value(make):
    for shape in (1,), (7,), (2, 3):
        yield call(make(shape), make(shape), make(shape, 1, 3), make((1,), 1, 3))
    yield call(make((2, 3)), make((3,)), make((2, 1), 1, 3), make((3,)))


def add_n(make):
    for shape in SHAPES:
        yield from (call([make(shape) for _ in range(count)]) for count in (2, 3))
    yield call([make((2,)), make((3,))])


def assign(make):
    yield from (values_only(make(shape), make(shape)) for shape in ((), (7,), (2, 3)))
    yield values_only(make(()), 2)
    yield values_only(make((2, 3)), make((4,)))


def cast(make):
    for dtype in np.bool_, np.uint8, np.int32, np.int64, np.float16, np.float64, np.complex64:
        yield from (call(make(shape, 0, 9), dtype) for shape in ((), (2, 9)))
    yield call(2.5, np.int32)
    yield call(3, np.float16)


def clamp(bound):
    def samples(make):
        low, high = bound(make, -1), bound(make, 2)
        for shape in (3,), (5, 3):
            yield call(make(shape), low, high)
            yield call(make(shape), min=low)
            yield call(make(shape), max=high)
        yield values_only(make((5, 3)), high, low)
        yield call(make((3,)))

    return samples


def select(make):
    for shape in SHAPES:
        yield call(make.random.random(shape) < np.array(0.5), make(shape), make(shape))
    mask = make.random.random((2, 3)) < 0.5
    yield call(mask, make((3,)), make((2, 1)))
    yield call(mask, make((2, 3)), 2)
    yield call(mask, 1, make((2, 3)))


def masked_fill(make):
    for shape, mask in ((7,), (7,)), ((2, 3), (3,)), ((2, 3, 4), (3, 1)), ((3,), (2, 3)):
        yield call(make(shape), make.random.random(mask) < 0.5, make((), 1, 3))
    yield call(make((7,)), make.random.random(7) < 0.5, 2)


def is_close(make):
    x = make((3, 9), 1, 3)
    for setting in {}, {"rtol": 0.3}, {"atol": 1}:
        yield call(x, make((3, 9), 1, 3), **setting)
        yield call(x, x[0], **setting)
    if make.is_real_float:
        yield from (call(make.of(EDGES), make.of(EDGES), equal_nan=each) for each in (False, True))


def nan_to_num(make):
    yield from unary()(make)
    if make.is_real_float:
        yield values_only(make.of(EDGES), nan=1.5, posinf=7.0, neginf=-9.0)


def extreme_gradient(make):
    for a, b in BROADCASTS[:3] + BROADCASTS[4:]:
        yield call(make(a), make(b), make(np.broadcast_shapes(a, b)))
    x = make((6,))
    yield values_only(x, x, make((6,)))
    yield values_only(x, make((6,)), make((6,)), grad_x=False)
    yield values_only(x, make((6,)), make((6,)), grad_y=False)


def second_extreme_gradient(make):
    for a, b in BROADCASTS[1:3] + BROADCASTS[4:6]:
        yield values_only(make(a), make(b), make(a), make(b))
    x = make((6,))
    yield values_only(x, x, make((6,)), make((6,)))
    for setting in {"grad_x": False}, {"grad_y": False}:
        yield values_only(*(make((6,)) for _ in range(4)), **setting)


def prelu(gradient):
    def samples(make):
        for shape, count in ((5,), 1), ((2, 3), 3), ((2, 3, 4), 1), ((2, 3, 4, 2), 3):
            yield call(*([make(shape)] * gradient), make(shape), make((count,)))

    return samples


def bias_add(make):
    for shape in (2, 3), (2, 3, 4), (2, 3, 4, 5), (2, 3, 1, 2, 2):
        yield call(make(shape), make((3,)))
    yield call(make((2, 4, 5, 3)), make((3,)), data_format="NHWC")
    yield call(make((2, 3, 1, 2, 2)), make((3,)), data_format="NCDHW")
    yield call(make((2, 3)), make((2,)))


def bias_add_gradient(make):
    for sample in bias_add(make):
        yield call(sample.args[0], **sample.kwargs)


def host(*calls):
    return lambda make: (call(*args) for args in calls)


ANY, SMALL, POSITIVE, UNIT = (-3, 3), (-0.9, 0.9), (1, 4), (0.05, 0.95)
PAIRS = (7, 2), (-7, 2), (7, -2), (2.5, 2), (2, 2), (-3, 2.0), (7.5, -2.0), (True, 3)
SAMPLES = {
    **dict.fromkeys(
        words("""
            Angle Asinh Atan Ceil Conj Cos Cosh Erf Erfc Exp Expm1 FastGeLU Floor GeLU IsFinite
            LogicalNot Neg Real Round Sigmoid Sign SiLU Sin Sinc Sinh Square Tanh
        """),
        unary(),
    ),
    **dict.fromkeys(["Abs", "HSigmoid", "HSwish", "ReLU", "ReLU6"], unary(kinks=True)),
    **dict.fromkeys(["ACos", "Asin", "Atanh", "Erfinv"], unary(*SMALL)),
    **dict.fromkeys(["Log", "Log1p", "Reciprocal", "Rsqrt", "Sqrt"], unary(0.5, 5)),
    "Acosh": unary(1.2, 5),
    "CeLU": unary(*ANY, {"alpha": 0.5}, {"alpha": -2.0}, {"alpha": 0.0}),
    "Elu": unary(*ANY, {"alpha": 2.0}),
    "EluExt": unary(*ANY, {"alpha": 2.0}),
    "HShrink": unary(*ANY, {"lambd": 1.25}, {"lambd": -1.0}),
    "LeakyReLUExt": unary(*ANY, {"negative_slope": 0.3}),
    "Logit": unary(*UNIT, {"eps": 0.25}),
    "SoftplusExt": unary(*ANY, {"beta": 2}, {"threshold": 1}),
    "NanToNum": nan_to_num,
    **dict.fromkeys(
        words("""
            Add Atan2 Atan2Ext Equal Greater GreaterEqual Less LessEqual Maximum Minimum Mul
            NotEqual Sub
        """),
        binary(),
    ),
    **dict.fromkeys(["AddExt", "SubExt"], binary(ANY, ANY, {"alpha": 3})),
    **dict.fromkeys(["Div", "RealDiv", "FloorDiv", "FloorMod"], negative_divisors()),
    "DivMod": negative_divisors({"rounding_mode": "trunc"}, {"rounding_mode": "floor"}),
    "Pow": binary((0.5, 3), (0, 3)),
    **dict.fromkeys(["LogicalAnd", "LogicalOr", "LogicalXor", "NextAfter"], binary(numbers=False)),
    "Gcd": binary((-30, 30), (-30, 30), numbers=False),
    "RightShift": binary((-99, 99), (0, 5), numbers=False),
    "Complex": alike(ANY, ANY),
    "Betainc": alike(POSITIVE, POSITIVE, UNIT),
    "Addcdiv": with_value,
    "Addcmul": with_value,
    "AddN": add_n,
    "Assign": assign,
    "AssignAdd": assign,
    "BiasAdd": bias_add,
    "BiasAddGrad": bias_add_gradient,
    "Cast": cast,
    "ClampScalar": clamp(lambda make, value: value),
    "ClampTensor": clamp(lambda make, value: make((3,), value, value + 0.5)),
    "IsClose": is_close,
    "MaskedFill": masked_fill,
    "PReLU": prelu(False),
    "PReLUGrad": prelu(True),
    "Select": select,
    **dict.fromkeys(["ACosGrad", "AsinGrad"], alike(SMALL, ANY)),
    **dict.fromkeys(
        words("""
            AsinhGrad AtanGrad FastGeLUGrad ReciprocalGrad SigmoidGrad SiLUGrad TanhGrad
        """),
        alike(ANY, ANY),
    ),
    **dict.fromkeys(["AcoshGrad", "RsqrtGrad", "SqrtGrad"], alike(POSITIVE, POSITIVE)),
    "GeLUGrad": alike(ANY, ANY, ANY),
    "LogitGrad": alike(ANY, UNIT, settings=[{"eps": 0.25}]),
    "AbsGrad": at_kinks("xg", 0, 1),
    "EluGrad": at_kinks("gx", 0, -0.5),
    "EluGradExt": at_kinks("gx", 0, 1, settings=[{"alpha": 2.0}]),
    "HShrinkGrad": at_kinks("gx", 0, 0.5, -0.5, settings=[{"lambd": 2.0}]),
    "HSigmoidGrad": at_kinks("gx", -3, 3),
    "HSwishGrad": at_kinks("gx", -3, 3),
    "LeakyReLUGradExt": at_kinks(
        "gx", 0, 1, settings=[{"negative_slope": 0.3}, {"is_result": True}]
    ),
    "ReLU6Grad": at_kinks("gx", 0, 6),
    "ReluGrad": at_kinks("gx", 0, 1),
    "SoftplusGradExt": at_kinks("gx", 0, 21, settings=[{"beta": 2}, {"threshold": 1}]),
    "MaximumGrad": extreme_gradient,
    "MinimumGrad": extreme_gradient,
    "MaximumGradGrad": second_extreme_gradient,
    **{
        f"Scalar{name}": host(*PAIRS)
        for name in words("""
            Add Sub Mul Div FloorDiv Mod Pow Eq Ge Gt Le Lt
        """)
    },
    **dict.fromkeys(
        ["BoolNot", "ScalarBool", "ScalarUadd", "ScalarUsub"],
        host((0,), (3,), (-2.5,), (0.0,), (True,), (False,)),
    ),
    "ScalarLog": host((1,), (3,), (0.25,)),
    "ScalarCast": host(*((x, t) for x in (2.75, -3, 0) for t in (np.int64, np.float64, np.bool_))),
    "ListToTuple": lambda make: [call([1, 2]), call([1.5]), values_only([make((2,)), make(())])],
    "TupleToList": lambda make: [call((1, 2)), call((1.5,)), values_only((make((2,)), make(())))],
}
