"""Creating, reshaping, indexing, reducing and sorting."""

import numpy as np

from ...sampling import call, values_only

SHAPES = (), (7,), (2, 3), (2, 3, 4)


def ints(*values):
    return np.array(values, np.int64)


def plain(make):
    yield from (call(make(shape)) for shape in SHAPES)


def on(*rows):
    """Each row is a shape, further arguments, and perhaps a dict of keywords."""

    def samples(make):
        for shape, *rest in rows:
            keywords = rest.pop() if rest and isinstance(rest[-1], dict) else {}
            yield call(make(shape), *rest, **keywords)

    return samples


def distinct(*rows):
    def samples(make):
        for sample in on(*rows)(make):
            yield call(make.distinct(sample.args[0].shape), *sample.args[1:], **sample.kwargs)

    return samples


def with_ties(samples, *args):
    return lambda make: [*samples(make), call(make.of([[1, 0, 1, 0], [1, 1, 1, 0]]), *args)]


def reduction(keep, *settings, several=True):
    axes = [0, -1, (0, 2), [1], ints(1, 2), ()] if several else [0, -1]
    return on(
        *((shape,) for shape in SHAPES),
        *(((2, 3, 4), axis, {keep: each}) for axis in axes for each in (False, True)),
        *([((2, 3), {keep: True})] * several),
        ((2, 3), 2),
        *(((2, 3, 4), *setting) for setting in settings),
    )


def scan(make):
    for exclusive in False, True:
        for reverse in False, True:
            for shape, axis in ((7,), 0), ((2, 3, 4), 1), ((2, 3), -1):
                yield call(make(shape, 1, 2), axis, exclusive=exclusive, reverse=reverse)


def joined(name):
    def samples(make):
        for shape, axis in ((3,), 0), ((2, 3), 1), ((2, 3, 4), -2):
            yield call([make(shape) for _ in range(3)], **{name: axis})
        yield call((make((2, 3)),))
        yield call([make((2, 3)), make((4, 3))])
        yield call([make((2, 3)), make((2, 4))])

    return samples


def filled(*values):
    def samples(make):
        sizes = (2, 3), [4], ints(2, 1), (), *[3] * (not values)
        given = [value(make) if callable(value) else value for value in values]
        yield from (values_only(size, *given, make.dtype.type) for size in sizes)
        yield values_only((2,), *given)

    return samples


def like(make):
    yield from (values_only(make(shape)) for shape in SHAPES)


def like_in_dtype(make):
    return [*like(make), values_only(make((2, 3)), np.int16)]


def ranges(make):
    yield from (call(*ends) for ends in ((0, 5, 1), (7, -2, -3), (0.5, 3.0, 0.75), (2, 2, 1)))
    yield call(0, 5, 0)


def padded(rank, gradient=False, widest=2):
    def samples(make):
        for lead in (2,), (2, 3):
            for padding in [1, widest, 0, 1, 2, 1][: 2 * rank], ints(*[1] * 2 * rank):
                sizes = [4, 3, 5][:rank]
                grown = [n + padding[2 * d] + padding[2 * d + 1] for d, n in enumerate(sizes)]
                outer = [make((*lead, *grown[::-1]))] * gradient
                yield call(*outer, make((*lead, *sizes[::-1])), padding)

    return samples


def strided_slice(make):
    x = make((4, 5, 6))
    yield call(x, (1, 0, 2), (3, 5, 6), (1, 2, 3))
    yield call(x, [-1, 4], [-9, 0], [-1, -2])
    yield call(x, ints(1), ints(99), ints(2))
    yield call(x, (3, 1), (1, 4), (1, 1))
    yield call(x, (1, 1, 1), (3, 3, 3), (1, -1, 1), begin_mask=3, end_mask=4)
    yield call(x, (1, 1, 1), (3, 3, 3), (-1, 1, 1), end_mask=1)
    yield call(x, (1, 0, 2), (3, 0, 4), (1, 1, 1), ellipsis_mask=2)
    yield call(x, (0, 2), (0, 4), (1, 1), ellipsis_mask=1)
    yield call(x, (1, 0, 2), (3, 1, 4), (1, 1, 1), new_axis_mask=2)
    yield call(x, (1, -1, 2), (2, 0, 4), (1, 1, 1), shrink_axis_mask=3)
    yield call(
        x, (0, 0, 2), (1, 1, 3), (1, 1, 1), ellipsis_mask=2, new_axis_mask=1, shrink_axis_mask=4
    )
    yield call(make((7,)), (0,), (7,), (0,))


def copy_slices(make):
    yield values_only(make((5, 4)), make((2, 4)), (1, 0), (3, 4), (1, 1))
    yield values_only(make((5, 4)), make((1, 2)), [2, 1], [3, 3], [1, 1])
    yield values_only(make((7,)), make((3,)), ints(2), ints(5), ints(1))


def gather(make):
    for shape, ids, axis in ((7,), (2, 3), 0), ((3, 4, 5), (2,), -2), ((3, 4), (), ints(1)):
        yield call(make(shape), make.ids(ids, 0, 3), axis)
    yield call(make((2, 3, 4)), make.ids((2, 5), 0, 3), 1, batch_dims=1)
    yield call(make((2, 3, 4, 2)), make.ids((2, 2, 3), 0, 4, np.int64), 2, batch_dims=1)
    yield call(make((2, 3, 4)), make.ids((2, 3, 2), 0, 4), 2, batch_dims=2)
    yield call(make((4,)), ints(4), 0)


def gather_d(gradient):
    def samples(make):
        for shape, dim, ids in ((7,), 0, (4,)), ((3, 4), -1, (3, 6)), ((3, 4, 2), 0, (2, 4, 2)):
            yield call(make(shape), dim, make.ids(ids, 0, 3), *[make(ids)] * gradient)
        yield call(make((4,)), 0, ints(-1, 2, -4), *[make((3,))] * gradient)

    return samples


def gather_nd(make):
    for shape, ids in ((7,), (3, 1)), ((3, 4, 5), (2, 3, 2)), ((3, 4), (2,)), ((3, 4), (5, 2)):
        yield call(make(shape), make.ids(ids, 0, 3))


def scatter_nd(make):
    for shape, ids in ((7,), (9, 1)), ((3, 4, 5), (2, 3, 2)), ((3, 4), (5, 2)):
        yield call(make.ids(ids, 0, 3), make((*ids[:-1], *shape[ids[-1] :])), shape)


def scatter(*modes):
    def samples(make):
        index = np.stack([make.random.permutation(4)[:3] for _ in range(2)])
        for mode in modes or [()]:
            yield call(make((2, 4)), 1, index, make((2, 3)), *mode)
            yield call(make((4, 2)), -2, index.T.copy(), make((3, 2)), *mode)

    return samples


def index_add(make):
    yield values_only(make((5, 3)), ints(0, 4, 0), make((3, 3)), 0)
    yield values_only(make((2, 3, 4)), make.ids((2,), 0, 3), make((2, 2, 4)), -2, 2)


def embedding(make):
    for shape in (4,), (2, 3):
        ids = make.ids(shape, 0, 3)
        yield call(ids, make((5, 3)))
        yield call(ids, make((5, 3)), padding_idx=1)
        yield call(ids, make((5, 3)), padding_idx=-4, scale_grad_by_freq=True)
        yield values_only(ids, make((5, 3)), max_norm=1.5, norm_type=1.0)


def embedding_gradient(make):
    for shape in (4,), (2, 3):
        args = make((*shape, 3)), make.ids(shape, 0, 3), 5
        yield values_only(*args)
        yield values_only(*args, padding_idx=1, scale_grad_by_freq=True)


def one_hot(make):
    on_off = make.of(1), make.of(0)
    yield values_only(make.ids((5,), 0, 3), 3, *on_off)
    yield values_only(make.ids((2, 3), 0, 4, np.int64), 4, make.of(5), make.of(2), axis=0)
    yield values_only(make.ids((2, 3), 0, 4), 5, *on_off, axis=1)
    yield values_only(ints(-1, 2, 3), 3, *on_off)


def segment_sum(make):
    yield call(make((7,)), make.ids((7,), 0, 3), 4)
    yield call(make((4, 3)), ints(2, -1, 0, 2), ints(3))
    yield call(make((2, 3, 4)), make.ids((2, 3), 0, 3), 3)


def search_sorted(make):
    rows = np.sort(make((2, 7), 0, 5))
    yield values_only(rows[0], make((3, 4), 0, 6))
    yield values_only(rows, rows[:, ::2].copy(), right=True)
    yield values_only(rows, rows[:, ::2].copy(), dtype=np.int32)
    mixed = make.distinct((7,))
    yield values_only(mixed, make((5,), 0, 6), np.argsort(mixed))


def unique(*rows):
    return lambda make: (values_only(make.of(make.ids(s, 0, 2)), *rest) for s, *rest in rows)


def sparse(make):
    yield from (values_only(make.of(make.ids(shape, 0, 2))) for shape in SHAPES[1:])


def repeat_gradient(make):
    yield values_only(make((6, 2)), ints(1, 0, 5), 0)
    yield values_only(make((2, 6)), ints(3), -1)


def generator(make):
    state = np.arange(16, dtype=np.uint8)
    for cmd, *more in (0, np.array(12)), (2,), (3, state), (4, np.array(9)), (5,), (6,):
        yield call(cmd, (np.array(5), np.array(24), *more))


ARGMAX = distinct(((7,),), ((2, 3, 4), {"axis": 1}), ((2, 3), {"output_type": np.int64}))
WITH_VALUE = distinct(((7,),), ((2, 3, 4), {"axis": -2}), ((2, 3), {"keep_dims": True}), ((),))
RUNNING = with_ties(distinct(((7,), 0), ((2, 3, 4), 1), ((2, 3), -1)), 1)
RESHAPE = on(((2, 3, 4), (4, -1)), ((6,), [1, 2, 3]), ((1,), ()), ((2, 3), (4,)))
SAMPLES = {
    **dict.fromkeys(["Contiguous", "Copy", "Identity", "Rank", "Shape", "TensorShape"], plain),
    **dict.fromkeys(["Max", "Min"], with_ties(plain)),
    **dict.fromkeys(["ReduceAll", "ReduceAny", "ReduceMean", "ReduceProd"], reduction("keep_dims")),
    **dict.fromkeys(["ReduceMax", "ReduceMin"], with_ties(reduction("keep_dims"), 1)),
    "ReduceSum": reduction("keep_dims", [{"skip_mode": True}], [1, {"skip_mode": True}]),
    "ReduceStd": reduction("keep_dims", [1, {"unbiased": False}]),
    "MeanExt": reduction("keep_dims", [1, {"dtype": np.float64}]),
    "SumExt": reduction("keepdim", [1, {"dtype": np.float64}]),
    "ProdExt": reduction("keep_dims", [1, {"dtype": np.float64}], several=False),
    "Norm": on(
        ((7,),),
        ((2, 3, 4),),
        ((7,), 3),
        ((2, 3, 4), 1, 1),
        ((2, 3, 4), np.inf, [-1], True),
        ((3, 4), 0, 0),
        ((3, 4), 2, 1, False, np.float64),
    ),
    "Argmax": with_ties(ARGMAX),
    "Argmin": with_ties(ARGMAX),
    "ArgMaxExt": with_ties(distinct(((7,),), ((2, 3),), ((2, 3, 4), 1), ((2, 3), -1, True)), 1),
    "ArgMaxWithValue": with_ties(WITH_VALUE),
    "ArgMinWithValue": with_ties(WITH_VALUE),
    "CumSum": scan,
    "CumProd": scan,
    "CumsumExt": on(((7,), 0), ((2, 3, 4), -2), ((2, 3), 1, np.float64)),
    "Cummax": RUNNING,
    "Cummin": RUNNING,
    "Arange": lambda make: [*ranges(make), call(1, 9, 2, make.dtype.type)],
    "Range": lambda make: [*ranges(make), call(0, 9, 1, maxlen=5), call(0, 9, 1, maxlen=9)],
    "Generator": generator,
    "Eye": lambda make: [call(*sizes, make.dtype.type) for sizes in ((3, 3), (2, 4), (0, 2))],
    "FillScalar": filled(3),
    "FillTensor": filled(lambda make: make((), 1, 3)),
    "Ones": filled(),
    "Zeros": filled(),
    "OnesLike": like,
    "ZerosLike": like,
    "OnesLikeExt": like_in_dtype,
    "ZerosLikeExt": like_in_dtype,
    "LinSpace": lambda make: [values_only(make(()), make(()), count) for count in (1, 2, 9)],
    "LinSpaceExt": lambda make: [
        call(0, 3, 5),
        call(2.5, -1.0, 1),
        values_only(make(()), make(()), np.array(4)),
        call(0, 8, 5, make.dtype.type),
    ],
    "ScalarToTensor": lambda make: [call(2), call(2.5), call(True), call(3, make.dtype.type)],
    "TupleToTensor": lambda make: [call((1, 2)), call((2.5,)), call((3, 0), make.dtype.type)],
    "BroadcastTo": on(((3,), (2, 3)), ((2, 1), (3, -1, 4)), ((), (2,)), ((2,), (3,))),
    "Chunk": on(((7,), 3), ((2, 6), 4, 1), ((2, 3, 4), 2, -1)),
    "Concat": joined("axis"),
    "SequenceConcat": joined("axis"),
    "StackExt": joined("dim"),
    "ConstantPadND": on(((7,), (1, 2)), ((2, 3, 4), [0, 1, 2, -1], 3), ((2, 3), ints(1, 1), 2)),
    **{
        f"{mode}Pad{rank}D{suffix}": padded(rank, bool(suffix))
        for mode in ("Reflection", "Replication")
        for rank in (1, 2, 3)
        for suffix in ("", "Grad")
    },
    "Diag": on(((3,),), ((2, 3),), ((),)),
    "Diagonal": on(((3, 4),), ((3, 4), 1), ((2, 3, 4), -1, 2, 0), ((3, 4), 7), ((3,),)),
    "ExpandDims": on(((), 0), ((2, 3), -1), ((2, 3), 1), ((2, 3), np.array(0)), ((2,), 2)),
    "Flatten": on(((7,),), ((2, 3),), ((2, 3, 4),)),
    "FlattenExt": on(((),), ((2, 3, 4),), ((2, 3, 4), 1), ((2, 3, 4), 0, 1)),
    "RepeatInterleaveInt": on(((2, 3), 2), ((2, 3), 3, -1), ((2, 3), 2, 0, 4)),
    "RepeatInterleaveTensor": on(((3,), ints(1, 0, 2)), ((2, 3), [2, 1], 0, 3), ((2, 3), [2], 1)),
    "RepeatInterleaveGrad": repeat_gradient,
    "Reshape": lambda make: [*RESHAPE(make), call(make((6,)), ints(3, 2))],
    "View": RESHAPE,
    "ReverseV2": on(((7,), (0,)), ((2, 3, 4), [0, -1]), ((2, 3), ()), ((2, 3), (1, 1))),
    "Roll": on(((7,), 2, 0), ((2, 3, 4), (1, -5), (0, 2)), ((3, 4), [1], [-1])),
    "SliceExt": on(((7,), 0, 1, 6, 2), ((2, 5, 4), -2, -3, 9, 1), ((4, 3), 0, 3, 1, 1)),
    "Split": on(((6,),), ((2, 6), 1, 3), ((4, 3), {"output_num": 2}), ((5,), 0, 2)),
    "SplitTensor": on(((7,), 3), ((2, 6), 2, 1), ((2, 3), 5, -1)),
    "SplitWithSize": on(((7,), (3, 4)), ((2, 6), [1, 2, 3], 1), ((3,), (1, 1))),
    "StridedSlice": strided_slice,
    "TensorCopySlices": copy_slices,
    "Tile": on(((3,), (2,)), ((2, 3), (2, 1, 2)), ((2, 3), (2,)), ((2,), ints(3)), ((), (2,))),
    "Transpose": on(((2, 3), (1, 0)), ((2, 3, 4), (-1, 0, 1)), ((2, 3), (0, 0))),
    "Triu": on(((3, 3),), ((2, 3, 4), 1), ((4, 3), -1), ((3,),)),
    "UnstackExt": on(((3,),), ((2, 3, 4), 1), ((2, 3), -1)),
    "Embedding": embedding,
    "EmbeddingDenseBackward": embedding_gradient,
    "Gather": gather,
    "GatherD": gather_d(False),
    "GatherDGradV2": gather_d(True),
    "GatherNd": gather_nd,
    "IndexAddExt": index_add,
    "IndexSelect": on(((7,), 0, ints(3, 3, 0)), ((2, 3, 4), -1, ints(1))),
    "NonZero": sparse,
    "NonZeroExt": sparse,
    "OneHot": one_hot,
    "OneHotExt": lambda make: [*one_hot(make), call(ints(0, 3), -1, make.of(1), make.of(0))],
    "Scatter": scatter((), (0,), (1,), ("none",), ("add",), ("multiply",)),
    "ScatterAddExt": scatter(),
    "ScatterNd": scatter_nd,
    "UnsortedSegmentSum": segment_sum,
    "SearchSorted": search_sorted,
    "SortExt": with_ties(distinct(((7,),), ((2, 3, 4), 1, True)), -1, False, True),
    "TopkExt": distinct(((7,), 3), ((2, 5, 4), 2, 1, False), ((2, 3), 1, -1, True, False)),
    "Unique2": unique(((9,),), ((3, 4), True, True), ((9,), False, True, True)),
    "UniqueDim": unique(((9, 2), True, True, 0), ((2, 7), False, False, -1)),
}
