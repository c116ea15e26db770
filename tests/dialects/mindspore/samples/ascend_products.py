"""Samples of Ascend's quantisers and its fused, grouped and quantised matrix products.

What is rounded to int8 is built from multiples of a power of two and then moved off that grid by
half a step, so that it is exact in float32 and never a tie.
"""

from functools import partial

import numpy as np

from ...sampling import values_only


def int8s(make, shape, bound=8):
    return make.ids(shape, -bound, bound + 1, np.int8)


def steps(make, shape, step, low=1, high=4):
    """Float32 multiples of `step`. Few bits suit Ascend, which keeps 19 of a packed scale."""
    return make.ids(shape, low, high + 1, np.float32) * np.float32(step)


def packed(scale):
    return scale.view(np.uint32).astype(np.int64)


def _off_grid(make, shape, step):
    return steps(make, shape, 1, -3, 3) + np.float32(step / 2)


def quant_v2(make):
    yield values_only(make((2,)), make((2,)), make((2,)), dst_type=np.int32)

    def operands(shape, channels, bound=12):
        x, scale = steps(make, shape, 1 / 2, -bound, bound), steps(make, channels, 1 / 2)
        return make.of(x), make.of(scale), make.of(_off_grid(make, channels, 1 / 8))

    yield values_only(*operands((5,), (5,)))
    yield values_only(*operands((2, 3, 4), (1, 1, 4)), sqrt_mode=True)
    yield values_only(*operands((3, 4), (1,)))
    yield values_only(*operands((4, 6), (6,), bound=400))
    for mode in ("ROUND", "FLOOR", "CEIL", "TRUNC"):
        yield values_only(*operands((3, 5), (5,)), False, mode, np.int8)


def dynamic_quant(make):
    for shape in ((3, 6), (2, 2, 5), (1, 1)):
        # Each row's largest magnitude is 127 of its steps, and the rest miss a step by a quarter.
        levels = make.ids(shape, -126, 127) + make.random.choice([-0.25, 0.25], shape)
        levels[..., 0] = make.random.choice([-127, 127], shape[:-1])
        x = make.random.permuted(levels, axis=-1) * 2.0 ** make.ids((*shape[:-1], 1), -7, -3)
        smooth = 2.0 ** make.ids(shape[-1:], -2, 3)
        yield values_only(make.of(x))
        yield values_only(make.of(x / smooth), make.of(smooth))


def quant_batch_matmul(make):
    for form in (np.asarray, packed):
        scale, bias = form(steps(make, (5,), 1 / 16)), make.ids((5,), -40, 40)
        x1, x2 = int8s(make, (3, 4)), int8s(make, (4, 5))
        yield values_only(x1, x2, scale)
        yield values_only(int8s(make, (2, 4, 3)), x2, scale[:1], bias=bias, transpose_x1=True)
        yield values_only(
            int8s(make, (2, 1, 3, 4)), int8s(make, (3, 5, 4)), scale, transpose_x2=True
        )
        yield values_only(
            int8s(make, (2, 3, 4)), int8s(make, (2, 4, 5)), scale, bias=make.ids((2, 1, 5), -40, 40)
        )
        yield values_only(x1, x2, scale, _off_grid(make, (5,), 1 / 16), bias, dtype=np.int8)
        large = (int8s(make, (4, 3), 127), int8s(make, (5, 4), 20))
        yield values_only(*large, scale, _off_grid(make, (1,), 1 / 16), None, True, True, np.int8)


def _antiquant(make, shape):
    return make.of(steps(make, shape, 1 / 8)), make.of(steps(make, shape, 1, -3, 3))


def weight_quant_batch_matmul(make):
    x, weight = make((3, 6)), int8s(make, (6, 4))
    yield values_only(x, weight, make((4,), 0.1, 0.5))
    yield values_only(x, weight, *_antiquant(make, (1,)), bias=make((4,)))
    yield values_only(make((6, 2)), weight, *_antiquant(make, (1, 4)), transpose_x=True)
    yield values_only(make((2, 3, 6)), weight, *_antiquant(make, (4,)), bias=make((1, 4)))
    for shape, size in (((4,), 0), ((4, 1), 0), ((4, 3), 2)):
        yield values_only(
            x,
            int8s(make, (4, 6)),
            *_antiquant(make, shape),
            transpose_weight=True,
            antiquant_group_size=size,
        )
    for shape, size in (((3, 4), 2), ((2, 4), 4)):
        yield values_only(x, weight, *_antiquant(make, shape), antiquant_group_size=size)
    whole, bias = make.of(int8s(make, (3, 6), 3)), make.of(int8s(make, (4,)))
    for form in (np.asarray, packed):
        requantising = (form(steps(make, (4,), 1)), _off_grid(make, (4,), 1 / 8))
        yield values_only(whole, weight, *_antiquant(make, (4,)), *requantising, bias)
    half_step = make.of(_off_grid(make, (4,), 1 / 8))
    yield values_only(whole, weight, *_antiquant(make, (4,)), np.float32([3]), bias=half_step)


def grouped_matmul(make):
    for reserved in "scale", "offset":
        yield values_only([make((2, 3))], [make((3, 2))], **{reserved: [make((2,))]})
    x, shapes = [make((3, 4)), make((2, 2, 3)), make((1, 5))], ((4, 2), (3, 5), (5, 3))
    bias = [make(shape[1:]) for shape in shapes]
    scales, offsets = map(
        list, zip(*(_antiquant(make, shape[1:]) for shape in shapes), strict=True)
    )
    yield values_only([make((2, 3))], [make((3, 4))])
    yield values_only(x, [make(shape) for shape in shapes], bias)
    yield values_only(
        x, [int8s(make, shape) for shape in shapes], bias, None, None, scales, offsets
    )
    for ends in ([1, 3, 4, 6], [0, 2, 2, 5], [3]):
        x, stack = [make((ends[-1], 4))], (len(ends), 4, 3)
        grouping = {"group_list": np.array(ends, np.int64), "split_item": 3, "group_type": 0}
        scale, offset = _antiquant(make, (len(ends), 3))
        yield values_only(x, [make(stack)], **grouping)
        yield values_only(x, [make(stack)], [make((len(ends), 3))], **grouping)
        yield values_only(
            x, [int8s(make, stack)], antiquant_scale=[scale], antiquant_offset=[offset], **grouping
        )


def _float_ffn(make):
    def layers(experts=(), hidden=6):
        return make((*experts, 4, hidden), -1, 1), make((*experts, 6, 4), -1, 1)

    yield values_only(make((3, 4)), *layers())
    for activation in ("fastgelu", "gelu", "relu", "silu"):
        yield values_only(
            make((2, 3, 4)), *layers(), None, make((6,)), make((4,)), activation=activation
        )
    for activation in ("geglu", "swiglu", "reglu"):
        yield values_only(
            make((3, 4), -1, 1),
            *layers(hidden=12),
            bias1=make((12,)),
            activation=activation,
            inner_precise=1,
        )
    yield values_only(make((5, 4)), *layers((3,)), [2, 0, 3], make((3, 6)), make((3, 4)))
    yield values_only(make((2, 2, 4)), *layers((2,)), np.array([1, 3], np.int64), activation="silu")


def _quantised_ffn(make, experts, counts):
    def layers():
        return int8s(make, (*experts, 4, 6)), int8s(make, (*experts, 6, 4)), counts

    for groups in ((), (2,)):
        scale1, offset1 = _antiquant(make, (*experts, *groups, 6))
        scale2, offset2 = _antiquant(make, (*experts, *groups, 4))
        biases = (make((*experts, 6)), make((*experts, 4)))
        yield values_only(
            make((3, 4), -0.5, 0.5),
            *layers(),
            *biases,
            antiquant_scale1=scale1,
            antiquant_scale2=scale2,
            antiquant_offset1=offset1,
            antiquant_offset2=offset2,
        )
    single = experts or (1,)
    for form, channels in ((np.asarray, single), (packed, single), (packed, (*experts, 6))):
        biases = [make.ids((*experts, width), -20, 20) for width in (6, 4)]
        requantising = (steps(make, channels, 1), _off_grid(make, single, 1 / 8))
        dequantising = [
            form(steps(make, (*experts, n), step)) for n, step in ((6, 1 / 8), (4, 1 / 64))
        ]
        yield values_only(
            int8s(make, (3, 4)), *layers(), *biases, *requantising, *dequantising, activation="relu"
        )


def ffn(make):
    yield from _float_ffn(make)
    yield from _quantised_ffn(make, (), None)
    yield from _quantised_ffn(make, (2,), [1, 2])


def split_product(make, parts, biased=False, quantised=False):
    for leading, depth, width in (([2, 3], 4, 2), ([5], 3, 3), ([1, 1], 6, 1), ([-1, 2], 2, 4)):
        rows, columns = 6 if -1 in leading else int(np.prod(leading)), parts * width
        reshape = [*leading, columns]
        if not quantised:
            bias = [make((columns,))] if biased else []
            yield values_only(make((rows, depth)), make((columns, depth)), reshape, *bias)
            continue
        for form in (np.asarray, packed):
            operands = (int8s(make, (rows, depth)), int8s(make, (columns, depth)))
            scale = form(steps(make, (columns,), 1 / 64))
            yield values_only(*operands, reshape, make.ids((columns,), -40, 40), scale)


SAMPLES = {
    "DynamicQuantExt": dynamic_quant,
    "FFNExt": ffn,
    "GroupedMatmul": grouped_matmul,
    "MatmulBiasSplitOut2": partial(split_product, parts=2, biased=True),
    "MatmulBiasSplitOut3": partial(split_product, parts=3, biased=True),
    "MatmulBiasSplitSiluOut2": partial(split_product, parts=2, biased=True),
    "MatmulSplitOut2": partial(split_product, parts=2),
    "MatmulSplitOut3": partial(split_product, parts=3),
    "MatmulSplitSiluOut2": partial(split_product, parts=2),
    "QuantBatchMatmul": quant_batch_matmul,
    "QuantV2": quant_v2,
    "QuantbatchmatmulSplitOut2": partial(split_product, parts=2, quantised=True),
    "QuantbatchmatmulSplitOut3": partial(split_product, parts=3, quantised=True),
    "QuantbatchmatmulSplitSiluOut2": partial(split_product, parts=2, quantised=True),
    "WeightQuantBatchMatmul": weight_quant_batch_matmul,
}
