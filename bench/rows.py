"""The operator rows of the benchmark, with their targets."""

from dataclasses import dataclass, replace

from .case import Case

MILLION = 1 << 20
ARRAY = 4 * MILLION  # the bytes of a million floats

# The work of a row, as one of the limits that machine.c measures and an amount of it.
Work = tuple[str, float]


@dataclass(frozen=True)
class Row:
    name: str
    case: Case
    target: float | None = None  # speed over PyTorch's, with two threads
    numpy: str | None = None  # the same in NumPy, if it is one call there
    work: Work | None = None


def shared(name: str, expression: str, target: float | None, work: Work | None = None) -> Row:
    """A row that NumPy spells alike."""
    return Row(name, Case(expression), target, expression, work)


def trained(name: str, expression: str, target: float | None) -> Row:
    return Row(f"{name}, with backward", Case(expression, backward=True), target)


def narrow(name: str, expression: str, target: float | None = None) -> Row:
    return Row(f"{name}, bf16", Case(expression, tolerance=2**-7), target)


def copying(arrays: float) -> Work:
    return "cache copy", arrays * ARRAY


def formula_rows(inputs: str, formula: str, target: float) -> list[Row]:
    arguments = ", ".join(["Normal()"] * len(inputs))
    expression = f"Formula('{', '.join(inputs)}', '{formula}')({arguments})"
    name = f"`{formula}`, defined at run time"
    return [shared(name, expression, target), trained(name, expression, 2)]


def layer_rows(rows: int) -> list[Row]:
    work = ("cache read", 4 * 768 * 3072) if rows < 8 else ("flops", 2 * rows * 768 * 3072)
    x, weight = f"Normal({rows}, 768)", "Normal(3072, 768)"
    name = f"{rows} x 768 by 3072"
    return [
        shared(f"matmul, {name}", f"{x} @ Normal(768, 3072)", 2.5, work),
        Row(f"linear, {name}", Case(f"F.linear({x}, {weight})"), 2.5, f"{x} @ {weight}.T", work),
    ]


def packed_rows(format: str) -> list[Row]:
    """PyTorch has the same weights in float32. Those for one row are too many for any cache."""
    return [
        Row(
            f"linear, {rows} x 768 by {columns}, packed as {format}",
            Case(f"F.linear(Normal({rows}, 768), Packed('{format}', {columns}, 768))"),
        )
        for rows, columns in ((1, 131072), (128, 3072))
    ]


def int8_row(rows: int) -> Row:
    # Within 7 bits, where PyTorch's product cannot saturate.
    x, weight = f"Once((8 * Normal({rows}, 768)).char())", "Once((8 * Normal(3072, 768)).char().T)"
    expression = f"Named('int8_matmul', '_int_mm')({x}, {weight})"
    return Row(f"int8 matmul, {rows} x 768 by 3072", Case(expression))


def convolution_row(name: str, image: str, weight: str, options: str) -> Row:
    row = trained(name, f"conv2d(Normal({image}), Weight({weight}), {options})", 1.2)
    return replace(row, case=replace(row.case, tolerance=1e-3))


HALF = "Once(Normal().bfloat16())"
DOUBLE = "Once(Normal().double())"
LARGE = f"Normal({16 * MILLION})"
IMAGES = "Normal(16, 64, 56, 56)"
HEADS = "Normal(1, 12, 1024, 64)"
TRACKED = "Once(Normal(8).requires_grad_())"
PIECES = ", ".join(["Normal(1024, 256)"] * 4)

ROWS = [
    shared("add, 8 floats", "Normal(8) + Normal(8)", 3),
    Row("add, 8 floats, recording a gradient", Case(f"{TRACKED} + {TRACKED}"), 3),
    *(shared(name, f"{name}(Normal())", 3, copying(2)) for name in ("exp", "sin", "tanh")),
    shared("log", "log(Uniform())", 3, copying(2)),
    shared("exp, 4,099 floats", "exp(Normal(4099))", None),
    narrow("exp", f"exp({HALF})"),
    *(Row(name, Case(f"F.{name}(Normal())"), 1.2) for name in ("sigmoid", "silu", "gelu")),
    trained("gelu", "F.gelu(Normal())", None),
    narrow("gelu", f"F.gelu({HALF})"),
    shared("add", "Normal() + Normal()", 1.2, copying(3)),
    shared("add, broadcasting a row", "Normal() + Normal(1024)", 1.2, copying(2)),
    shared("mul, broadcasting a column", "Normal() * Normal(1024, 1)", 1.2, copying(2)),
    shared("add, 1001 x 333 and a row", "Normal(1001, 333) + Normal(333)", 1.2),
    shared("add, one operand transposed", "Normal() + Once(Normal().T)", None),
    narrow("add", f"{HALF} + {HALF}"),
    shared("add, 64 MB result", f"{LARGE} + {LARGE}", 4, ("memory copy", 48 * ARRAY)),
    shared("exp, 64 MB result", f"exp({LARGE})", 4, ("memory copy", 32 * ARRAY)),
    *formula_rows("x", "x*tanh(log1p(exp(x)))", 4),
    *formula_rows("abcde", "a*b+c*d-e", 2),
    shared("sum, outer axis", "Normal().sum(0)", 2, ("cache read", ARRAY)),
    shared("sum, inner axis", "Normal().sum(1)", 1.1, ("cache read", ARRAY)),
    shared("sum, 64 MB", f"Uniform({16 * MILLION}).sum()", None),
    trained("softmax", "softmax(Normal(), 1)", 1.5),
    trained("layer_norm", "F.layer_norm(Normal(), [1024], Normal(1024), Normal(1024))", 1.5),
    trained("rms_norm", "F.rms_norm(Normal(), [1024], Normal(1024))", 1.5),
    trained("cross_entropy", "F.cross_entropy(Normal(), Integers(1024, 1024))", 1.5),
    narrow("softmax", f"softmax({HALF}, 1)"),
    Row("transposed copy", Case("Normal().T.contiguous()"), 5, "Normal().T.copy()", copying(2)),
    Row("sort, rows", Case("sort(Normal(), stable=True)"), 5),
    Row("sort, one line", Case(f"sort(Normal({MILLION}), stable=True)"), 5),
    Row("topk, 16 of each row", Case("topk(Normal(), 16)"), 5),
    shared("cumsum, inner axis", "Normal().cumsum(1)", 5, copying(2)),
    shared("cumsum, outer axis", "Normal().cumsum(0)", 5, copying(2)),
    Row("randn", Case("randn(1024, 1024)", compare="shapes"), 5),
    shared("matmul, 1024³", "Normal() @ Normal()", 2, ("flops", 2 * 1024**3)),
    shared("matmul, 333³", "Normal(333, 333) @ Normal(333, 333)", None, ("flops", 2 * 333**3)),
    *(row for rows in (1, 16, 128) for row in layer_rows(rows)),
    Row(
        "matmul, 1024³, f64",
        Case(f"{DOUBLE} @ {DOUBLE}", tolerance=1e-12),
        1.6,
        "Once(Normal().astype('d')) @ Once(Normal().astype('d'))",
        ("flops", 4 * 1024**3),  # a vector holds half as many
    ),
    narrow("matmul, 256 x 1024 by 1024", f"{HALF}[:256] @ {HALF}", 1),
    *(row for format in ("float32", "bfloat16", "int8", "int4") for row in packed_rows(format)),
    *(int8_row(rows) for rows in (1, 128)),
    convolution_row("conv2d, 3 x 3, 64 channels", "16, 64, 56, 56", "64, 64, 3, 3", "padding=1"),
    convolution_row("conv2d, 1 x 1, 256 channels", "16, 256, 14, 14", "256, 256, 1, 1", "stride=1"),
    convolution_row("conv2d, 7 x 7 stem", "4, 3, 224, 224", "64, 3, 7, 7", "stride=2, padding=3"),
    trained("max_pool2d", f"F.max_pool2d({IMAGES}, 3, 2, 1)", 1.2),
    trained("avg_pool2d", f"F.avg_pool2d({IMAGES}, 2)", 1.2),
    trained(
        "attention, 1,024 tokens, causal",
        f"F.scaled_dot_product_attention({HEADS}, {HEADS}, {HEADS}, is_causal=True)",
        1.5,
    ),
    Row(
        "gather",
        Case("gather(Normal(), 1, Integers(1024))"),
        1.2,
        "take_along_axis(Normal(), Integers(1024), 1)",
    ),
    Row("scatter", Case("scatter(Normal(), 1, Permutation(), Normal())"), 1.2),
    Row(
        "embedding",
        Case("F.embedding(Integers(16384, 4096), Normal(16384, 256))"),
        1.2,
        "take(indices=Integers(16384, 4096), a=Normal(16384, 256), axis=0)",
        copying(2),
    ),
    shared("cat", f"concatenate([{PIECES}], 1)", 1.2, copying(2)),
    shared("FFT, 512 lines of 1,024", "fft.fft(Complex(512, 1024))", 0.7),
    shared("FFT, real, 1,000 lines of 1,000", "fft.rfft(Normal(1000, 1000))", 0.7),
]
