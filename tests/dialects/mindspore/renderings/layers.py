"""Normalisation, a loss and an optimiser. Gradients come from autograd, with the statistics
measured again, so they also check that the saved ones are read as they are meant."""

import torch
from torch.nn import functional

from .arrays import _pullback


def _wide(tensor):
    return torch.promote_types(tensor.dtype, torch.float32)


def _standardised(x, dims, eps, centred=True):
    mean = x.double().mean(dims, keepdim=True) * centred
    variance = ((x - mean) ** 2).mean(dims, keepdim=True)
    return (x - mean) / (variance + eps).sqrt(), mean.detach(), variance.detach()


def _batch_norm(x, scale, bias, mean, var, is_training, epsilon, momentum, data_format):
    image = x.movedim(-1, 1) if data_format == "NHWC" else x
    others = [0, *range(2, x.ndim)]
    used = _standardised(image, others, 0)[1:] if is_training else (mean, var)
    used = [each.detach().flatten().clone() for each in used]
    running = mean.detach(), var.detach()
    y = functional.batch_norm(image, *running, scale, bias, is_training, momentum, epsilon)
    return y.movedim(1, -1) if data_format == "NHWC" else y, *used


def BatchNormWithAddAndActivation(
    x, scale, bias, mean, var, z, is_training=False, epsilon=1e-5, momentum=0.1, data_format="NCHW"
):
    y, *used = _batch_norm(x, scale, bias, mean, var, is_training, epsilon, momentum, data_format)
    return (y + z).relu(), *(each.to(scale.dtype) for each in used * 2)


def BatchNormWithActivation(x, scale, bias, mean, var, **settings):
    return BatchNormWithAddAndActivation(x, scale, bias, mean, var, 0, **settings)


def _batch_norm_gradients(dy, x, scale, mean, var, is_training, epsilon, data_format):
    def forward(*operands):
        running = mean.clone(), var.clone()
        return _batch_norm(*operands, *running, is_training, epsilon, 0.1, data_format)[0]

    return _pullback(forward, [x, scale, scale], dy)


def BatchNormGradWithActivation(
    dy,
    x,
    scale,
    saved_mean,
    saved_variance,
    reserve,
    bias,
    y,
    is_training=False,
    epsilon=1e-5,
    data_format="NCHW",
):
    saved = saved_mean, saved_variance
    return _batch_norm_gradients(dy * (y > 0), x, scale, *saved, is_training, epsilon, data_format)


def BatchNormExt(
    input,
    weight=None,
    bias=None,
    running_mean=None,
    runnning_var=None,
    training=False,
    momentum=0.1,
    epsilon=1e-5,
):
    operands = input, weight, bias, running_mean, runnning_var
    y, mean, variance = _batch_norm(*operands, training, epsilon, momentum, "NCHW")
    return y, mean.to(_wide(input)), (variance + epsilon).rsqrt().to(_wide(input))


def BatchNormGradExt(
    dout, input, weight, running_mean, running_var, saved_mean, saved_rstd, training=False, eps=1e-5
):
    running = running_mean, running_var
    return _batch_norm_gradients(dout, input, weight, *running, training, eps, "NCHW")


def _layer_norm(x, gamma, beta, first, eps, dtype):
    z, mean, variance = _standardised(x, list(range(first % x.ndim, x.ndim)), eps)
    y = z * (1 if gamma is None else gamma) + (0 if beta is None else beta)
    return y.to(x.dtype), mean.to(dtype), (variance + eps).rsqrt().to(dtype)


def LayerNormV3(input_x, gamma, beta, begin_norm_axis=1, begin_params_axis=1, epsilon=1e-7):
    return _layer_norm(input_x, gamma, beta, begin_norm_axis, epsilon, torch.float32)


def LayerNormExt(input, normalized_shape, weight=None, bias=None, eps=1e-5):
    count = 1 if isinstance(normalized_shape, int) else len(normalized_shape)
    return _layer_norm(input, weight, bias, -count, eps, _wide(input))


def _epsilon_behind(rstd, x, dims, centred=True):
    return rstd.double() ** -2 - _standardised(x, dims, 0, centred)[2]


def LayerNormGradV3(x, dy, variance, mean, gamma, begin_norm_axis=1, begin_params_axis=1):
    eps = _epsilon_behind(variance, x, list(range(begin_norm_axis % x.ndim, x.ndim)))

    def forward(*operands):
        return _layer_norm(*operands, begin_norm_axis, eps, x.dtype)[0]

    return _pullback(forward, [x, gamma, gamma], dy)


def LayerNormGradExt(dy, x, normalized_shape, mean, variance, gamma, beta):
    return LayerNormGradV3(x, dy, variance, mean, gamma, -len(normalized_shape))


def RmsNorm(x, gamma, epsilon=1e-6):
    z, _, squares = _standardised(x, list(range(-gamma.ndim, 0)), epsilon, centred=False)
    return (z * gamma).to(x.dtype), (squares + epsilon).rsqrt().to(_wide(x))


def RmsNormGrad(dy, x, rstd, gamma):
    eps = _epsilon_behind(rstd, x, list(range(-gamma.ndim, 0)), centred=False)
    return _pullback(lambda *operands: RmsNorm(*operands, eps)[0], [x, gamma.to(_wide(x))], dy)


def BinaryCrossEntropyWithLogitsBackward(
    grad_output, input, target, weight=None, posWeight=None, reduction="mean"
):
    def loss(logits):
        return functional.binary_cross_entropy_with_logits(
            logits, target, weight, reduction=reduction, pos_weight=posWeight
        )

    return _pullback(loss, [input], grad_output)


def AdamW(
    var, m, v, max_v, gradient, step, lr, beta1, beta2, decay, eps, amsgrad=False, maximize=False
):
    optimiser = torch.optim.AdamW(
        [var], lr, (beta1, beta2), eps, decay, amsgrad=amsgrad, maximize=maximize
    )
    var.grad = gradient
    done = torch.tensor(int(step) - 1.0)
    optimiser.state[var] = {"step": done, "exp_avg": m, "exp_avg_sq": v, "max_exp_avg_sq": max_v}
    optimiser.step()
    return var, m, v
