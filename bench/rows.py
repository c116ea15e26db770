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
    # Statements that run first, untimed, in Tenon and in PyTorch.
    setup: str = ""
    torch_setup: str = ""


def formula_rows(formula: str, inputs: str) -> list[Row]:
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(inputs, MILLION)
    name = f"`{formula}`, 1M floats, defined at run time"
    return [
        Row(name, formula, shapes, fused=True),
        Row(f"{name}, with its backward", formula, shapes, fused=True, backward=True),
    ]


def packed_rows(format: str) -> list[Row]:
    """PyTorch has the same weights in float32. Those for one row are too many for any cache."""
    # Whole numbers from -7 to 7, and a scale that every format holds exactly.
    levels = "w = (3 * w).round().clamp(-7, 7).repeat({}, 1)"
    packing = f"w = lib.pack_weight(w / 64, '{format}')"
    if format.startswith("int"):
        group = 128 if format == "int8" else 32  # as in pack_weight
        scales = f"lib.full((len(w), 768 // {group}), 1 / 64)"
        zero_points = f"0 * {scales}" if format == "int4" else "None"
        packing = (
            f"w = lib.pack_quantized_weight(w.char(), {scales}, '{format}', {group}, {zero_points})"
        )
    return [
        Row(
            f"linear, {rows} x 768 by {columns}, packed as {format}",
            "F.linear(x, w)",
            {"x": (rows, 768), "w": (1024, 768)},
            flops=2 * rows * 768 * columns if rows > 1 else 0,
            tolerance=1e-4,
            setup=f"{levels.format(columns // 1024)}; {packing}",
            torch_setup=f"{levels.format(columns // 1024)} / 64",
        )
        for rows, columns in ((1, 131072), (128, 3072))
    ]


def int8_row(rows: int) -> Row:
    # Within 7 bits, where PyTorch's product cannot saturate.
    operands = "x = (8 * x).char(); w = (8 * w).char().t()"
    return Row(
        f"int8 matmul, {rows} x 768 by 3072",
        "product(x, w)",
        {"x": (rows, 768), "w": (3072, 768)},
        tolerance=0,
        setup=f"{operands}; product = lib.int8_matmul",
        torch_setup=f"{operands}; product = lib._int_mm",
    )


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
    *(row for format in ("float32", "bfloat16", "int8", "int4") for row in packed_rows(format)),
    int8_row(1),
    int8_row(128),
    *formula_rows("x*tanh(log1p(exp(x)))", "x"),
    *formula_rows("a*b+c*d-e", "abcde"),
]
