"""Times Tenon beside PyTorch on a GPU: python -m bench.gpu [--device NAME] [--tiny] [PART...]

PyTorch runs eagerly, with TF32 off and its fused optimiser. It has no WebGPU, so beside that device
it is on the CPU, and the run only shows that the benchmark works.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch

import tenon as tn

Work = Callable[[], Any]

ROUNDS = 7
FORMULAS = {  # each is both a definition for Tenon and an expression for PyTorch
    "SwiGLU": "x * sigmoid(x) * y",
    "GeGLU": "0.5 * y * x * (1 + tanh(0.7978845608 * (x + 0.044715 * x * x * x)))",
    "gated": "tanh(x) * sigmoid(y) + x * y",
}


@dataclass(frozen=True)
class Sizes:
    side: int = 8192  # of the matrices of the other parts, which outgrow any cache
    products: tuple[tuple[int, int, int], ...] = (
        (8192, 8192, 8192),
        (8192, 768, 3072),
        (1024, 1024, 1024),
    )
    layers: int = 12
    width: int = 768
    heads: int = 12
    vocabulary: int = 50257
    batch: int = 8
    length: int = 1024
    round_seconds: float = 0.03


TINY = Sizes(64, ((32, 16, 24),), 1, 16, 2, 101, 2, 8, round_seconds=0)


@dataclass(frozen=True)
class Side:
    """A library, and where it runs."""

    library: Any
    device: str
    synchronize: Callable[[], None]

    def placed(self, tensor: torch.Tensor) -> Any:
        own = tn.from_dlpack(tensor) if self.library is tn else tensor
        return own.to(self.device, copy=True)


@dataclass(frozen=True)
class Row:
    name: str
    prepare: Callable[..., Work]  # from a library and the inputs on its device
    inputs: tuple[torch.Tensor, ...]
    target: float
    traffic: int = 0  # bytes that must move; then the target is a share of the copy's bandwidth


def calling(function: Callable[..., Any]) -> Callable[..., Work]:
    return lambda library, *inputs: lambda: function(library, *inputs)


def memory_rows(sizes: Sizes) -> Iterator[Row]:
    cases: dict[str, tuple[int, Callable[..., Any]]] = {  # with the matrices that each moves
        "add": (3, lambda _, x, y: x + y),
        "add a row": (2, lambda _, x, y: x + y[0]),
        "exp": (2, lambda _, x, y: x.exp()),
        "gelu": (2, lambda library, x, y: library.nn.functional.gelu(x)),
        "sum": (1, lambda _, x, y: x.sum()),
        "sum of each row": (1, lambda _, x, y: x.sum(1)),
        "sum of each column": (1, lambda _, x, y: x.sum(0)),
        "amax of each row": (1, lambda _, x, y: x.amax(1)),
    }
    for dtype in torch.float32, torch.bfloat16:
        x, y = torch.randn(2, sizes.side, sizes.side).to(dtype)
        for name, (moved, function) in cases.items():
            yield Row(f"{name}, {short(dtype)}", calling(function), (x, y), 0.85, moved * x.nbytes)


def product_rows(sizes: Sizes) -> Iterator[Row]:
    for rows, depth, columns in sizes.products:
        left, right = torch.randn(rows, depth), torch.randn(depth, columns)
        for dtype in torch.float32, torch.float16, torch.bfloat16:
            name = f"matmul {rows}x{depth}x{columns}, {short(dtype)}"
            yield Row(name, calling(lambda _, a, b: a @ b), (left.to(dtype), right.to(dtype)), 0.95)


def formula_rows(sizes: Sizes) -> Iterator[Row]:
    x, y = torch.randn(2, sizes.side, sizes.side)
    for number, (name, text) in enumerate(FORMULAS.items()):
        functions = {
            tn: tn.define(f"op timed{number}(x: Tensor, y: Tensor) -> Tensor = {text}"),
            torch: eval(f"lambda x, y: {text}", {"sigmoid": torch.sigmoid, "tanh": torch.tanh}),
        }

        def forward(library: Any, x: Any, y: Any, functions: Any = functions) -> Any:
            return functions[library](x, y)

        def backward(library: Any, x: Any, y: Any, functions: Any = functions) -> Any:
            return library.autograd.grad(functions[library](x.requires_grad_(), y), x, y)[0]

        yield Row(name, calling(forward), (x, y), 2)
        yield Row(f"{name} and its gradient", calling(backward), (x, y), 2)


def gpt2_weights(sizes: Sizes) -> Iterator[torch.Tensor]:
    """In the order in which gpt2_loss uses them."""
    width = sizes.width

    def linear(inputs: int, outputs: int) -> list[torch.Tensor]:
        return [0.02 * torch.randn(outputs, inputs), torch.zeros(outputs)]

    norm = [torch.ones(width), torch.zeros(width)]
    yield from (0.02 * torch.randn(rows, width) for rows in (sizes.vocabulary, sizes.length))
    for _ in range(sizes.layers):
        yield from norm + linear(width, 3 * width) + linear(width, width)
        yield from norm + linear(width, 4 * width) + linear(4 * width, width)
    yield from norm


def gpt2_loss(functional: Any, heads: int, tokens: Any, targets: Any, weights: Any) -> Any:
    rest = iter(weights)

    def norm(x: Any) -> Any:
        return functional.layer_norm(x, x.shape[-1:], next(rest), next(rest))

    def linear(x: Any) -> Any:
        return functional.linear(x, next(rest), next(rest))

    embeddings = next(rest)
    x = functional.embedding(tokens, embeddings) + next(rest)
    for _ in range((len(weights) - 4) // 12):
        parts = linear(norm(x)).unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4).unbind()
        attended = functional.scaled_dot_product_attention(*parts, is_causal=True)
        x = x + linear(attended.transpose(1, 2).flatten(2))
        x = x + linear(functional.gelu(linear(norm(x)), approximate="tanh"))
    logits = functional.linear(norm(x), embeddings)
    return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())


def gpt2_rows(sizes: Sizes) -> Iterator[Row]:
    def prepare(library: Any, tokens: Any, targets: Any, *tensors: Any) -> Work:
        weights = [library.nn.Parameter(tensor) for tensor in tensors]
        settings = {"fused": True} if library is torch else {}
        optimiser = library.optim.AdamW(weights, lr=1e-4, **settings)

        def step() -> Any:
            loss = gpt2_loss(library.nn.functional, sizes.heads, tokens, targets, weights)
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()
            return loss

        return step

    text = torch.randint(sizes.vocabulary, (2, sizes.batch, sizes.length))
    weights = list(gpt2_weights(sizes))
    for dtype in torch.float32, torch.bfloat16:
        name = f"GPT-2 step on {sizes.batch}x{sizes.length} tokens, {short(dtype)}"
        yield Row(name, prepare, (*text, *(weight.to(dtype) for weight in weights)), 1)


PARTS = {"memory": memory_rows, "matmul": product_rows, "formulas": formula_rows, "gpt2": gpt2_rows}


def short(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def seconds_each(side: Side, work: Work, calls: int) -> float:
    side.synchronize()
    started = time.perf_counter()
    for _ in range(calls):
        work()
    side.synchronize()
    return (time.perf_counter() - started) / calls


def check_agreement(name: str, results: list[Any]) -> None:
    """A time counts only for the right answer."""
    ours, theirs = (torch.from_dlpack(result.detach().cpu()) for result in results)
    error = (ours.float() - theirs.float()).abs().max() / theirs.float().abs().max()
    if not error <= (1e-3 if theirs.dtype == torch.float32 else 3e-2):
        raise SystemExit(
            f"{name}: Tenon differs from PyTorch by {error:.1e} of the largest element"
        )


def measure(row: Row, sides: list[Side], sizes: Sizes) -> list[float]:
    """The median for each side, whose rounds alternate."""
    works = [row.prepare(side.library, *map(side.placed, row.inputs)) for side in sides]
    check_agreement(row.name, [work() for work in works])
    pairs = list(zip(sides, works, strict=True))
    slowest = max(seconds_each(side, work, 2) for side, work in pairs)
    calls = max(1, math.ceil(sizes.round_seconds / slowest))
    rounds = [[seconds_each(side, work, calls) for side, work in pairs] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def copy_bandwidth(sides: list[Side], sizes: Sizes) -> float:
    """Bytes read and written in a second, by the faster of the two."""
    x = torch.randn(sizes.side, sizes.side)
    row = Row("copy", calling(lambda _, target, source: target.copy_(source)), (x, x), 0)
    return float(2 * x.nbytes / min(measure(row, sides, sizes)))


def report(row: Row, ours: float, theirs: float, bandwidth: float) -> str:
    figure = row.traffic / ours / bandwidth if row.traffic else theirs / ours
    share, target = (
        (f"{figure:.0%}", f"{row.target:.0%}") if row.traffic else ("", f"{row.target}x")
    )
    cells = [row.name, f"{1e3 * ours:.3f}", f"{1e3 * theirs:.3f}", f"{theirs / ours:.2f}x", share]
    return f"| {' | '.join(cells)} | {target} {'met' if figure >= row.target else 'missed'} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "webgpu"], default="cuda")
    parser.add_argument("--tiny", action="store_true", help="sizes that a CPU gets through")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part named {min(unknown)}")
    sizes = TINY if arguments.tiny else Sizes()

    gpu = getattr(tn, arguments.device)
    peer = Side(torch, "cuda", torch.cuda.synchronize)
    if arguments.device != "cuda":
        peer = replace(peer, device="cpu", synchronize=lambda: None)
    sides = [Side(tn, arguments.device, gpu.synchronize), peer]
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("highest")

    bandwidth = copy_bandwidth(sides, sizes)
    print(f"Tenon on {gpu.get_device_name()}; PyTorch {torch.__version__} on {peer.device}.")
    print(f"A copy moves {bandwidth / 1e9:.1f} GB/s. Times are medians of {ROUNDS} rounds.\n")
    print("| work | Tenon, ms | PyTorch, ms | speed-up | share of the copy | target |")
    print("| --- | ---: | ---: | ---: | ---: | --- |")
    for part in arguments.parts or PARTS:
        for row in PARTS[part](sizes):
            ours, theirs = measure(row, sides, sizes)
            print(report(row, ours, theirs, bandwidth), flush=True)
            gpu.empty_cache()
            torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
