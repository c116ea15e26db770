"""Pooling, convolution and resizing. A gradient's samples come from those of its operator."""

import numpy as np

from ...sampling import call, values_only
from .arrays import ints, on

CORNERS = {}, {"align_corners": True}, {"half_pixel_centers": True}


def pair(value):
    return (value, value) if isinstance(value, int) else tuple(value)[-2:]


def windows(size, kernel, stride, padding=0, dilation=1, ceil_mode=False):
    """How many there are along each axis."""
    counts = []
    for n, k, s, p, d in zip(size, *map(pair, (kernel, stride, padding, dilation)), strict=True):
        count = (n + 2 * p - d * (k - 1) - 1 + (s - 1) * ceil_mode) // s + 1
        counts.append(count - (ceil_mode and (count - 1) * s >= n + p))
    return tuple(counts)


def avg_pool(gradient):
    def samples(make):
        for kernel, strides in (1, 1), (2, 2), ((3, 2), (2, 1)), ((1, 1, 2, 4), (1, 1, 3, 2)):
            for mode, layout in ("valid", "NCHW"), ("SAME", "NCHW"), ("same", "NHWC"):
                sizes = windows((5, 7), kernel if mode == "valid" else 1, strides)
                x, y = (
                    make((2, 3, *each) if layout == "NCHW" else (2, *each, 3))
                    for each in ((5, 7), sizes)
                )
                args = (x, make(y.shape), y) if gradient else (x,)
                yield call(*args, kernel, strides, mode, layout)

    return samples


def avg_pool_2d(gradient):
    def samples(make):
        for settings in (
            (2, 2),
            ((3, 2), [2, 1], 1),
            (3, 2, (1, 0), True, False),
            (2, 2, 0, True, True, 3),
        ):
            shape = windows((5, 6), *settings[:3], ceil_mode=len(settings) > 3)
            for lead in (2, 3), (2,):
                yield call(*[make((*lead, *shape))] * gradient, make((*lead, 5, 6)), *settings)

    return samples


def positions_of_maxima(x, kernel, stride, padding, dilation, ceil_mode):
    kernel, stride, padding, dilation = map(pair, (kernel, stride or kernel, padding, dilation))
    found = np.zeros(
        x.shape[:2] + windows(x.shape[2:], kernel, stride, padding, dilation, ceil_mode), np.int64
    )
    for at in np.ndindex(found.shape):
        rows, columns = (
            [i for i in range(o * s - p, o * s - p + k * d, d) if 0 <= i < n]
            for o, n, k, s, p, d in zip(
                at[2:], x.shape[2:], kernel, stride, padding, dilation, strict=True
            )
        )
        found[at] = max((x[at[:2]][i, j], i * x.shape[3] + j) for i in rows for j in columns)[1]
    return found


def max_pool(gradient):
    def samples(make):
        for settings in (2, None, 0, 1, False), ((3, 2), 2, 1, 1, True), (2, (1, 2), 0, 2, False):
            for dtype in np.int64, np.int32:
                x = make.distinct((2, 2, 5, 6))
                found = positions_of_maxima(x.real, *settings).astype(dtype)
                yield call(x, *([make(found.shape), found] * gradient), *settings, dtype)

    return samples


def convolution(gradient):
    def samples(make):
        x, sides = make((2, 4, 5, 6), -1, 1), (5, 6)
        for stride, padding, dilation, groups in (1, 0, 1, 1), ((2, 1), 1, 1, 2), (1, (0, 2), 2, 4):
            weight, bias = make((8, 4 // groups, 3, 2), -1, 1), make((8,))
            y = make((2, 8, *windows(sides, (3, 2), stride, padding, dilation)), -1, 1)
            extra = (0, 0)
            cases = [(y, x, weight, bias, False, extra), (y, x, weight, None, False, extra)]
            if stride != 1:
                cases.append((make((2, 4, 6, 6), -1, 1), y, weight, make((4,)), True, (1, 0)))
            for outer, image, kernel, shift, transposed, extra in cases:
                args = image, kernel, shift, stride, padding, dilation, transposed, extra, groups
                if not gradient:
                    yield call(*args)
                    continue
                yield values_only(outer, *args, (1, 1, int(shift is not None)))
                yield values_only(outer, *args, (0, 1, 0))

    return samples


PATCHES = (2,), ((3, 2), 1, 1, [2, 1]), (2, (2, 1), (0, 1), 2)


def fold(make):
    for kernel, *rest in PATCHES:
        dilation, padding, stride = rest or (1, 0, 1)
        count = np.prod(windows((5, 6), kernel, stride, padding, dilation))
        yield call(make((2, 3 * np.prod(pair(kernel)), count)), (5, 6), kernel, *rest)


def image_patches(make):
    for sizes, strides, rates in ((2, 2), (1, 1), (1, 1)), ((3, 2), (2, 3), (1, 2)):
        for padding in "valid", "same":
            yield call(
                make((2, 3, 5, 7)), *([1, 1, *each] for each in (sizes, strides, rates)), padding
            )


def grid_sampler(rank, gradient):
    def samples(make):
        for mode in "bilinear", "nearest":
            for padding in "zeros", "border", "reflection":
                for corners in False, True:
                    sizes, places = (4, 5, 3)[:rank], (2, 3, 2)[:rank]
                    args = make((2, 3, *sizes)), make((2, *places, rank), -1.4, 1.4)
                    outer = [make((2, 3, *places))] * gradient
                    yield call(*outer, *args, mode, padding, corners)

    return samples


def resize(given=None, wrap=tuple):
    """`given` is what a gradient takes of the image: "image" or "size"."""

    def samples(make):
        for before, after in ((3, 4), (7, 9)), ((8, 6), (3, 4)), ((4, 1), (1, 5)), ((3, 3), (3, 6)):
            image = make((2, 2, *before))
            for setting in CORNERS:
                second = {None: wrap(after), "size": wrap(before), "image": image}[given]
                yield call(make((2, 2, *after)) if given else image, second, **setting)
        yield call(image, second, align_corners=True, half_pixel_centers=True)

    return samples


def resize_line(gradient):
    def samples(make):
        for before, after in (3, 7), (8, 3), (4, 1):
            for mode in "align_corners", "half_pixel":
                x = make((2, 3, before))
                yield call(*((make((2, 3, after)), x) if gradient else (x, (after,))), mode)

    return samples


def upsample(rank, gradient, aligns):
    def samples(make):
        shape, size, scales = (2, 2, 3, 4, 2)[: rank + 2], (5, 3, 4)[:rank], (1.7, 0.5, 2.0)[:rank]
        scaled = [int(n * scale) for n, scale in zip(shape[2:], scales, strict=True)]
        for made, how in (size, {"output_size": size}), (scaled, {"scales": scales}):
            args = (make((2, 2, *made)), shape) if gradient else (make(shape),)
            yield call(*args, **how)
            if aligns:
                yield call(*args, **how, align_corners=True)
        yield call(*args)

    return samples


UPSAMPLINGS = {"Linear1D": 1, "Bilinear2D": 2, "Trilinear3D": 3}
UPSAMPLINGS |= {f"Nearest{rank}D": rank for rank in (1, 2, 3)}
UNFOLD = on(*(((2, 3, 5, 6), *settings) for settings in PATCHES))
SAMPLES = {
    "AvgPool": avg_pool(False),
    "AvgPoolGrad": avg_pool(True),
    "AvgPool2D": avg_pool_2d(False),
    "AvgPool2DGrad": avg_pool_2d(True),
    "MaxPoolWithIndices": max_pool(False),
    "MaxPoolWithMask": max_pool(False),
    "MaxPoolGradWithIndices": max_pool(True),
    "MaxPoolGradWithMask": max_pool(True),
    "Convolution": convolution(False),
    "ConvolutionGrad": convolution(True),
    "Col2ImExt": fold,
    "Col2ImGrad": UNFOLD,
    "Im2ColExt": UNFOLD,
    "ExtractImagePatches": image_patches,
    **{
        f"GridSampler{rank}D{suffix}": grid_sampler(rank, bool(suffix))
        for rank in (2, 3)
        for suffix in ("", "Grad")
    },
    "ResizeBicubic": resize(wrap=lambda size: ints(*size)),
    "ResizeBicubicGrad": resize("image"),
    "ResizeBilinearV2": resize(),
    "ResizeBilinearGrad": resize("image"),
    "ResizeNearestNeighbor": resize(),
    "ResizeNearestNeighborGrad": resize("size"),
    "ResizeNearestNeighborV2": resize(wrap=list),
    "ResizeNearestNeighborV2Grad": resize("size"),
    "ResizeLinear1D": resize_line(False),
    "ResizeLinear1DGrad": resize_line(True),
    **{
        f"Upsample{name}{suffix}": upsample(rank, bool(suffix), "Nearest" not in name)
        for name, rank in UPSAMPLINGS.items()
        for suffix in ("", "Grad")
    },
}
