"""Every case that is allowed to differ from PyTorch, with its reason. One that no longer matches a
failure fails the run."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Excepted:
    """`job` is the name that starts a failure line. The others are regular expressions, sought in
    those parts of the line."""

    job: str
    reason: str
    form: str = ""
    dtype: str = ""
    case: str = ""
    problem: str = ""
    reference: bool = False  # arises only with --reference
    by_chance: bool = False  # comes from rounding or stale memory, so it may not arise at all

    def covers(self, job, failure):
        parts = "form", "dtype", "case", "problem"
        return job == self.job and all(
            re.search(getattr(self, part), getattr(failure, part)) for part in parts
        )


def nan_in_pytorch(reason, inputs, *jobs):
    """Reference inputs that have an answer, for which PyTorch gives NaN."""
    problem = rf"expected \(?nan.* inputs there \[{inputs}"
    return [Excepted(job, reason, "^reference$", problem=problem, reference=True) for job in jobs]


def at_edges(reason, form, problem, *names, **options):
    return [
        Excepted(f"edges.{name}", reason, f"^({form})$", problem=problem, **options)
        for name in names
    ]


def functional(*names):
    return [f"nn.functional.{name}" for name in names]


AT_EDGES = [
    *at_edges(
        "PyTorch drops a NaN",
        "nan",
        "is nan, expected [-0-9]",
        "cdist",
        *functional("multi_margin_loss", "multilabel_margin_loss"),
    ),
    *at_edges(
        "a NaN whose weight is zero is left out",
        "nan",
        "expected nan",
        *functional(
            "upsample_bilinear",
            *(f"interpolate.{mode}" for mode in ("linear", "bilinear", "bicubic", "trilinear")),
        ),
    ),
    *at_edges(
        "PyTorch's order with a NaN depends on where it is",
        "nan",
        "expected nan|^result 0 is f32",
        "mode",
        "unique",
    ),
    *at_edges(
        "PyTorch puts a NaN coordinate elsewhere in three axes than in two",
        "nan",
        "^result",
        "nn.functional.grid_sample",
        case=r"^\(f32\[(\d+,){4}",
    ),
    *at_edges(
        "PyTorch's mean of no losses is stale memory",
        "empty",
        "is nan",
        *functional("multi_margin_loss", "multilabel_margin_loss"),
        by_chance=True,
    ),
    *at_edges(
        "PyTorch overwrites a single observation", "length", "^memory of tensor argument 0", "cov"
    ),
    *at_edges(
        "PyTorch does not check this index, size or amount",
        "length|empty|extremes",
        "^Tenon raised (Indexing|Shape)Error",
        "take_along_dim",
        "unravel_index",
        *functional("ctc_loss", "pad.circular", "adaptive_avg_pool1d", "adaptive_avg_pool3d"),
    ),
    *at_edges(
        "PyTorch leaves the sizes of empty images as they were",
        "empty",
        "^result is f64",
        "nn.functional.pixel_unshuffle",
    ),
    *at_edges(
        "PyTorch wraps round in the middle of the computation",
        "extremes",
        "^result",
        "gradient",
        "index_reduce.mean",
    ),
    *at_edges(
        "both round steps of 2^57 in floating point",
        "extremes",
        "^result",
        "linspace.tensor_overload",
        "logspace.tensor_overload",
    ),
    *at_edges(
        "trigamma has poles at negative integers",
        "extremes",
        "is inf",
        *(f"polygamma.polygamma_n_{n}" for n in (0, 2, 3, 4)),
    ),
    *at_edges(
        "the terms vanish, and PyTorch divides them",
        "inf|extremes",
        "is 0.0, expected nan",
        "special.zeta",
    ),
    *at_edges(
        "PyTorch is off, as mpmath shows",
        "length|extremes",
        r"inputs there \[-?([56]\.|2147483647)",
        "special.bessel_j1",
    ),
    *at_edges(
        "single precision, as for its OpInfo",
        "zeros|subnormals",
        r"; [1-3] of \d{3,} differ",
        "fft.hfft2",
        by_chance=True,
    ),
]

EXCEPTIONS = [
    *AT_EDGES,
    Excepted(
        "scatters",
        "PyTorch's product of bfloat16 slices of one element fails an internal assertion",
        form="^index_reduce$",
        dtype="^bfloat16$",
        problem="^Tenon accepted .* INTERNAL ASSERT FAILED",
    ),
    *nan_in_pytorch(
        "the function has a limit at infinity",
        r"\(?-?inf",
        *("i0", "special.i1", "special.zeta", "sinc", "expm1"),
        *(f"special.bessel_{name}" for name in ("j0", "j1", "y0", "y1")),
        *(f"special.modified_bessel_{name}" for name in ("i0", "i1")),
        *(f"nn.functional.{name}" for name in ("silu", "mish", "softsign")),
        *(f"polygamma.polygamma_n_{n}" for n in range(1, 5)),
    ),
    *nan_in_pytorch(
        "PyTorch multiplies a complex infinity by an alpha of 1", r"\(-?inf", "add", "sub", "rsub"
    ),
    *(
        Excepted(
            job,
            "PyTorch wraps round in the middle of the computation",
            form="^reference$",
            dtype="^int8$",
            problem=r"inputs there \[-12[78]",
            reference=True,
        )
        for job in ("gcd", "nn.functional.softsign")
    ),
    Excepted(
        "nn.functional.ctc_loss",
        "PyTorch adds exp(log_probs) to the gradient, and so fails its own finite differences",
        form="^gradient$",
        problem=r"^result 0\[",
    ),
    Excepted(
        "nn.functional.binary_cross_entropy",
        "PyTorch's second derivative adds 1e-12 to its denominators, which shows near 0 and 1",
        form="^second gradient$",
        problem=r"^result 0\[.* is -?\d{9,}",
    ),
    Excepted(
        "fft.hfft2",
        "single precision: a small element among ones near 100 is off by a rounding of theirs",
        dtype="^(int(8|16|32)|complex64)$",
        problem=r"in double\).*; [1-3] of \d{3,} differ",
        by_chance=True,
    ),
    *(
        Excepted(
            f"special.bessel_{name}",
            "from 5 to about 6, PyTorch's double result is off by up to 1e-6, as mpmath shows",
            dtype="^float64$",
            problem=r"is -?0\.\d+, expected -?0\.\d+, inputs there \[-?[56]\.",
            reference=name != "j1",
        )
        for name in ("j0", "j1", "y0", "y1")
    ),
    *(
        Excepted(
            job,
            "beside an infinity, PyTorch gives a NaN argument a result",
            form="^reference$",
            problem=r"is nan, expected .* inputs there \[inf, nan",
            reference=True,
        )
        for job in ("igamma", "igammac")
    ),
    *nan_in_pytorch("zero to the power zero is one", r"0j, 0j\]", "pow", "float_power"),
    *nan_in_pytorch("the terms overflow or vanish", r"(4988429\.0|1e\+20), ", "special.zeta"),
    *(
        Excepted(
            job,
            "trigamma has poles at negative integers, where PyTorch gives rounding noise",
            case=r", 1[,)]",
            problem=r"is inf, expected .* inputs there \[-\d+(\.0)?[,\]]",
        )
        for job in (
            "special.polygamma.special_polygamma_n_0",
            *(f"polygamma.polygamma_n_{n}" for n in range(5)),
        )
    ),
    Excepted(
        "addbmm",
        "alone among in-place operators, it resizes a tensor that broadcasts to the result",
        form="^Tensor.addbmm_$",
        problem="cannot store a result",
    ),
    *(
        Excepted(
            job,
            "the order of a float32 sum is not defined, and a few of these cancel from hundreds to "
            "units, where one rounding exceeds the tolerance; the geometries check exact sums",
            dtype="^float32$",
            problem=r"is (-?\d+\.\d{2})\d*, expected \1\d* .* in double.*; \d of \d+ differ",
            by_chance=True,
        )
        for job in (*functional("conv3d", "conv_transpose3d"), "edges.nn.functional.conv3d")
    ),
    Excepted(
        "cov",
        "with no degrees of freedom left, rounding decides whether a quotient is infinite or NaN",
        case=r"correction=2, .*aweights=f",
        problem=r"is \S*nan\S*, expected \(?-?inf",
        by_chance=True,
    ),
    Excepted(
        "modules",
        "PyTorch's sample has _random_samples for two images, and one image; it ignores the rest",
        form="^FractionalMaxPool3d",
        problem=r"_random_samples must be float64 of sizes \[1, ",
    ),
    Excepted(
        "nn.functional.multi_head_attention_forward",
        "the samples' scores are in the hundreds, so it matters where 16 bits are rounded; "
        "test_modules.py bounds the error at the usual scale",
        dtype="^b?float16$",
        problem=r"\] is -?[\d.e+-]+, .*in double\).* differ$",
    ),
    Excepted(
        "nn.functional.multi_head_attention_forward",
        "in float32 too, an output that cancels terms in the hundreds may miss the tolerance",
        dtype="^float32$",
        problem=r"^result 0.* in double\).*; [12] of \d+ differ$",
        by_chance=True,
    ),
    Excepted(
        "nn.functional.scaled_dot_product_attention",
        "scores near 100 are rounded by 4e-6, so a few gradients miss the tolerance in PyTorch too",
        form="^gradient$",
        dtype="^float32$",
        problem=r"in double\).*; \d of \d+ differ$",
        by_chance=True,
    ),
    *(
        Excepted(
            f"nn.functional.fractional_max_pool{rank}d",
            "windows a whole number apart have one place, but PyTorch rounds it to 16 bits",
            dtype="^b?float16$",
            problem="^every call gives the same random result",
        )
        for rank in (2, 3)
    ),
    Excepted(
        "examples",
        "PyTorch takes a quantized tensor in place of integers, a scale and a zero point",
        form="^quantized_(batch_norm|max_pool[12]d)$",
        problem="^PyTorch raised TypeError",
    ),
    *(
        Excepted(
            job,
            "a norm has no second derivative at zero, where PyTorch gives NaN and Tenon zero",
            form="^second gradient$",
            case=case,
            problem=r"is (0\.0|0j), expected \(?nan",
        )
        for job, case in (("linalg.norm", r"^\(\w+\[0\]"), ("linalg.norm.subgradients_at_zero", ""))
    ),
    Excepted(
        "lu",
        "PyTorch documents a plain tuple, but with get_infos passes on an internal's named one",
        form="^lu$",
        problem="^the result has no field LU$",
    ),
]
