"""Where Tenon differs from MindSpore's CPU kernels on purpose. docs/mindspore.md lists the same.
Where they lack or ignore an argument, renderings/supplements.py checks it."""

from ..verdicts import Difference

UNREFUSED = r".*: the refusal is ''"
DIFFERENCES = [
    Difference(
        "AvgPool AvgPoolGrad BatchNorm BatchNormGrad",
        r"'NHWC'",
        "MindSpore's CPU kernels refuse NHWC, or read it as NCHW",
    ),
    Difference("BatchMatMul", UNREFUSED + r".*cannot be broadcast on CPU", "batches broadcast"),
    Difference("GroupNorm", UNREFUSED + r".*weight_tensor", "MindSpore's CPU kernel needs weights"),
    Difference(
        "SearchSorted",
        UNREFUSED + r".*(not supported sorter|dimension of `v` and output)|right=True\): result",
        "MindSpore's CPU kernel lacks sorter and one dtype, and ignores right",
    ),
    Difference("Scatter", UNREFUSED + r".*should be a str", "reduce is a number in MindSpore 2.3"),
    Difference("Scatter", r"'(add|multiply)'\): result", "MindSpore's CPU kernel ignores reduce"),
    Difference("NLLLoss", r", 1\): result", "MindSpore's CPU kernel ignores ignore_index"),
    Difference(
        "ResizeNearestNeighbor ResizeNearestNeighborGrad",
        r"half_pixel_centers=True\): (result|.*cannot both)",
        "MindSpore's CPU kernel ignores half_pixel_centers",
    ),
    Difference(
        "ResizeBicubicGrad ResizeBilinearGrad",
        "cannot both be set",
        "MindSpore's gradients take two alignments that their operators refuse",
    ),
    Difference("Range", r"maxlen=5\)", "MindSpore ignores maxlen for plain numbers"),
    Difference(
        "ReduceSum", r"\], skip_mode=True\): result", "MindSpore sums in spite of skip_mode"
    ),
    Difference(
        "StridedSlice",
        r"(\[-1, -2\]|(ellipsis|new_axis)_mask=.*)\): (result|gradient) 0 has",
        "outside a graph, MindSpore misplaces some negative strides, ellipses and new axes",
    ),
    Difference(
        "LayerNormGradGrad",
        r"\], begin_params_axis=-1\): result",
        "MindSpore's result is not the derivative where the two first axes differ",
    ),
    Difference(
        "NextAfter",
        r"\[3, 1\], \w+\[2, 1, 4\]\): result|\[4\], \w+\[\]\): result",
        "MindSpore does not broadcast the elements",
    ),
    Difference(
        "GatherD GatherDGradV2", "index afterwards", "MindSpore overwrites negative indices"
    ),
    Difference(
        "ReduceProd",
        r"^\w+ \(\w+\[[\d, ]+\](, \[\])?(, keep_dims=\w+)?\): gradient",
        "MindSpore's gradient of the product of everything is not the derivative",
    ),
    Difference(
        "Real ReduceStd",
        r"gradient 0 is \w+\[.*\], not (complex|float\d+\[1\])",
        "MindSpore's gradient has another dtype or shape than its tensor",
    ),
    Difference(
        "FastGeLU GeLU SiLU Sinc",
        r"\[3\]\): result 0 has .* for \[nan",
        "MindSpore gives NaN at infinity, and not the limit",
    ),
    Difference(
        "FloorDiv FloorMod",
        r"\[4\], \w+\[4\]\): result 0 has \[(nan, -1.0|-inf)\]",
        "with an infinity, the results are Python's",
    ),
    Difference("Maximum Minimum ReLU", r"result 0 has \[nan\]", "MindSpore drops some NaNs"),
    Difference(
        "FloorDiv FloorMod RealDiv",
        "integer division by zero",
        "MindSpore gives an end of the dtype for an integer over zero",
    ),
    Difference(
        "DivMod FloorDiv RFFT",
        r"^complex.* must be .*got c",
        "complex numbers have no floor, and no half spectrum",
    ),
    Difference(
        "HSigmoidGrad HSwishGrad MaximumGrad MinimumGrad RsqrtGrad",
        r"^int.* must be .*got int",
        "integers have no such gradient",
    ),
    Difference("ClampScalar", r"^bool.*result 0 is int64", "bools are promoted to their bounds"),
    Difference("Sinc", r"^bool.* for \[nan", "MindSpore's sinc of false is NaN"),
    Difference("SiLUGrad", r"^complex.*result", "MindSpore's is not the complex derivative"),
    Difference(
        "NextAfter",
        r"\[2\]\): gradient 0 has \[0|has \[3.4.* for \[inf\]",
        "MindSpore stays at infinity, and has a gradient between equal numbers",
    ),
    Difference("SubExt", "cannot subtract bools", "bools have no scaled difference"),
    Difference(
        "ReduceAny", r"^u?int.*result 0 (has|is)", "MindSpore's any of integers may be one of them"
    ),
    Difference(
        "Atan2 Conj Real",
        r"\((3, 2|float32\[0, 3\])\)" + UNREFUSED,
        "MindSpore lacks a kernel for two ints, or for no elements",
    ),
]
