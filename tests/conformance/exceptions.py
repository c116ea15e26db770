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
    Excepted("norm.nuc", "the nuclear norm needs singular values", problem="^Tenon raised"),
]
