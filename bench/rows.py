"""The operator rows: each is one expression, which both libraries evaluate on the same inputs."""

from dataclasses import dataclass

MILLION = (1 << 20,)
SQUARE = (1024, 1024)


@dataclass(frozen=True)
class Row:
    """`expression` may use the inputs, `lib` for the library and `F` for its nn.functional. A
    fused one names the library's functions without `lib`, as the table language does."""

    name: str
    expression: str
    shapes: dict[str, tuple[int, ...]]  # of the inputs, which are standard normal
    dtype: str = "float32"
    flops: float = 0  # float32 operations, for the share of the machine's peak
    tolerance: float = 1e-5  # absolute, and relative too; long sums need more
    fused: bool = False  # Tenon runs it as an operator defined at run time, and PyTorch eagerly
    backward: bool = False  # also computes the gradient of every input, from a given one


def formula_rows(formula: str, inputs: str) -> list[Row]:
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(inputs, MILLION)
    name = f"`{formula}`, 1M floats, defined at run time"
    return [
        Row(name, formula, shapes, fused=True),
        Row(f"{name}, with its backward", formula, shapes, fused=True, backward=True),
    ]


ROWS = [
    Row("exp, 1M floats", "lib.exp(x)", {"x": MILLION}),
    Row("tanh, 1M floats", "lib.tanh(x)", {"x": MILLION}),
    Row("gelu, 1M floats", "F.gelu(x)", {"x": MILLION}),
    Row("add, 8 floats, from Python", "x + y", {"x": (8,), "y": (8,)}),
    Row("broadcast add, 1024² + 1024", "x + y", {"x": SQUARE, "y": (1024,)}),
    Row("sum, 1024², outer axis", "x.sum(0)", {"x": SQUARE}, tolerance=1e-4),
    Row("sum, 1024², inner axis", "x.sum(1)", {"x": SQUARE}, tolerance=1e-4),
    Row("softmax, 1024², inner axis", "F.softmax(x, dim=1)", {"x": SQUARE}, tolerance=1e-6),
    Row("transposed copy, 1024²", "x.t().contiguous()", {"x": SQUARE}, tolerance=0),
    Row("matmul, 1024³", "x @ y", {"x": SQUARE, "y": SQUARE}, flops=2 * 1024**3, tolerance=1e-3),
    Row("matmul, 1024³, float64", "x @ y", {"x": SQUARE, "y": SQUARE}, "float64", tolerance=1e-10),
    *formula_rows("x*tanh(log1p(exp(x)))", "x"),
    *formula_rows("a*b+c*d-e", "abcde"),
]
