"""Ascend's quantisers and its fused, grouped and quantised matrix products."""

import torch
from torch.nn import functional

_ROUNDINGS = {"ROUND": torch.round, "FLOOR": torch.floor, "CEIL": torch.ceil, "TRUNC": torch.trunc}


def _int8(x, rounding_mode="ROUND"):
    return _ROUNDINGS[rounding_mode](x).clamp(-128, 127).to(torch.int8)


def _scale(scale):
    """An int64 scale holds a float32's bits in its low half."""
    if scale.dtype == torch.int64:
        scale = scale.to(torch.int32).view(torch.float32)
    return scale.double()


def _plus(x, term):
    return x if term is None else x + term.double()


def _pick(items, index):
    return None if items is None else items[index]


def _dequantised(weight, scale, offset, group_size=0):
    """A (K, N) weight, with one row of scales or one for every `group_size` of its rows."""
    if scale is None:
        return weight.double()
    rows = weight.shape[-2]
    group = torch.arange(rows) // (group_size or rows)
    scale, offset = (t if t is None else torch.atleast_2d(t)[group] for t in (scale, offset))
    return _plus(weight.double(), offset) * scale.double()


def QuantV2(x, scale, offset, sqrt_mode=False, rounding_mode="ROUND", dst_type=torch.int8):
    if dst_type != torch.int8 or rounding_mode.upper() not in _ROUNDINGS:
        raise ValueError("dst_type must be int8, and rounding_mode ROUND, FLOOR, CEIL or TRUNC")
    factor = scale.double() ** 2 if sqrt_mode else scale.double()
    return _int8(x.double() * factor + offset.double(), rounding_mode.upper())


def DynamicQuantExt(x, smooth_scales=None):
    smoothed = x.double() if smooth_scales is None else x.double() * smooth_scales.double()
    scale = smoothed.abs().amax(-1) / 127
    y = _int8((smoothed / scale[..., None]).nan_to_num(0))
    return y, scale.to(torch.promote_types(x.dtype, torch.float32))


def QuantBatchMatmul(
    x1,
    x2,
    scale,
    offset=None,
    bias=None,
    transpose_x1=False,
    transpose_x2=False,
    dtype=torch.float16,
):
    if dtype not in (torch.float16, torch.bfloat16, torch.int8):
        raise ValueError("dtype must be float16, bfloat16 or int8")
    left = x1.mT if transpose_x1 else x1
    right = x2.mT if transpose_x2 else x2
    y = _plus(_plus(left.double() @ right.double(), bias) * _scale(scale), offset)
    return _int8(y) if dtype == torch.int8 else y.to(dtype)


def WeightQuantBatchMatmul(
    x,
    weight,
    antiquant_scale,
    antiquant_offset=None,
    quant_scale=None,
    quant_offset=None,
    bias=None,
    transpose_x=False,
    transpose_weight=False,
    antiquant_group_size=0,
):
    stored = [weight, antiquant_scale, antiquant_offset]
    if transpose_weight:
        stored = [t.mT if t is not None and t.ndim > 1 else t for t in stored]
    left = x.mT if transpose_x else x
    y = _plus(left.double() @ _dequantised(*stored, antiquant_group_size), bias)
    if quant_scale is None:
        return y.to(x.dtype)
    return _int8(_plus(y * _scale(quant_scale), quant_offset))


def GroupedMatmul(
    x,
    weight,
    bias=None,
    scale=None,
    offset=None,
    antiquant_scale=None,
    antiquant_offset=None,
    group_list=None,
    split_item=0,
    group_type=-1,
):
    if scale is not None or offset is not None:
        raise ValueError("scale and offset are reserved")
    if (split_item, group_type) not in ((0, -1), (3, 0)):
        raise ValueError("(split_item, group_type) must be (0, -1) or (3, 0)")
    per_group = [weight, antiquant_scale, antiquant_offset, bias]
    if split_item == 3:
        x = x[0].tensor_split(group_list.tolist()[:-1])
        per_group = [_pick(tensors, 0) for tensors in per_group]
    products = []
    for group, rows in enumerate(x):
        *stored, shift = (_pick(tensors, group) for tensors in per_group)
        products.append(_plus(rows.double() @ _dequantised(*stored), shift).to(rows.dtype))
    return [torch.cat(products)] if split_item == 3 else products


_ACTIVATIONS = {
    "fastgelu": lambda x: x * torch.sigmoid(1.702 * x),
    "gelu": lambda x: functional.gelu(x, approximate="tanh"),
    "relu": functional.relu,
    "silu": functional.silu,
}
_GATES = {"geglu": "gelu", "swiglu": "silu", "reglu": "relu"}


def _activate(x, activation):
    if activation in _GATES:
        linear, gate = x.chunk(2, -1)
        return linear * _ACTIVATIONS[_GATES[activation]](gate)
    if activation not in _ACTIVATIONS:
        raise ValueError(f"unknown activation {activation}")
    return _ACTIVATIONS[activation](x)


def _dense(x, weight, bias, dequant_scale, antiquant_scale, antiquant_offset):
    groups = 1 if antiquant_scale is None else len(torch.atleast_2d(antiquant_scale))
    weight = _dequantised(weight, antiquant_scale, antiquant_offset, len(weight) // groups)
    y = _plus(x.double() @ weight, bias)
    return y if dequant_scale is None else y * _scale(dequant_scale)


def _feed_forward(x, first, second, requantising, activation):
    hidden = _activate(_dense(x, *first), activation.lower())
    scale, offset = requantising
    if scale is not None:
        hidden = _int8(_plus(hidden * scale.double(), offset))
    return _dense(hidden, *second)


def FFNExt(
    x,
    weight1,
    weight2,
    expertTokens=None,
    bias1=None,
    bias2=None,
    scale=None,
    offset=None,
    deqScale1=None,
    deqScale2=None,
    antiquant_scale1=None,
    antiquant_scale2=None,
    antiquant_offset1=None,
    antiquant_offset2=None,
    activation="fastgelu",
    inner_precise=0,
):
    stages = (
        (weight1, bias1, deqScale1, antiquant_scale1, antiquant_offset1),
        (weight2, bias2, deqScale2, antiquant_scale2, antiquant_offset2),
        (scale, offset),
    )
    dtype = x.dtype if x.is_floating_point() else torch.float16
    if expertTokens is None:
        return _feed_forward(x, *stages, activation).to(dtype)
    outputs = []
    for expert, tokens in enumerate(x.flatten(0, -2).split([int(n) for n in expertTokens])):
        own = [[_pick(tensor, expert) for tensor in stage] for stage in stages]
        outputs.append(_feed_forward(tokens, *own, activation))
    return torch.cat(outputs).reshape(x.shape).to(dtype)


def _split_product(input, weight, reshape, parts, bias=None, scale=None, silu=False):
    """MindSpore keeps the parts' widths and the place of the SiLU in attributes that are no
    arguments, so the parts are equal here and the SiLU takes the first."""
    if len(weight) % parts:
        raise ValueError(f"weight's rows do not divide into {parts} parts")
    y = _plus(input.double() @ weight.double().T, bias)
    if scale is not None:
        y = y * _scale(scale)
    outputs = list(y.reshape(*reshape[:-1], len(weight)).chunk(parts, -1))
    if silu:
        outputs[0] = functional.silu(outputs[0])
    return tuple(part.to(input.dtype if scale is None else torch.float16) for part in outputs)


def MatmulSplitOut2(input, weight, reshape):
    return _split_product(input, weight, reshape, 2)


def MatmulSplitOut3(input, weight, reshape):
    return _split_product(input, weight, reshape, 3)


def MatmulSplitSiluOut2(input, weight, reshape):
    return _split_product(input, weight, reshape, 2, silu=True)


def MatmulBiasSplitOut2(input, weight, reshape, bias):
    return _split_product(input, weight, reshape, 2, bias)


def MatmulBiasSplitOut3(input, weight, reshape, bias):
    return _split_product(input, weight, reshape, 3, bias)


def MatmulBiasSplitSiluOut2(input, weight, reshape, bias):
    return _split_product(input, weight, reshape, 2, bias, silu=True)


def QuantbatchmatmulSplitOut2(input, weight, reshape, bias, scale):
    return _split_product(input, weight, reshape, 2, bias, scale)


def QuantbatchmatmulSplitOut3(input, weight, reshape, bias, scale):
    return _split_product(input, weight, reshape, 3, bias, scale)


def QuantbatchmatmulSplitSiluOut2(input, weight, reshape, bias, scale):
    return _split_product(input, weight, reshape, 2, bias, scale, silu=True)
