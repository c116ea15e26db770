"""The four stages of the CAME optimizer, between which a sharded matrix exchanges its sums."""

import torch


def _wide(tensor):
    return torch.promote_types(tensor.dtype, torch.float32)


def _sums(matrix, dtype):
    return matrix.sum(1).to(dtype), matrix.sum(0).to(dtype), matrix.sum().to(dtype)


def _factored_moment(r, c, row_sums, column_sums, total, beta, sum_r, global_shape):
    """The decayed row and column means, and the matrix that they estimate."""
    rows, columns = global_shape or (len(r), len(c))
    r, c = r.double(), c.double()
    sum_r = r.sum() if sum_r is None else sum_r.double()
    mean = beta * sum_r / rows + (1 - beta) * total.double() / (rows * columns)
    r = beta * r + (1 - beta) * row_sums.double() / columns
    c = beta * c + (1 - beta) * column_sums.double() / rows
    return r, c, torch.outer(r, c) / mean


def ApplyCamePart1(grad, eps):
    return _sums(grad.double() ** 2 + eps, _wide(grad))


def ApplyCamePart2(
    grad, sum_grad_r, sum_grad_c, sum_grad_rc, r, c, beta2, sum_r=None, global_shape=None
):
    new_r, new_c, moment = _factored_moment(
        r, c, sum_grad_r, sum_grad_c, sum_grad_rc, beta2, sum_r, global_shape
    )
    u = grad.double() / moment.sqrt()
    dtype = sum_grad_r.dtype
    return r.copy_(new_r), c.copy_(new_c), u.to(dtype), (u**2).sum().reshape(1).to(dtype)


def ApplyCamePart3(
    u, m, eps, beta1, clip_threshold, sum_square_u, global_shape=None, use_first_moment=False
):
    rows, columns = global_shape or u.shape
    # Ascend clips by the mean square, where the paper takes its root.
    excess = sum_square_u.double() / (rows * columns * clip_threshold)
    clipped = u.double() / excess.clamp(min=1)
    moment = beta1 * m.double() + (1 - beta1) * clipped
    if use_first_moment:
        m.copy_(moment)
    return m, *_sums((clipped - moment) ** 2 + eps, sum_square_u.dtype)


def ApplyCamePart4(
    param, m, r, c, weight_decay, lr, beta3, sum_r, sum_u_r, sum_u_c, sum_u_rc, global_shape=None
):
    new_r, new_c, instability = _factored_moment(
        r, c, sum_u_r, sum_u_c, sum_u_rc, beta3, sum_r, global_shape
    )
    decayed = (1 - lr.double() * weight_decay.double()) * param.double()
    stepped = decayed - lr.double() * m.double() / instability.sqrt()
    return param.copy_(stepped), r.copy_(new_r), c.copy_(new_c)
