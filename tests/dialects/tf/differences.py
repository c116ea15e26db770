"""Where Tenon differs from TensorFlow on purpose. docs/tf-math.md lists the same."""

from ..verdicts import Difference

DIFFERENCES = [
    Difference(
        """cumprod multiply_no_nan reduce_euclidean_norm segment_prod squared_difference
        unsorted_segment_prod xdivy xlog1py xlogy""",
        r"^complex.*: gradient \d has",
        "TensorFlow's complex gradient disagrees with finite differences",
    ),
    Difference(
        "bessel_i0 bessel_i1 erf softsign",
        r"\[2\]\): result 0 has .* for \[nan nan\]",
        "TensorFlow gives NaN at infinity, and not the limit",
    ),
    Difference(
        "reduce_std",
        r"gradient 0 has \[(0\.(\+0\.j)? ?)+\] for \[nan",
        "TensorFlow's gradient is NaN where nothing deviates",
    ),
    Difference(
        "reduce_mean",
        r"^complex\d+ \(complex\d+\[0, 3\].* has \[nan",
        "TensorFlow's mean of no complex numbers is 0, though that of no real ones is NaN",
    ),
    Difference(
        "softmax",
        r"\[2\]\): result 0 has \[nan\] for \[0",
        "TensorFlow gives 0 beside a NaN",
        by_processor=True,
    ),
    Difference(
        "betainc",
        r"\[2\]\): result 0 has \[nan",
        "TensorFlow gives 0 or 1 for some shapes that are zero or NaN",
    ),
    Difference(
        "xdivy",
        r"^complex.*result 0 has \[inf\+nanj\]",
        "TensorFlow gives a complex quotient by zero an infinite imaginary part",
    ),
    Difference(
        "sobol_sample",
        r"1073741824.* for \[-",
        "TensorFlow's points turn negative from number 2^30 on",
    ),
    Difference(
        "add multiply_no_nan polyval truediv",
        r"\((1\.5|\[2, 1, 3\]), .*the refusal is ''",
        "TensorFlow gives a leading number its partner's dtype only in the other functions",
    ),
]
