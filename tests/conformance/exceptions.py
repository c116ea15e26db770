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

    def covers(self, job, failure):
        parts = "form", "dtype", "case", "problem"
        return job == self.job and all(
            re.search(getattr(self, part), getattr(failure, part)) for part in parts
        )


EXCEPTIONS = [
    *(
        Excepted(
            job,
            "trigamma has poles at negative integers, where PyTorch gives rounding noise",
            case=r", 1[,)]",
            problem=r"is inf, expected .* inputs there \[-\d+(\.0)?[,\]]",
        )
        for job in (f"polygamma.polygamma_n_{n}" for n in range(5))
    ),
    Excepted("norm.nuc", "the nuclear norm needs singular values", problem="^Tenon raised"),
    *(
        Excepted(
            job,
            "for a vector input, PyTorch resizes a strided out, and writes between its elements",
            form="^out=$",
            case=r"^\(\w+\[\d+\]",
            problem=r"expected a view .* with strides \(1,\)",
        )
        for job in ("matmul", "nn.functional.linear")
    ),
]
