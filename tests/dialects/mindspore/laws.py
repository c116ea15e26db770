"""Operators whose results are random, or depend on earlier calls, against what is documented of
them. Each function takes a Row."""

import numpy as np
from scipy import stats

import tenon as tn
from tenon import mindspore as ms

COUNT = 20_000
FLOATS = tn.float16, tn.float32, tn.float64
SIGNIFICANCE = 1e-4


def key(seed=7, offset=0):
    return tn.tensor([seed]), tn.tensor([offset])


def holds(row, dtype, claim, what):
    row.require(bool(claim), f"{dtype}: {what}")
    row.counts["results"] += bool(claim)
    row.dtypes[str(dtype).rpartition(".")[2]] = None


def check_draws(row, draw, dtype, shape, cdf):
    """`draw` takes a seed and an offset."""
    first = draw(*key())
    holds(row, dtype, (first.dtype, first.shape) == (dtype, shape), "wrong dtype or shape")
    levels = cdf(first.double().numpy()).ravel()
    holds(row, dtype, stats.kstest(levels, "uniform").pvalue > SIGNIFICANCE, "wrong distribution")
    holds(row, dtype, tn.equal(first, draw(*key())), "one key gives two results")
    for other in key(seed=8), key(offset=12):
        second = cdf(draw(*other).double().numpy()).ravel()
        holds(row, dtype, stats.pearsonr(levels, second).pvalue > SIGNIFICANCE, "keys correlate")


def drawing(cases):
    def check(row):
        for shape in (COUNT,), (40, 5, 30):
            for draw, dtype, law in cases(shape):
                check_draws(row, draw, dtype, shape, law.cdf)

    return check


def rand(shape):
    yield (lambda *k: ms.RandExt(shape, *k)), tn.float32, stats.uniform()
    for dtype in FLOATS:
        yield (lambda *k, dtype=dtype: ms.RandExt(shape, *k, dtype)), dtype, stats.uniform()


def rand_like(shape):
    for dtype in FLOATS:
        like = tn.zeros(shape, dtype=dtype)
        yield (lambda *k, x=like: ms.RandLikeExt(x, *k)), dtype, stats.uniform()
        yield (lambda *k, x=like: ms.RandLikeExt(x, *k, tn.float64)), tn.float64, stats.uniform()


def uniform(shape):
    for dtype in FLOATS:
        like = tn.zeros(shape, dtype=dtype)
        yield (lambda *k, x=like: ms.UniformExt(x, -1, 2.5, *k)), dtype, stats.uniform(-1, 3.5)


def normal_of_numbers(shape):
    yield (lambda *k: ms.NormalFloatFloat(1.5, 2.0, shape, *k)), tn.float32, stats.norm(1.5, 2)


def normal(name):
    def cases(shape):
        for dtype in FLOATS:
            ramp = tn.linspace(1, 3, int(np.prod(shape)), dtype=dtype).reshape(shape)
            mean, std = (
                ramp if name.startswith("NormalTensor") else 1.5,
                ramp.flip(0) if name.endswith("Tensor") else 2.0,
            )
            law = stats.norm(*(np.asarray(each, np.float64) for each in (mean, std)))
            yield (lambda *k, given=(mean, std): getattr(ms, name)(*given, *k)), dtype, law

    return drawing(cases)


def is_likely(kept, probability):
    return stats.binomtest(int(kept.sum()), kept.size, probability).pvalue > SIGNIFICANCE


def inputs():
    for dtype in FLOATS:
        for shape in (COUNT,), (7, 11, 13):
            yield (tn.arange(int(np.prod(shape))) % 9 + 1).reshape(shape).to(dtype).requires_grad_()


def check_dropped(row, x, y, kept, probability):
    factors = kept.reshape(x.shape) / probability
    is_right = np.allclose(y.detach().numpy(), x.detach().numpy() * factors, 1e-3)
    holds(row, x.dtype, y.dtype == x.dtype and is_right, "the result does not follow the mask")
    gradient = tn.autograd.grad(y, x, tn.ones_like(y))[0].numpy()
    holds(row, x.dtype, np.allclose(gradient, factors, 1e-3), "wrong gradient")
    row.counts["gradients"] += 1


def dropout(row):
    tn.manual_seed(0)
    for x in inputs():
        for settings in (), (0.8,), (0.3, 4, 5):
            primitive = ms.ops.Dropout(*settings)
            y, mask = primitive(x)
            kept = mask.numpy() == 1
            holds(row, x.dtype, mask.dtype == x.dtype, "the mask has another dtype")
            holds(row, x.dtype, is_likely(kept, primitive.keep_prob), "wrong share kept")
            check_dropped(row, x, y, kept, primitive.keep_prob)
            holds(row, x.dtype, not tn.equal(primitive(x)[1], mask), "a primitive repeats itself")
            repeats = tn.equal(ms.ops.Dropout(*settings)(x)[1], mask)
            holds(row, x.dtype, repeats == (len(settings) > 1), "just seeds should repeat")


def bits_of(row, mask, x):
    size = -(-x.numel() // 128) * 16
    holds(row, x.dtype, (mask.dtype, mask.shape) == (tn.uint8, (size,)), "wrong kind of mask")
    return np.unpackbits(mask.numpy(), bitorder="little")[: x.numel()]


def dropout_ext(row):
    for x in inputs():
        y, mask = ms.DropoutExt(x, 0.3, *key())
        kept = bits_of(row, mask, x)
        holds(row, x.dtype, is_likely(kept, 0.7), "wrong share kept")
        check_dropped(row, x, y, kept, 0.7)
        holds(row, x.dtype, not ms.DropoutExt(x, 1, *key())[0].any(), "p = 1 keeps something")


def dropout_mask(row):
    for x in inputs():
        mask = ms.DropoutGenMaskExt(x.shape, 0.3, *key(), x.dtype)
        holds(row, x.dtype, is_likely(bits_of(row, mask, x), 0.7), "wrong share kept")
        holds(row, x.dtype, tn.equal(mask, ms.DropoutExt(x, 0.3, *key())[1]), "not DropoutExt's")


def masking(row):
    for x in inputs():
        kept = np.random.default_rng(0).random(x.numel()) < 0.5
        mask = tn.tensor(np.packbits(kept, bitorder="little"))
        check_dropped(row, x, getattr(ms, row.name)(x, mask, 0.25), kept, 0.75)


def permutation(row):
    for dtype in tn.int32, tn.int64, tn.float32:
        for n in 1, 50, tn.tensor([300]):
            drawn = ms.RandpermV2(n, 3, 1, dtype)
            is_whole = sorted(drawn.tolist()) == [*range(int(n))]
            holds(row, dtype, drawn.dtype == dtype and is_whole, "not a permutation")
            holds(row, dtype, tn.equal(drawn, ms.RandpermV2(n, 3, 1, dtype)), "it does not repeat")
    tn.manual_seed(0)
    for keys in [(i, 0) for i in range(600)], [(0, i) for i in range(600)], [(-1, 0)] * 600:
        counts = np.unique(
            [ms.RandpermV2(3, *each).tolist() for each in keys], axis=0, return_counts=True
        )[1]
        is_even = len(counts) == 6 and stats.chisquare(counts).pvalue > SIGNIFICANCE
        holds(row, tn.int64, is_even, "the orders are not equally likely")


def float_status(row):
    word = tn.zeros(8, dtype=tn.int32)
    for dtype in (*FLOATS, tn.bfloat16):
        for count in 3, 1 << 18:
            x = tn.ones(count, dtype=dtype)
            x[-1] = tn.finfo(dtype).max
            leaf = tn.ones(count, dtype=dtype, requires_grad=True)
            for overflows, work in (
                (True, lambda x=x: x * 2),
                (True, lambda x=x: x.clone().add_(x)),
                (True, lambda x=x, leaf=leaf: (leaf * 2).backward(x)),
                (False, lambda x=x: ms.Elu(x)),
                (False, lambda x=x: x.masked_fill(x > 1, -np.inf).softmax(0)),
            ):
                cleared = ms.NPUClearFloatStatusV2(word)
                holds(row, dtype, tn.equal(cleared, word), "clearing gives more than zeros")
                work()
                for _ in range(2):
                    status = ms.NPUGetFloatStatusV2(cleared).tolist()
                    holds(row, dtype, status == [overflows] + [0] * 7, f"the status is {status}")


LAWS = {
    "RandExt": drawing(rand),
    "RandLikeExt": drawing(rand_like),
    "UniformExt": drawing(uniform),
    "NormalFloatFloat": drawing(normal_of_numbers),
    **{n: normal(n) for n in ("NormalFloatTensor", "NormalTensorFloat", "NormalTensorTensor")},
    "Dropout": dropout,
    "DropoutExt": dropout_ext,
    "DropoutGenMaskExt": dropout_mask,
    "DropoutDoMaskExt": masking,
    "DropoutGradExt": masking,
    "RandpermV2": permutation,
    "NPUClearFloatStatusV2": float_status,
    "NPUGetFloatStatusV2": float_status,
}
