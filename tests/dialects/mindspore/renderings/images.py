"""Pooling, convolution, padding and resizing; and their gradients, by PyTorch's autograd."""

import math

import torch
from torch.nn import functional

from .arrays import _numbers, _pullback


def _pair(value):
    return (value, value) if isinstance(value, int) else value and tuple(value)[-2:]


def AvgPool2D(
    input,
    kernel_size,
    stride,
    padding=0,
    ceil_mode=False,
    count_include_pad=True,
    divisor_override=None,
):
    settings = kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override
    return functional.avg_pool2d(input, *settings)


def AvgPool2DGrad(grad, image, **settings):
    return _pullback(lambda x: AvgPool2D(x, **settings), [image], grad)


def MaxPoolWithIndices(
    x, kernel_size, strides=None, pads=0, dilation=(1, 1), ceil_mode=False, argmax_type=torch.int64
):
    output, places = functional.max_pool2d(x, kernel_size, strides, pads, dilation, ceil_mode, True)
    return output, places.to(argmax_type)


MaxPoolWithMask = MaxPoolWithIndices


def MaxPoolGradWithIndices(x, grad, argmax, **settings):
    return _pullback(lambda x: MaxPoolWithIndices(x, **settings)[0], [x], grad)


def MaxPoolGradWithMask(x, grad, mask, **settings):
    return MaxPoolGradWithIndices(x, grad, mask, **settings)


def Convolution(
    input,
    weight,
    bias=None,
    stride=1,
    padding=0,
    dilation=1,
    transposed=False,
    output_padding=0,
    groups=1,
):
    operands = input.double(), weight.double(), None if bias is None else bias.double()
    pairs = map(_pair, (stride, padding, dilation))
    output = torch.convolution(*operands, *pairs, transposed, _pair(output_padding), groups)
    return output.to(input.dtype)


def ConvolutionGrad(dout, input, weight, bias=None, output_mask=(), **settings):
    inputs = input, weight, dout.new_zeros(dout.shape[1])
    gradients = _pullback(lambda *operands: Convolution(*operands, **settings), inputs, dout)
    return tuple(each * on for each, on in zip(gradients, output_mask or (1, 1, 1), strict=True))


def Im2ColExt(input, kernel_size, dilation=1, padding=0, stride=1):
    return functional.unfold(input, kernel_size, dilation, padding, stride)


def Col2ImExt(input, output_size, kernel_size, dilation=1, padding=0, stride=1):
    return functional.fold(input, output_size, kernel_size, dilation, padding, stride)


def Col2ImGrad(input, **settings):
    columns = Im2ColExt(input, **settings)
    return _pullback(lambda x: Col2ImExt(x, input.shape[2:], **settings), [columns], input)


def ExtractImagePatches(input_x, ksizes, strides, rates, padding="VALID"):
    margins, counts = [], []
    for size, k, stride, rate in zip(
        input_x.shape[2:], *map(_pair, (ksizes, strides, rates)), strict=True
    ):
        span = (k - 1) * rate + 1
        count = math.ceil((size if padding.upper() == "SAME" else size - span + 1) / stride)
        excess = max((count - 1) * stride + span - size, 0)
        margins, counts = [excess // 2, excess - excess // 2, *margins], [*counts, count]
    padded = functional.pad(input_x, margins)
    taps = [
        padded[:, :, i * rates[2] :: strides[2], j * rates[3] :: strides[3]]
        for i in range(ksizes[2])
        for j in range(ksizes[3])
    ]
    return torch.cat([tap[:, :, : counts[0], : counts[1]] for tap in taps], 1)


def _padding(mode):
    def forward(input, padding):
        return functional.pad(input, _numbers(padding), mode)

    def gradient(grad_output, input, padding):
        return _pullback(lambda x: forward(x, padding), [input], grad_output)

    return forward, gradient


ReflectionPad1D, ReflectionPad1DGrad = _padding("reflect")
ReflectionPad2D, ReflectionPad2DGrad = _padding("reflect")
ReflectionPad3D, ReflectionPad3DGrad = _padding("reflect")
ReplicationPad1D, ReplicationPad1DGrad = _padding("replicate")
ReplicationPad2D, ReplicationPad2DGrad = _padding("replicate")
ReplicationPad3D, ReplicationPad3DGrad = _padding("replicate")


def _upsampling(mode):
    def forward(x, output_size=None, scales=None, align_corners=False):
        return functional.interpolate(x, output_size, scales, mode, align_corners)

    def gradient(dy, input_size, **settings):
        return _pullback(lambda x: forward(x, **settings), [dy.new_zeros(input_size)], dy)

    return forward, gradient


UpsampleLinear1D, UpsampleLinear1DGrad = _upsampling("linear")
UpsampleBilinear2D, UpsampleBilinear2DGrad = _upsampling("bilinear")
