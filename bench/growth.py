"""How time and memory grow when a problem becomes ten times as large."""

import sys
from dataclasses import dataclass
from statistics import median
from tempfile import NamedTemporaryFile

from .measure import format_seconds
from .processes import Setting, Worker

SECONDS = 0.3

# Leaving a cache costs a constant factor, which this allows. A wrong order would cost ten.
SLACK = 3.5
NEGLIGIBLE_BYTES = 4 << 20


@dataclass(frozen=True)
class Problem:
    name: str
    expression: str  # with `n` in braces
    size: int
    order: int = 1  # of the time in n, apart from logarithms
    memory_order: int = 1
    backward: bool = False


LINE = 4_000_000
HEAD = "Normal(1, 4, {n}, 64)"
PROBLEMS = [
    Problem("exp", "exp(Normal({n}))", LINE),
    Problem("sum", "sum(Normal({n}))", LINE, memory_order=0),
    Problem("sum, outer axis", "sum(Normal({n}, 1000), 0)", 4000, memory_order=0),
    Problem("cumsum", "cumsum(Normal({n}), 0)", LINE),
    Problem("transposed copy", "Normal({n}, 1000).T.contiguous()", 4000),
    Problem("softmax", "softmax(Normal(16, {n}), 1)", 250_000, backward=True),
    Problem("layer_norm", "layer_norm(Normal({n}, 1000), [1000])", 4000, backward=True),
    Problem("randn", "randn({n})", LINE),
    Problem("randperm", "randperm({n})", 1_000_000),
    Problem("sort", "sort(Normal({n}))", 1_000_000),
    Problem("sort, equal keys", "sort(Once(zeros({n})))", 1_000_000),
    Problem("topk", "topk(Normal({n}), 100)", LINE),
    Problem("median", "median(Normal({n}))", LINE),
    Problem("unique", "unique(Integers({n}, {n}))", 1_000_000),
    Problem("isin", "isin(Integers({n}, {n}), Integers({n}, {n}))", 200_000),
    Problem("nonzero", "nonzero(Mask({n}))", LINE),
    Problem("embedding", "F.embedding(Integers({n}, {n}), Normal({n}, 256))", 8000, backward=True),
    Problem("cat, of n pieces", "cat(Once([zeros(64)] * {n}))", 1000),
    Problem("unbind, into n pieces", "unbind(Normal({n}, 64))", 1000, backward=True),
    Problem("FFT", "fft.fft(Complex({n}))", 500_000),
    Problem("FFT, with a large prime factor", "fft.fft(Complex({n}))", 100_003),
    Problem("conv2d", "conv2d(Normal({n}, 64, 56, 56), Weight(64, 64, 3, 3))", 4, backward=True),
    Problem("max_pool2d", "max_pool2d(Normal(1, 16, {n}, 500), 3, 2)", 400, backward=True),
    Problem("matmul", "Normal({n}, {n}) @ Normal({n}, {n})", 300, 3, 2),
    Problem("solve", "linalg.solve(Normal({n}, {n}), Normal({n}))", 300, 3, 2),
    Problem("cdist", "cdist(Normal({n}, 64), Normal({n}, 64), 1)", 200, 2, 2, backward=True),
    Problem(
        "attention",
        f"F.scaled_dot_product_attention({HEAD}, {HEAD}, {HEAD}, is_causal=True)",
        800,
        order=2,
        backward=True,
    ),
    Problem(
        "LSTM, of n steps",
        "lstm(Normal({n}, 16, 128), [Normal(1, 16, 128), Normal(1, 16, 128)],"
        " [Weight(512, 128), Weight(512, 128)], False, 1, 0.0, True, False, False)",
        100,
        backward=True,
    ),
]


def cost(problem: Problem, size: int) -> tuple[float, int]:
    """The seconds of a call, and the bytes that it needs beyond its inputs."""
    with Worker("tenon", Setting()) as worker, NamedTemporaryFile(suffix=".npz") as results:
        worker.ask("prepare", problem.expression.format(n=size), problem.backward, results.name)
        seconds = median(time for _ in range(3) for time in worker.ask("time", SECONDS / 3))
        return seconds, worker.ask("peak_bytes")


def main(words: list[str]) -> None:
    print("| problem | n | time | at 10 n | growth | expected | memory | at 10 n | expected | |")
    print(f"| --- |{' ---: |' * 8} --- |")
    for problem in PROBLEMS:
        if words and not any(word in problem.name for word in words):
            continue
        (time, memory), (more_time, more_memory) = (
            cost(problem, problem.size * k) for k in (1, 10)
        )
        slow = more_time > time * 10**problem.order * SLACK
        large = more_memory > max(memory, NEGLIGIBLE_BYTES) * 10**problem.memory_order * 1.5
        print(
            f"| {problem.name} | {problem.size:,} | {format_seconds(time)}"
            f" | {format_seconds(more_time)} | {more_time / time:.0f}x | {10**problem.order}x"
            f" | {memory / 1e6:.1f} MB | {more_memory / 1e6:.1f} MB | {10**problem.memory_order}x"
            f" | {'too fast a growth' if slow or large else ''} |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])
