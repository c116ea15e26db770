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
    for name, *calls in tf_calls():
        if not words or name in words:
            ours, core = by_turns((calls[0], calls[1]))
            print(
                f"| tf::{name} | {format_seconds(ours)} | {format_seconds(core)}"
                f" | {ours / core:.2f} | {'dearer' if ours > MOST_EXCESS * core else ''} |",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
