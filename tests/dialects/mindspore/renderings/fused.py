"""Operators that Ascend's graph passes put in the place of plainer ones."""

import torch


def AddLayerNormV2(x1, x2, gamma, beta, epsilon=1e-5, additionalOut=False):
    x = x1.double() + x2.double()
    mean = x.mean(-1, keepdim=True)
    rstd = (((x - mean) ** 2).mean(-1, keepdim=True) + epsilon) ** -0.5
    y = (x - mean) * rstd * gamma.double() + beta.double()
    wide = torch.promote_types(x1.dtype, torch.float32)
    # MindSpore's gradient reads y's cotangent, and x's only if x was asked for.
    total = x if additionalOut else x.detach()
    return y.to(x1.dtype), mean.detach().to(wide), rstd.detach().to(wide), total.to(x1.dtype)


def ResizeD(x, sizes, scales, coordinate_transformation_mode="align_corners"):
    """Linear interpolation of the last axis of (N, C, 1, W); `scales` restates `sizes`."""
    mode = coordinate_transformation_mode.lower()
    if mode not in ("align_corners", "half_pixel"):
        raise ValueError("coordinate_transformation_mode must be align_corners or half_pixel")
    if x.ndim != 4 or x.shape[2] != 1 or len(sizes) != 1 or len(scales) != 1:
        raise ValueError("x must be (N, C, 1, W), with one size and one scale")
    width, size = x.shape[3], sizes[0]
    columns = []
    for i in range(size):
        if mode == "align_corners":
            source = i * (width - 1) / max(size - 1, 1)
        else:
            source = max((i + 0.5) * width / size - 0.5, 0)
        left = int(source)
        right = min(left + 1, width - 1)
        columns.append(torch.lerp(x[..., left].double(), x[..., right].double(), source - left))
    return torch.stack(columns, -1).to(x.dtype)
