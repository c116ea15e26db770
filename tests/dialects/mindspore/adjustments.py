"""What of a reference's results can be compared, and how finely."""

import numpy as np

from ..sampling import words

# In float64, MindSpore computes some part of these, or of their gradients, in float32.
SINGLE_PRECISION = words("""
    AdamWeightDecay Addcdiv Addcmul AvgPool AvgPoolGrad BatchNormGrad BatchNormGradGrad
    BinaryCrossEntropyGrad CeLU GeLU GeLUGrad GridSampler2D GroupNorm LayerNorm LayerNormGrad
    LogSoftmax LogSoftmaxGrad MaskedFill NextAfter NLLLoss NLLLossGrad PReLUGrad ReduceStd
    ReLU6Grad ResizeBicubic ResizeBicubicGrad ResizeBilinearGrad ResizeBilinearV2
    UpsampleTrilinear3D UpsampleTrilinear3DGrad
""")


def comparable(name, arguments, found, expected):
    """Each result's number, with Tenon's value and the reference's."""
    pairs = dict(enumerate(zip(found, expected, strict=True)))
    if name == "AdamWeightDecay":  # MindSpore fills in only the arguments.
        return []
    if name == "BatchNorm":  # MindSpore leaves the others uninitialised.
        return [(i, pairs[i]) for i in ((0, 3, 4) if arguments.get("is_training") else (0,))]
    if name == "ScalarCast":  # Outside a graph, MindSpore wraps the number in a tensor.
        return [(0, (found[0], expected[0].item()))]
    if name == "Eig":
        return eigenpairs(arguments, found, expected)
    return pairs.items()


def eigenpairs(arguments, found, expected):
    """The order of the eigenvalues, and the phase of each vector, are free."""
    orders = [np.argsort(np.round(values, 3), -1) for values, _ in (found, expected)]
    values = [
        np.take_along_axis(pair[0], orders[i], -1) for i, pair in enumerate((found, expected))
    ]
    yield 0, values
    if arguments.get("compute_v"):
        vectors = found[1]
        yield (
            1,
            ((arguments["x"] @ vectors).astype(vectors.dtype), vectors * found[0][..., None, :]),
        )
