"""Normalisation, losses and optimisers."""

import numpy as np

from ...sampling import call, values_only
from .arrays import on

REDUCTIONS = "mean", "sum", "none"


def statistic(make, values):
    """Those of 16-bit floats are float32."""
    return np.asarray(values, np.result_type(make.dtype, np.float32))


def moments(make, x, axes, keepdims=False):
    wide = x.real.astype(np.float64)
    return (statistic(make, f(wide, axis=axes, keepdims=keepdims)) for f in (np.mean, np.var))


def batches(make):
    """An input, its three channels' axes of reduction, and settings."""
    for training in False, True:
        yield make((4, 3)), (0,), {"is_training": training}
        yield make((2, 3, 4, 5)), (0, 2, 3), {"is_training": training, "epsilon": 0.1}
        yield make((2, 4, 5, 3)), (0, 1, 2), {"is_training": training, "data_format": "NHWC"}


def per_channel(make, count):
    return [statistic(make, make((3,), 1, 2).real) for _ in range(count)]


def batch_norm(with_addend):
    def samples(make):
        for x, _, settings in batches(make):
            addend = [make(x.shape)] * with_addend
            yield call(x, *per_channel(make, 4), *addend, **settings)
            yield call(x, *per_channel(make, 4), *addend, **settings, momentum=0.25)

    return samples


def batch_norm_gradient(activated):
    def samples(make):
        for x, axes, settings in batches(make):
            scale, reserve, bias = per_channel(make, 3)
            extra = [bias, np.maximum(make(x.shape), 0)] * activated
            yield call(
                make(x.shape), x, scale, *moments(make, x, axes), reserve, *extra, **settings
            )

    return samples


def second_batch_norm_gradient(make):
    for x, axes, settings in batches(make):
        scale, *outer = per_channel(make, 3)
        args = x, make(x.shape), scale, *moments(make, x, axes), make(x.shape), *outer
        yield values_only(*args, **settings)


def batch_norm_ext(make):
    for shape in (4, 3), (2, 3, 5), (2, 3, 4, 5):
        yield call(make(shape), *per_channel(make, 4))
        yield call(make(shape), *per_channel(make, 4), True, 0.25, 0.1)


def batch_norm_ext_gradient(make):
    for shape in (4, 3), (2, 3, 4, 5):
        x = make(shape)
        mean, variance = moments(make, x, (0, *range(2, len(shape))))
        args = (
            make(shape),
            x,
            *per_channel(make, 3),
            mean,
            statistic(make, (variance + 0.1) ** -0.5),
        )
        yield from (values_only(*args, training=each, eps=0.1) for each in (False, True))


def layers(make):
    """An input, the shape of its parameters, the axes to normalise, and settings."""
    yield make((3, 5)), (5,), (1,), {}
    yield make((2, 3, 4)), (3, 4), (1, 2), {}
    yield make((2, 3, 4)), (4,), (2,), {"begin_norm_axis": -1, "begin_params_axis": 2}
    yield make((2, 3, 4)), (4,), (1, 2), {"begin_params_axis": -1}


def layer_norm(make):
    for x, shape, _, settings in layers(make):
        yield call(x, make(shape), make(shape), **settings)
        yield call(x, make(shape), make(shape), **settings, epsilon=0.1)


def layer_norm_gradient(order, spread=lambda variance: variance):
    def samples(make):
        for x, shape, axes, settings in layers(make):
            mean, variance = moments(make, x, axes, True)
            outer = [make(x.shape), make(shape), make(shape)] * (order - 1)
            args = x, make(x.shape), statistic(make, spread(variance)), mean, make(shape), *outer
            yield (call if order == 1 else values_only)(*args, **settings)

    return samples


def layer_norm_ext(make):
    yield call(make((3, 5)), 5)
    yield call(make((2, 3, 4)), (3, 4), make((3, 4)), make((3, 4)), 0.1)


def last_axes(make):
    for shape, rank in ((3, 5), 1), ((2, 3, 4), 2):
        yield make(shape), shape[-rank:], tuple(range(-rank, 0))


def layer_norm_ext_gradient(make):
    for x, shape, axes in last_axes(make):
        mean, variance = moments(make, x, axes, True)
        rstd = statistic(make, (variance + 0.1) ** -0.5)
        yield values_only(make(x.shape), x, shape, mean, rstd, make(shape), make(shape))


def rms_norm(make):
    for x, shape, _ in last_axes(make):
        yield call(x, make(shape))
        yield call(x, make(shape), epsilon=0.1)


def rms_norm_gradient(make):
    for x, shape, axes in last_axes(make):
        squares = np.mean(x.real.astype(np.float64) ** 2, axes, keepdims=True)
        yield values_only(make(x.shape), x, statistic(make, (squares + 0.1) ** -0.5), make(shape))


def group_norm(make):
    yield call(make((2, 6, 5)), 3)
    yield call(make((2, 4, 3, 2)), 2, make((4,)), make((4,)), 0.1)


def group_norm_gradient(make):
    for shape, groups in ((2, 6, 5), 3), ((2, 4, 3, 2), 2):
        x = make(shape)
        mean, variance = moments(make, x.reshape(2, groups, -1), 2)
        args = make(shape), x, make.of(mean), make.of((variance + 0.1) ** -0.5), make(shape[1:2])
        yield values_only(*args, groups)
        yield values_only(*args, groups, False, True, False)
        yield values_only(*args, groups, True, False, True)


def softmax_gradient(logarithm):
    def samples(make):
        for shape, axis in ((7,), -1), ((2, 3, 4), 1), ((3, 4), 0):
            weights = make(shape, 1, 3).real
            result = weights / weights.sum(axis, keepdims=True)
            if logarithm:
                yield call(make.of(np.log(result)), make(shape), axis)
            else:
                yield call(make(shape), make.of(result), axis)

    return samples


def binary_losses(make):
    for shape in (7,), (2, 3):
        for reduction in REDUCTIONS:
            pair = make(shape, 0.05, 0.95), make(shape, 0, 1)
            outer = make(shape if reduction == "none" else ())
            yield pair, outer, {"reduction": reduction}
            yield pair, outer, {"reduction": reduction, "weight": make(shape, 1, 2)}


def with_logits(gradient):
    def samples(make):
        for (x, target), outer, settings in binary_losses(make):
            if "weight" in settings:
                settings["posWeight"] = make(x.shape[-1:], 1, 2)
            yield call(*[outer] * gradient, make(x.shape), target, **settings)

    return samples


def nll_loss(gradient):
    def samples(make):
        for count in 1, 6:
            for reduction in REDUCTIONS:
                for ignored in -100, 1:
                    x, weight = make((count, 4)), make((4,), 1, 2)
                    labels = np.array([2, 1, 0, 1, 3, 2][:count], np.int32)
                    total = make.of(weight[labels[labels != ignored]].sum())
                    outer = make((count,) if reduction == "none" else ())
                    args = (x, outer, labels, weight, total) if gradient else (x, labels, weight)
                    yield call(*args, reduction, ignored)

    return samples


def adam_weight_decay(make):
    for shape in (7,), (2, 3):
        state = make(shape), make(shape), make(shape, 1, 2)
        settings = 0.1, 0.9, 0.75, 0.01, 0.25
        yield values_only(*state, *settings, make(shape))
        tensors = (np.array(each, np.float32) for each in settings)
        yield values_only(*state, *tensors, make(shape), use_locking=True)


def adamw(make):
    for shape in (7,), (2, 3):
        args = make(shape), make(shape), make(shape, 1, 2), make(shape, 1, 2), make(shape)
        yield values_only(*args, np.array([1]), 0.1, 0.9, 0.75, 0.25, 0.01)
        yield values_only(*args, np.array([3]), 0.1, 0.9, 0.75, 0.25, 0.01, True, True)


def reciprocal_root(variance):
    return (variance + 0.1) ** -0.5


SAMPLES = {
    "BatchNorm": batch_norm(False),
    "BatchNormWithActivation": batch_norm(False),
    "BatchNormWithAddAndActivation": batch_norm(True),
    "BatchNormGrad": batch_norm_gradient(False),
    "BatchNormGradWithActivation": batch_norm_gradient(True),
    "BatchNormGradGrad": second_batch_norm_gradient,
    "BatchNormExt": batch_norm_ext,
    "BatchNormGradExt": batch_norm_ext_gradient,
    "LayerNorm": layer_norm,
    "LayerNormV3": layer_norm,
    "LayerNormGrad": layer_norm_gradient(1),
    "LayerNormGradV3": layer_norm_gradient(1, reciprocal_root),
    "LayerNormGradGrad": layer_norm_gradient(2),
    "LayerNormExt": layer_norm_ext,
    "LayerNormGradExt": layer_norm_ext_gradient,
    "RmsNorm": rms_norm,
    "RmsNormGrad": rms_norm_gradient,
    "GroupNorm": group_norm,
    "GroupNormGrad": group_norm_gradient,
    "Softmax": on(((7,),), ((2, 3, 4), 1), ((3, 4), (0,)), ((3, 4), (0, 1)), ((3,), 1)),
    "LogSoftmax": on(((7,),), ((2, 3, 4), 1), ((3, 4), 0)),
    "SoftmaxBackward": softmax_gradient(False),
    "LogSoftmaxGrad": softmax_gradient(True),
    "BinaryCrossEntropy": lambda make: (call(*x, **s) for x, _, s in binary_losses(make)),
    "BinaryCrossEntropyGrad": lambda make: (call(*x, g, **s) for x, g, s in binary_losses(make)),
    "BCEWithLogitsLoss": with_logits(False),
    "BinaryCrossEntropyWithLogitsBackward": with_logits(True),
    "NLLLoss": nll_loss(False),
    "NLLLossGrad": nll_loss(True),
    "AdamWeightDecay": adam_weight_decay,
    "AdamW": adamw,
}
