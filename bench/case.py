"""What is timed: one expression, which each library evaluates on the same inputs."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Case:
    """The names in `expression` are the library's own, with `F` for its nn.functional. A call of a
    capitalised name makes an input, and is not timed: see inputs.py."""

    expression: str
    backward: bool = False  # also computes the gradient of every floating input, from given ones
    # An error is measured against its element's magnitude plus the mean one.
    tolerance: float = 1e-4
    # Random and uninitialised results go by shape, and those with a choice of signs by magnitude.
    compare: Literal["values", "magnitudes", "shapes"] = "values"


class BenchmarkError(Exception):
    """A program failed, or gave a wrong result."""
