"""Operators that MindSpore does run on a CPU, but there refuses or ignores a documented
argument."""

import math

import torch
from torch.nn import functional

from .arrays import _numbers, _pullback
from .images import _pair
from .layers import _batch_norm, _batch_norm_gradients, _standardised


def AvgPool(x, kernel_size=1, strides=1, pad_mode="VALID", data_format="NCHW"):
    image = x.movedim(-1, 1) if data_format == "NHWC" else x
    for dim, k, stride in zip((2, 3), _pair(kernel_size), _pair(strides), strict=True):
        size = image.shape[dim]
        count = math.ceil((size if pad_mode.upper() == "SAME" else size - k + 1) / stride)
        margin = max((count - 1) * stride + k - size, 0) // 2
        starts = [i * stride - margin for i in range(count)]
        windows = [torch.arange(max(at, 0), min(at + k, size)) for at in starts]
        image = torch.stack([image.index_select(dim, each).mean(dim) for each in windows], dim)
    return image.movedim(1, -1) if data_format == "NHWC" else image


def AvgPoolGrad(x, out, dout, **settings):
    return _pullback(lambda image: AvgPool(image, **settings), [x], dout)


def BatchMatMul(x, y, transpose_a=False, transpose_b=False):
    return (x.mH if transpose_a else x) @ (y.mH if transpose_b else y)


def BatchNorm(
    input_x,
    scale,
    bias,
    mean,
    variance,
    is_training=False,
    epsilon=1e-5,
    momentum=0.1,
    data_format="NCHW",
):
    settings = is_training, epsilon, momentum, data_format
    y, *used = _batch_norm(input_x, scale, bias, mean, variance, *settings)
    return y, *(each.to(scale.dtype) for each in used * 2)


def BatchNormGrad(
    dout,
    x,
    scale,
    saved_mean,
    saved_variance,
    reserve,
    is_training=False,
    epsilon=1e-5,
    data_format="NCHW",
):
    saved = saved_mean, saved_variance
    return _batch_norm_gradients(dout, x, scale, *saved, is_training, epsilon, data_format)


def GroupNorm(input, num_groups, weight=None, bias=None, eps=1e-5):
    _, mean, variance = _standardised(input.reshape(len(input), num_groups, -1), [2], eps)
    statistics = (each[..., 0].to(input.dtype) for each in (mean, (variance + eps).rsqrt()))
    return functional.group_norm(input, num_groups, weight, bias, eps), *statistics


def LayerNormGradGrad(
    x, dy, variance, mean, gamma, d_dx, d_dg, d_db, begin_norm_axis=1, begin_params_axis=1
):
    dims = list(range(begin_norm_axis % x.ndim, x.ndim))

    def gradients(x, dy, gamma):
        beta = torch.zeros_like(gamma, requires_grad=True)
        y = _standardised(x, dims, 1e-12)[0] * gamma + beta
        return torch.autograd.grad(y, (x, gamma, beta), dy, create_graph=True)

    found = _pullback(gradients, [each.double() for each in (x, dy, gamma)], (d_dx, d_dg, d_db))
    return tuple(each.to(x.dtype) for each in found)


def NLLLoss(logits, labels, weight, reduction="mean", ignore_index=-100):
    weight, labels = weight.detach(), labels.long()
    loss = functional.nll_loss(logits, labels, weight, None, ignore_index, None, reduction)
    return loss, weight[labels[labels != ignore_index]].sum()


def ReduceSum(x, axis=(), keep_dims=False, skip_mode=False):
    return x.clone() if skip_mode and axis == () else x.sum(_numbers(axis), keep_dims)


def ResizeNearestNeighbor(input_x, size, align_corners=False, half_pixel_centers=False):
    if align_corners and half_pixel_centers:
        raise ValueError("only one alignment can be asked for")
    for dim, after in zip((2, 3), size, strict=True):
        before, steps = input_x.shape[dim], torch.arange(after)
        if align_corners:
            places = (2 * steps * (before - 1) + after - 1) // max(2 * (after - 1), 1)
        else:
            places = (2 * steps + half_pixel_centers) * before // (2 * after)
        input_x = input_x.index_select(dim, places)
    return input_x


def ResizeNearestNeighborGrad(grads, size, **settings):
    image = grads.new_zeros(*grads.shape[:2], *size)
    return _pullback(
        lambda x: ResizeNearestNeighbor(x, grads.shape[2:], **settings), [image], grads
    )


def Scatter(input, dim, index, src, reduce="none"):
    if reduce in (0, "none"):
        return input.scatter(dim, index, src)
    return input.scatter_reduce(dim, index, src, "sum" if reduce in (1, "add") else "prod")


def SearchSorted(sorted_sequence, values, sorter=None, dtype=torch.int64, right=False):
    return torch.searchsorted(sorted_sequence, values, right=right, sorter=sorter).to(dtype)


def StridedSlice(
    input_x,
    begin,
    end,
    strides,
    begin_mask=0,
    end_mask=0,
    ellipsis_mask=0,
    new_axis_mask=0,
    shrink_axis_mask=0,
):
    """By NumPy's subscripts, which take negative steps."""

    def item(bit, first, last, step):
        if ellipsis_mask & bit or new_axis_mask & bit:
            return ... if ellipsis_mask & bit else None
        if shrink_axis_mask & bit:
            return first
        return slice(None if begin_mask & bit else first, None if end_mask & bit else last, step)

    triples = enumerate(zip(*map(_numbers, (begin, end, strides)), strict=True))
    places = torch.arange(input_x.numel()).reshape(input_x.shape).numpy()
    return input_x.flatten()[torch.tensor(places[*(item(1 << i, *t) for i, t in triples)].copy())]
