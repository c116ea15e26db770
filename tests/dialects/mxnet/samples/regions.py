from dataclasses import replace

import numpy as np
from scipy.ndimage import map_coordinates

from ...sampling import call, values_only
from ..operators import Operator, refused, rendered
from ..reference import invoke
from ..sides import mxnet_array


def regions(make, count=7):
    """Over two images of 9 by 11 at a scale of a half. Some stick out, and some are inverted."""
    low = make((count, 2), -4, 16)
    boxes = np.concatenate([make.ids((count, 1), 0, 2), low, low + make((count, 2), 0, 14)], 1)
    return make.of(
        [*boxes, [1, 9, 9, 3, 3], [0, 1, 3, 5, 7], [0, 60, 60, 70, 70], [1, -9, -9, 50, 40]]
    )


def roi_pooling(make):
    data, rois = make((2, 3, 9, 11)), regions(make)
    yield call(data, rois, pooled_size=(2, 3), spatial_scale=0.5)
    yield call(data.round(), rois, pooled_size=(7, 7), spatial_scale=0.7)
    absent = make.of([[-1, 0, 0, 4, 4], [2, 0, 0, 4, 4]])
    yield call(data, absent, pooled_size=(2, 2), spatial_scale=1)
    yield refused(data, rois[:, 1:].copy(), pooled_size=(2, 2), spatial_scale=1)


def roi_align(make):
    data, rois = make((2, 12, 9, 11)), regions(make)
    upright, sizes = np.delete(rois, -4, 0), {"pooled_size": (2, 3), "spatial_scale": 0.5}
    yield call(data, rois, **sizes)
    yield call(data, rois, pooled_size=(3, 1), spatial_scale=0.3, sample_ratio=2)
    yield call(data, rois, **sizes, position_sensitive=True)
    yield call(data, upright, **sizes, aligned=True)
    yield call(data, upright, **sizes, aligned=True, sample_ratio=3, position_sensitive=True)
    yield refused(data[0], rois, **sizes)


def rotated_align(make):
    data, rois = make((2, 3, 9, 11)), regions(make)
    rois = np.concatenate([rois, make((len(rois), 1), -200, 200)], 1)
    yield values_only(data, rois, pooled_size=(2, 3), spatial_scale=0.5)
    yield values_only(data, rois, pooled_size=(3, 2), spatial_scale=0.3, sampling_ratio=2)
    yield refused(data, regions(make), pooled_size=(2, 3), spatial_scale=0.5)

    def with_fixed_regions(data, _, **options):
        """MXNet has no gradient, so this is for the differences of its results."""
        inputs = [mxnet_array(x) for x in (data, rois[:3].astype(data.dtype))]
        return [invoke("_contrib_RROIAlign", inputs, options)[0].asnumpy()]

    small = data[:, :1, :5, :6]
    yield rendered(with_fixed_regions, small, rois[:3], pooled_size=(2, 3), spatial_scale=0.25)


def position_sensitive(make):
    data, rois = make((2, 18, 9, 11)), regions(make)
    yield call(data, rois, spatial_scale=0.5, output_dim=2, pooled_size=3)
    yield call(data, rois, spatial_scale=0.3, output_dim=2, pooled_size=4, group_size=3)
    yield call(data, rois, spatial_scale=0.5, output_dim=18, pooled_size=2, group_size=1)
    yield refused(data[0], rois, spatial_scale=0.5, output_dim=2, pooled_size=3)


def deformable_pooling(make):
    data, rois = make((2, 16, 9, 11)), regions(make)
    grouped = {"spatial_scale": 0.5, "output_dim": 4, "group_size": 2}
    whole = {"spatial_scale": 0.3, "output_dim": 16, "group_size": 1}
    moves = make((len(rois), 4, 2, 2), -1, 1)
    yield call(data, rois, **grouped, pooled_size=2, no_trans=True)
    yield call(data, rois, **whole, pooled_size=3, no_trans=True, sample_per_part=3)
    yield call(data, rois, moves, **grouped, pooled_size=2, trans_std=0.2, sample_per_part=2)
    yield call(data, rois, moves * 0, **grouped, pooled_size=2, trans_std=0.2, sample_per_part=2)
    yield call(data, rois, moves[:, :2].copy(), **whole, pooled_size=3, part_size=2, trans_std=0.1)
    yield refused(data, rois[0], moves, **grouped, pooled_size=2)


def deformable_convolution(make):
    data, weight, bias = make((2, 4, 5, 6), -1, 1), make((6, 4, 3, 2), -1, 1), make((6,))
    plain = {"kernel": (3, 2), "num_filter": 6}
    yield call(data, make((2, 12, 3, 5), -2, 2), weight, bias, **plain)
    yield call(data, make((2, 12, 5, 7)) * 0, weight, **plain, pad=(1, 1), no_bias=True)
    yield call(
        data,
        make((2, 24, 3, 4), -2, 2),
        weight[:, :2].copy(),
        bias,
        **plain,
        stride=(2, 1),
        dilate=(1, 2),
        pad=(1, 0),
        num_group=2,
        num_deformable_group=2,
        layout="NCHW",
        workspace=64,
    )
    for layout in "NCW", "NCDHW":
        yield refused(data, make((2, 12, 3, 5)), weight, bias, **plain, layout=layout)
    yield refused(data, make((2, 12, 3, 4)), weight, bias, **plain)
    yield refused(data, make((2, 12, 3, 5)), weight, bias, **plain, num_group=3)
    yield refused(
        data[:, :, 0].copy(), make((2, 6, 4)), make((6, 4, 3)), bias, kernel=(3,), num_filter=6
    )


def modulated_taps(data, offset, mask, weight, bias, kernel, num_filter):
    """For one image, in one group, with steps of 1 and no padding."""
    total = np.zeros((1, num_filter, *offset.shape[2:]), data.dtype) + bias[:, None, None]
    for tap, (y, x) in enumerate(np.ndindex(kernel)):
        points = np.indices(offset.shape[2:]) + offset[0, 2 * tap : 2 * tap + 2] + [[[y]], [[x]]]
        samples = [map_coordinates(each, points, order=1, mode="grid-constant") for each in data[0]]
        total += np.tensordot(weight[:, :, y, x], samples, 1) * mask[0, tap]
    return [total]


def modulated_convolution(make):
    """MXNet has its gradient only on a GPU."""
    inputs = map(make, ((1, 2, 3, 4), (1, 8, 2, 3), (1, 4, 2, 3), (3, 2, 2, 2), (3,)))
    yield rendered(modulated_taps, *(x / 3 for x in inputs), kernel=(2, 2), num_filter=3)
    for sample in deformable_convolution(make):
        data, offset, *rest = sample.args
        mask = make((len(offset), offset.shape[1] // 2, *offset.shape[2:]), 0, 1)
        steps = {"im2col_step": 1} if "workspace" in sample.kwargs else {}
        yield replace(sample, args=(data, offset, mask, *rest), kwargs=sample.kwargs | steps)


def mask_of_region(mask, box, size, ratio, aligned):
    points, inside = [], []
    for low, high, bins, limit in zip(box[1::-1], box[:1:-1], size, mask.shape, strict=True):
        extent = high - low if aligned else max(high - low, 1)
        count = bins * (ratio if ratio > 0 else int(np.ceil(extent / bins)))
        along = low - aligned / 2 + (np.arange(count) + 0.5) * extent / count
        points.append(along.clip(0, limit - 1))
        inside.append((along >= -1) & (along <= limit))
    samples = map_coordinates(mask, np.meshgrid(*points, indexing="ij"), order=1) * np.outer(
        *inside
    )
    return samples.reshape(size[0], len(samples) // size[0], size[1], -1).mean((1, 3))


def mask_targets(rois, gt_masks, matches, cls_targets, num_rois, num_classes, mask_size, **options):
    ratio, aligned = options.get("sample_ratio", 2), options.get("aligned", False)
    masks, classes = np.zeros((2, len(rois), num_rois, num_classes, *mask_size), rois.dtype)
    for image, at in np.ndindex(len(rois), num_rois):
        mask = gt_masks[image, int(matches[image, at])]
        masks[image, at] = mask_of_region(mask, rois[image, at], mask_size, ratio, aligned)
        classes[image, at, int(cls_targets[image, at])] = 1
    return [masks, classes]


def mask_target(make):
    low = make((2, 5, 2), -3, 8)
    rois = np.concatenate([low, low + make((2, 5, 2), 0.2, 9)], -1)
    inputs = rois, make((2, 3, 9, 11), 0, 1), *make.of(make.ids((2, 2, 5), 0, 3))
    for options in {}, {"sample_ratio": -1}, {"sample_ratio": 3, "aligned": True}:
        yield values_only(*inputs, num_rois=5, num_classes=4, mask_size=(2, 3), **options)


OPERATORS = {
    "ROIPooling": Operator(roi_pooling),
    "_contrib_ROIAlign": Operator(roi_align),
    "_contrib_RROIAlign": Operator(rotated_align),
    "_contrib_PSROIPooling": Operator(position_sensitive),
    "_contrib_DeformablePSROIPooling": Operator(deformable_pooling),
    "_contrib_DeformableConvolution": Operator(
        deformable_convolution, fixed="layout=NCW layout=NCDHW"
    ),
    "_contrib_ModulatedDeformableConvolution": Operator(
        modulated_convolution, fixed="layout=NCW layout=NCDHW"
    ),
    "_contrib_mrcnn_mask_target": Operator(
        mask_target, differentiable=False, rendering=mask_targets
    ),
}
