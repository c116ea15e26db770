"""Softmax, losses over classes and norms, at sizes that take each way of a sweep."""

import math

import pytest

import tenon as tn
import tenon.nn.functional as F

from .harness import DEVICE, FLOATS, assert_close, assert_matches_cpu, placed, random

PLAIN = ["contiguous"]


def softmaxes(dim):
    return lambda x: (tn.softmax(x, dim), tn.log_softmax(x, dim))


@pytest.mark.parametrize(
    ("shape", "dim"),
    [
        ((), 0),
        ((3, 0), 1),
        ((301, 3), -1),
        ((5, 1031), 1),
        ((2, 50257), 1),
        ((3, 37, 5), 1),
        ((2100, 35), 0),
    ],
    ids=str,
)
def test_softmax_along_any_axis(shape, dim):
    terms = shape[dim] if shape else 1
    assert_matches_cpu(softmaxes(dim), random(*shape) * 3, terms=terms, layouts=PLAIN)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_softmax_of_each_dtype(dtype):
    x = random(3, 7, 5, dtype=dtype)
    assert_matches_cpu(softmaxes(1), x, gradients=dtype.itemsize > 2, layouts=["scattered"])


@pytest.mark.parametrize("length", [5, 9001])
def test_softmax_of_values_that_are_not_finite(length):
    x = random(6, length)
    x[0, :-1], x[1], x[2, 1], x[3, 2], x[4] = -math.inf, -math.inf, math.inf, math.nan, x[4] * 1e30
    assert_matches_cpu(softmaxes(1), x, layouts=PLAIN, gradients=False)


def test_a_second_derivative_stays_on_the_device():
    def slopes(x, target):
        loss = F.cross_entropy(F.layer_norm(x, [70]), target) + tn.softmax(x, 0).square().sum()
        return tn.autograd.grad(loss, x, create_graph=True)

    assert_matches_cpu(slopes, random(4, 70), tn.tensor([1, 69, 0, 5]), layouts=PLAIN)


@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
@pytest.mark.parametrize("smoothing", [0, 0.2])
@pytest.mark.parametrize("shape", [(7,), (0, 4), (9, 7), (9, 70), (2, 7, 3, 5)], ids=str)
def test_cross_entropy(shape, smoothing, reduction):
    classes = shape[len(shape) > 1]
    target = random(*(shape[:1] + shape[2:])[len(shape) == 1 :], dtype=tn.int64, low=0, high=4)
    weight = random(classes, low=0.5, high=2)

    def loss(x, target):
        options = {"ignore_index": 2, "reduction": reduction, "label_smoothing": smoothing}
        return F.cross_entropy(x, target, weight.to(x.device), **options)

    layouts = ["scattered"] if reduction == "none" else PLAIN
    assert_matches_cpu(loss, random(*shape), target, layouts=layouts)


@pytest.mark.parametrize(("samples", "classes"), [(60000, 3), (2, 50257)])
@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_cross_entropy_of_many(samples, classes, smoothing):
    target = random(samples, dtype=tn.int64, low=0, high=classes)
    assert_matches_cpu(
        lambda x, target: F.cross_entropy(x, target, label_smoothing=smoothing),
        random(samples, classes),
        target,
        layouts=PLAIN,
    )


@pytest.mark.parametrize("classes", [5, 70])
def test_ignored_samples_do_not_count(classes):
    x = random(3, classes)
    x[1] = math.nan
    for target in ([0, -100, 4], [-100] * 3):
        assert_matches_cpu(F.cross_entropy, x, tn.tensor(target), layouts=PLAIN)


def test_nll_loss_of_16_bit_floats():
    x = random(9, 4, dtype=tn.bfloat16)
    assert_matches_cpu(F.nll_loss, x, random(9, dtype=tn.int64, low=0, high=4), layouts=PLAIN)


@pytest.mark.parametrize("classes", [5, 70])
@pytest.mark.parametrize("stray", [-1, 70, 2**32])
def test_the_first_stray_target_is_named(classes, stray):
    target = tn.zeros(700, dtype=tn.int64)
    target[301], target[302:] = stray, 99
    with pytest.raises(IndexError, match=f"target {stray} is out of range for {classes} classes"):
        F.cross_entropy(random(700, classes).to(DEVICE), target.to(DEVICE))


@pytest.mark.parametrize(
    ("shape", "axes"),
    [((2, 3, 4, 5), 2), ((0, 3), 1), ((3, 0), 1), ((37,), 1), ((1100, 33), 1), ((2, 9001), 1)],
    ids=str,
)
def test_layer_and_rms_norm(shape, axes):
    sizes = shape[-axes:]
    assert_matches_cpu(
        lambda x, w, b: (F.layer_norm(x, sizes, w, b, eps=0.1), F.rms_norm(x, sizes, w)),
        random(*shape) + 1,
        random(*sizes, seed=1),
        random(*sizes, seed=2),
        terms=math.prod(shape),
        layouts=["scattered"] if axes == 2 else PLAIN,
    )


def batch_norm(training):
    def norm(x, weight, bias):
        mean = random(x.shape[1], dtype=weight.dtype).to(x.device)
        variance = random(x.shape[1], dtype=weight.dtype, low=0.5, high=2).to(x.device)
        return F.batch_norm(x, mean, variance, weight, bias, training, 0.3, 0.01), mean, variance

    return norm


def instance_norm(x, weight, bias):
    mean, variance = tn.zeros_like(weight), tn.ones_like(weight)
    return F.instance_norm(x, mean, variance, weight, bias), mean, variance


CHANNEL_NORMS = {
    "training": batch_norm(True),
    "evaluating": batch_norm(False),
    "group": lambda x, weight, bias: F.group_norm(x, 2, weight, bias),
    "instance": instance_norm,
}


@pytest.mark.parametrize("name", CHANNEL_NORMS)
@pytest.mark.parametrize("shape", [(3, 6, 5, 7), (0, 6, 2, 2), (2, 4, 95, 97)], ids=str)
def test_norms_by_channel(name, shape):
    norm, terms = CHANNEL_NORMS[name], math.prod(shape)
    inputs = random(*shape) + 1, random(shape[1], seed=1), random(shape[1], seed=2)
    assert_matches_cpu(norm, *inputs, terms=terms, layouts=PLAIN)
    if shape[0] == 3:
        assert_matches_cpu(norm, *inputs, layouts=["scattered"])
        assert_matches_cpu(
            lambda x, *rest: norm(x.contiguous(memory_format=tn.channels_last), *rest),
            *inputs,
            layouts=PLAIN,
        )


def test_batch_norm_of_a_long_batch():
    inputs = random(60000, 3), random(3, seed=1), random(3, seed=2)
    assert_matches_cpu(batch_norm(True), *inputs, terms=60000, layouts=PLAIN)


@pytest.mark.parametrize("dtype", FLOATS[1:], ids=str)
def test_norms_of_each_dtype(dtype):
    wide = tn.promote_types(dtype, tn.float32)
    assert_matches_cpu(
        lambda x, w: (F.layer_norm(x, [6], w), F.group_norm(x, 2, w)),
        random(3, 6, 6, dtype=dtype),
        random(6, dtype=wide),
        layouts=PLAIN,
        gradients=dtype == wide,
    )


def test_a_large_mean_costs_no_accuracy():
    def norms(x, weight):
        return (
            F.layer_norm(x, [771], weight),
            F.batch_norm(x.T, None, None, training=True),
            x.var(1),
        )

    assert_matches_cpu(norms, random(5, 771) + 1e5, random(771), layouts=PLAIN, gradients=False)
    assert_matches_cpu(lambda *x: norms(*x)[:2], random(5, 771) + 1e5, random(771), layouts=PLAIN)


def test_norms_of_outliers_and_values_that_are_not_finite():
    x = random(4, 771)
    x[0, 0], x[1, 5], x[2, 0], x[3] = 1e6, math.nan, math.inf, 7
    assert_matches_cpu(
        lambda x: (F.layer_norm(x, [771]), F.rms_norm(x, [771])), x, layouts=PLAIN, gradients=False
    )


@pytest.mark.parametrize(
    ("shape", "dim"),
    [((), None), ((3, 0), 1), ((4, 5, 6), (0, 2)), ((4, 5, 6), 1), ((1, 1 << 20), 1)],
    ids=str,
)
def test_euclidean_norms(shape, dim):
    assert_matches_cpu(lambda x: tn.linalg.vector_norm(x, 2, dim), random(*shape), layouts=PLAIN)


def test_spreads_and_their_kin():
    def kin(x):
        return x.var(0), *tn.std_mean(x), F.normalize(x), x.norm(3, 1), x.logsumexp(1)

    assert_matches_cpu(kin, random(7, 9), layouts=["scattered"])
    for dtype in FLOATS[1:]:
        x = random(7, 9, dtype=dtype)
        assert_matches_cpu(lambda x: (x.std(1), x.norm(dim=0)), x, layouts=PLAIN, gradients=False)


@pytest.mark.parametrize("unit", [1e-30, 1e-12, 1e12, 1e36])
def test_squares_neither_overflow_nor_underflow(unit):
    x = random(3, 40) * unit
    for measure in (lambda x: x.norm(dim=1), lambda x: x.std(1)):
        assert_close(measure(placed(x)).cpu() / unit, measure(x) / unit)


@pytest.mark.parametrize("length", [3, 40, 9001])
@pytest.mark.parametrize("name", ["layer", "rms", "batch", "group"])
def test_norms_of_vast_deviations(name, length):
    """Rows whose sums of squares, variances, and last of all differences overflow float32."""
    units = tn.tensor([[1], [1e17], [1e19], [1e20], [1e30], [3.4e38]])
    x = random(6, length, low=-1, high=1) * units
    x[3] += 1e24
    norm = {
        "layer": lambda x, w: F.layer_norm(x, [length], w),
        "rms": lambda x, w: F.rms_norm(x, [length], w),
        "batch": lambda x, w: F.batch_norm(x.T, None, None, w, training=True).T,
        "group": lambda x, w: F.group_norm(x, 1, w),
    }[name]

    def with_slopes(x, weight):
        """Those of the input are in its units, as they would otherwise pass for zero."""
        output = norm(x.requires_grad_(), weight.requires_grad_())
        of_x, of_weight = tn.autograd.grad(output, [x, weight], random(6, length).to(x))
        return output.detach(), (of_x * units.to(x.device))[:-1], of_weight

    weight = random(6 if name == "batch" else length, seed=1)
    expected = with_slopes(x.double(), weight.double())
    for got, wanted in zip(with_slopes(placed(x), placed(weight)), expected, strict=True):
        assert_close(got, wanted.float(), terms=length)
