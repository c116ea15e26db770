from functools import partial
from itertools import product

import numpy as np

from ...sampling import call, values_only, words
from ...verdicts import Difference
from ..operators import ALL_FLOATS, Operator, Stateful, refused


def batch(make, shape, channels, **options):
    """MXNet overwrites a fixed gamma with ones, so here it starts as that."""
    wide = np.promote_types(make.dtype, np.float32)
    gamma = np.ones(channels) if options.get("fix_gamma", True) else make((channels,))
    rest = gamma, make((channels,)), make((channels,)), make((channels,), 0.5, 2)
    return Stateful((make(shape), *(x.astype(wide) for x in rest)), options, constants=(3, 4))


def early_batch_norm(make, **fixed):
    for shape, training, fix_gamma in product(((5, 3), (2, 3, 4, 2)), *[(False, True)] * 2):
        yield batch(make, shape, 3, training=training, fix_gamma=fix_gamma, **fixed)
    training = partial(batch, make, (2, 3, 2, 2), 3, training=True, fix_gamma=False, **fixed)
    yield training(eps=0.1, momentum=0.7, output_mean_var=True)
    yield training(use_global_stats=True)
    data, gamma, *rest = training().args
    yield values_only(data, gamma, *rest, **fixed)


def batch_norm(make):
    yield from early_batch_norm(make)
    hints = {"cudnn_off": True, "min_calib_range": -1.0, "max_calib_range": 1.0}
    for (shape, axis), training in product(
        (((2, 4, 3), -1), ((3, 2, 4), 0), ((2, 2, 3, 2), 2), ((2, 2, 2, 3), 3), ((2, 3, 2), 1)),
        (False, True),
    ):
        options = {"fix_gamma": False, "output_mean_var": True, "training": training}
        yield batch(make, shape, 3, axis=axis, **options, **hints)
    yield refused(*batch(make, (2, 3), 3).args, axis=2)


def batch_norm_or_narrow(make):
    """Beside float16 data, MXNet's float32 statistics and gradients are no better than float16."""
    if make.dtype != np.float16:
        yield from batch_norm(make)
        return
    for training in (False, True):
        inputs = batch(make, (2, 3, 4), 3, fix_gamma=False).args
        yield values_only(*inputs, fix_gamma=False, training=training, momentum=1.0)


def synchronised(make):
    yield from early_batch_norm(make, key="alone")
    yield batch(make, (2, 3, 4, 2), 3, key="shared", ndev=2)


def rendered_batch_norm(data, gamma, beta, moving_mean, moving_var, *, axis=1, **options):
    others = tuple(d for d in range(data.ndim) if d != axis % data.ndim)
    mean, variance = moving_mean, moving_var
    if options.get("training") and not options.get("use_global_stats"):
        mean, variance, kept = data.mean(others), data.var(others), options.get("momentum", 0.9)
        moving_mean += (1 - kept) * (mean - moving_mean)
        moving_var += (1 - kept) * (variance - moving_var)
    inverse = 1 / np.sqrt(variance + options.get("eps", 1e-3))
    scale = inverse if options.get("fix_gamma", True) else inverse * gamma
    spread = partial(np.expand_dims, axis=others)
    output = (data - spread(mean)) * spread(scale) + spread(beta)
    return [output, mean, inverse] if options.get("output_mean_var") else [output]


def rendered_with_relu(*inputs, **options):
    output, *statistics = rendered_batch_norm(*inputs, **options)
    return [np.maximum(output, 0), *statistics]


def cudnn_batch_norm(make):
    """The rendering's differences would run through the statistics, which have no gradient."""
    for sample in batch_norm(make):
        sample.smooth &= not sample.kwargs.get("output_mean_var")
        if sample.kwargs.get("axis", 1) < sample.args[0].ndim:
            yield sample


def layer_norm(make):
    for shape, axis in (((5,), 0), ((3, 5), -1), ((2, 5, 3), 1), ((5, 2, 3), -3)):
        yield call(make(shape), make((5,)), make((5,)), axis=axis)
        yield call(make(shape), make((5,)), make((5,)), axis=axis, eps=0.1, output_mean_var=True)
    yield refused(make((3, 5)), make((3,)), make((3,)))
    yield refused(make((3, 5)), make((5,)), make((5,)), axis=2)


def group_norm(make):
    for shape, groups in (((2, 4, 3), 1), ((2, 4, 3, 2), 2), ((3, 3, 5), 3)):
        inputs = make(shape), make((groups,)), make((groups,))
        yield call(*inputs, num_groups=groups)
        yield call(*inputs, num_groups=groups, eps=0.1, output_mean_var=True)
    yield refused(make((2, 4, 3)), make((4,)), make((4,)), num_groups=2)
    yield refused(make((2, 4, 3)), make((3,)), make((3,)), num_groups=3)


def instance_norm(make):
    for shape in ((2, 3, 5), (2, 3, 4, 2)):
        yield call(make(shape), make((3,)), make((3,)))
        yield call(make(shape), make((3,)), make((3,)), eps=0.1)
    yield refused(make((2, 3)), make((3,)), make((3,)))


def l2_normalization(make):
    for mode in words("instance channel spatial"):
        yield call(make((2, 3, 4)), mode=mode)
        yield call(make((2, 3, 4, 2)), mode=mode, eps=0.5)
    yield call(make((3, 4)))
    yield values_only(make.of(np.zeros((2, 3))))
    yield refused(make((3, 4)), mode="spatial")


def response_norm(make):
    yield call(make((2, 6, 2, 3)), nsize=3)
    yield call(make((2, 4, 2, 3)), nsize=5, alpha=0.5, beta=0.6, knorm=1.5)


OPERATORS = {
    "BatchNorm": Operator(batch_norm_or_narrow, ALL_FLOATS),
    "BatchNorm_v1": Operator(early_batch_norm, ("float32",), undeclared="moving_mean moving_var"),
    "CuDNNBatchNorm": Operator(cudnn_batch_norm, rendering=rendered_batch_norm),
    "_contrib_BatchNormWithReLU": Operator(cudnn_batch_norm, rendering=rendered_with_relu),
    "_contrib_SyncBatchNorm": Operator(synchronised, ("float32",)),
    "LayerNorm": Operator(layer_norm),
    "GroupNorm": Operator(group_norm),
    "InstanceNorm": Operator(instance_norm, ("float32",)),
    "L2Normalization": Operator(l2_normalization),
    "LRN": Operator(response_norm, ("float32",)),
}

DIFFERENCES = [
    Difference(
        "BatchNorm BatchNorm_v1 _contrib_SyncBatchNorm",
        r"^(?!.*fix_gamma=False).*: input 1 has .* for \[1\. 1\. 1\.\]",
        "with fix_gamma, MXNet overwrites gamma with ones, and Tenon leaves it alone",
    )
]
