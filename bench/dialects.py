"""What a dialect's call on a million elements costs, over the core call that it maps to."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import Any

import tenon as tn

from .measure import format_seconds

SECONDS, MOST_EXCESS = 0.25, 1.1

# Those of tf.math that take the same tensors as a core operator: NAME, or NAME=CORE NAME.
UNARY = """abs acos asin asinh atan atanh ceil cos cosh digamma erf erfc erfinv exp expm1 floor
lgamma log log1p reciprocal round rsqrt sigmoid sign sin sinh sqrt square tan tanh rint=round
negative=neg bessel_i0=i0 bessel_i1=special.i1 bessel_i0e=special.i0e bessel_i1e=special.i1e
ndtri=special.ndtri is_finite=isfinite is_inf=isinf is_nan=isnan
log_sigmoid=nn.functional.logsigmoid angle softplus=nn.functional.softplus
softsign=nn.functional.softsign count_nonzero reduce_sum=sum reduce_mean=mean reduce_prod=prod
reduce_max=amax reduce_min=amin reduce_euclidean_norm=linalg.vector_norm"""
BINARY = """add subtract multiply divide truediv=div floordiv=floor_divide floormod=remainder
maximum minimum pow atan2 nextafter equal=eq not_equal less less_equal greater greater_equal igamma
igammac xlogy xlog1py=special.xlog1py"""
ALONG_ROWS = """argmax argmin cumsum cumprod softmax log_softmax cumulative_logsumexp=logcumsumexp
reduce_logsumexp=logsumexp"""

Call = Callable[[], Any]


def tf_calls() -> Iterator[tuple[str, Call, Call]]:
    tf: Any = tn.tf.math
    x, y = (tn.call("rand", [1024, 1024]) * 0.9 + 0.05 for _ in range(2))
    for words, arguments in (UNARY, [x]), (BINARY, [x, y]), (ALONG_ROWS, [x, 1]):
        for word in words.split():
            name, _, core = word.partition("=")
            ours = partial(getattr(tf, name), *arguments)
            yield name, ours, partial(tn.call, core or name, *arguments)
    ids = tn.call("randint", 0, 256, [1024])
    counted = tn.call("randint", 0, 256, [1 << 20])
    yield "top_k", partial(tf.top_k, x, 16), partial(tn.call, "topk", x, 16)
    yield "reduce_std", partial(tf.reduce_std, x, 1), partial(tn.call, "std", x, 1, correction=0)
    yield "bincount", partial(tf.bincount, counted), partial(tn.call, "bincount", counted)
    yield (
        "l2_normalize",
        partial(tf.l2_normalize, x, 1),
        partial(tn.call, "nn.functional.normalize", x),
    )
    yield (
        "unsorted_segment_sum",
        partial(tf.unsorted_segment_sum, x, ids, 256),
        lambda: tn.call("index_add_", tn.call("zeros", [256, 1024]), 0, ids, x),
    )


# The same for MindSpore.
MS_UNARY = """Abs ACos Acosh Asin Asinh Atan Atanh Ceil CeLU Cos Cosh Erf Erfc Erfinv Exp Expm1
Floor Log Log1p Logit Neg Reciprocal ReLU Round Rsqrt Sigmoid Sign Sin Sinc Sinh Sqrt Square Tanh
Triu Max Min IsFinite NonZero NanToNum=nan_to_num HShrink=hardshrink SiLU=silu Elu=elu ReLU6=relu6
Identity=clone HSigmoid=hardsigmoid HSwish=hardswish SoftplusExt=softplus LeakyReLUExt=leaky_relu
ReduceSum=sum ReduceMean=mean ReduceMax=amax ReduceProd=prod ReduceStd=std_mean
Norm=linalg.vector_norm SortExt=sort FFT=fft.fft RFFT=fft.rfft FFT2=fft.fft2 FFTShift=fft.fftshift
OnesLike=ones_like Unique2=unique"""
MS_BINARY = """Add Sub Mul Div Pow Maximum Minimum Atan2 Less Greater IsClose Complex NextAfter
AddExt=add RealDiv=div FloorDiv=floor_divide FloorMod=remainder Equal=eq MatMul Dense=linear
BinaryCrossEntropy=binary_cross_entropy BCEWithLogitsLoss=binary_cross_entropy_with_logits"""
MS_ALONG_ROWS = """Argmax Softmax CumSum CumProd Cummax Cummin LogSoftmax=log_softmax SumExt=sum
MeanExt=mean ArgMaxWithValue=max ArgMaxExt=argmax"""


def mindspore_calls() -> Iterator[tuple[str, Call, Call]]:
    x, y = (tn.call("rand", [1024, 1024]) * 0.9 + 0.05 for _ in range(2))
    row, image, kernel = x[0], x.view(4, 64, 64, 64), tn.call("rand", [64, 64, 3, 3])
    ids, places = tn.call("randint", 1024, [1024]), tn.call("randint", 1024, [1024, 1024])
    channel, heads, word = row[:64], x.view(2, 8, 1024, 64), tn.call("ones", [1], dtype=tn.int64)
    calls: list[tuple[str, list[Any], str, list[Any]]] = [
        (name, arguments, core or name.lower(), arguments)
        for words, arguments in ((MS_UNARY, [x]), (MS_BINARY, [x, y]), (MS_ALONG_ROWS, [x, 1]))
        for name, _, core in (each.partition("=") for each in words.split())
    ]
    calls += [
        ("Add", [x, 2], "add", [x, 2]),
        ("Pow", [x, 2], "pow", [x, 2]),
        ("BiasAdd", [x, row], "add", [x, row]),
        ("Select", [x > y, x, y], "where", [x > y, x, y]),
        ("Concat", [[x, y]], "cat", [[x, y]]),
        ("Gather", [x, ids, 0], "index_select", [x, 0, ids]),
        ("GatherD", [x, 1, places], "gather", [x, 1, places]),
        ("Scatter", [x, 1, places, y], "scatter", [x, 1, places, y]),
        ("Embedding", [ids, x], "embedding", [ids, x]),
        ("OneHot", [ids, 1024, word[0], word[0] * 0], "one_hot", [ids, 1024]),
        ("TopkExt", [x, 16], "topk", [x, 16]),
        ("NLLLoss", [x, ids, row], "nll_loss", [x, ids, row]),
        ("LayerNorm", [x, row, row], "layer_norm", [x, [1024], row, row]),
        ("RmsNorm", [x, row], "rms_norm", [x, [1024], row]),
        ("GroupNorm", [image, 8], "group_norm", [image, 8]),
        ("BatchNorm", [image, *[channel] * 4], "batch_norm", [image, *[channel] * 4]),
        ("AvgPool", [image, 2, 2], "avg_pool2d", [image, 2, 2]),
        ("MaxPoolWithIndices", [image, 2], "max_pool2d_with_indices", [image, 2]),
        ("Convolution", [image, kernel], "conv2d", [image, kernel]),
        ("ResizeBilinearV2", [image, [96, 96]], "interpolate", [image, 96, None, "bilinear"]),
        ("ReflectionPad2D", [image, [1] * 4], "pad", [image, [1] * 4, "reflect"]),
        ("RandExt", [x.shape, word, word], "rand", [x.shape]),
        ("Dropout", [x], "dropout", [x, 0.5, True]),
        ("DropoutExt", [x, 0.5, word, word], "dropout", [x, 0.5, True]),
        (
            "FlashAttentionScore",
            [*[heads] * 3, *[None] * 7, 8, 1, 0.125, 1 << 20, 1 << 20, 0, "BNSD"],
            "scaled_dot_product_attention",
            [heads] * 3,
        ),
    ]
    for name, ours, core, theirs in calls:
        yield name, partial(getattr(tn.mindspore, name), *ours), partial(tn.call, core, *theirs)


def by_turns(calls: tuple[Call, Call]) -> list[float]:
    samples: list[list[float]] = [[], []]
    end = time.perf_counter() + SECONDS
    while time.perf_counter() < end or len(samples[0]) < 9:
        for call, seconds in zip(calls, samples, strict=True):
            start = time.perf_counter()
            call()
            seconds.append(time.perf_counter() - start)
    return [median(seconds) for seconds in samples]


def main(words: list[str]) -> None:
    print("| call | time | the core's | ratio | |\n| --- | ---: | ---: | ---: | --- |")
    for dialect, listed in ("tf", tf_calls), ("mindspore", mindspore_calls):
        for name, *calls in listed():
            if words and name not in words and dialect not in words:
                continue
            ours, core = by_turns((calls[0], calls[1]))
            print(
                f"| {dialect}::{name} | {format_seconds(ours)} | {format_seconds(core)}"
                f" | {ours / core:.2f} | {'dearer' if ours > MOST_EXCESS * core else ''} |",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
