"""The verdicts of one job."""

from collections import Counter
from dataclasses import dataclass

from .exceptions import EXCEPTIONS


class MismatchError(Exception):
    """Tenon did not do what PyTorch does."""


class NotComparableError(Exception):
    """The case has no meaning in one of the libraries. The message is the reason."""


def require(condition, problem):
    if not condition:
        raise MismatchError(problem)


def first_line(error):
    text = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {text[:200]}"


@dataclass
class Failure:
    form: str  # what was called or compared: "add_", "gradient"
    dtype: str
    case: str
    problem: str


class Tally:
    def __init__(self, name, trail):
        self.name = name
        self.trail = trail  # shared memory that names the current check, in case it crashes
        self.passed = 0
        self.passed_against_double = Counter()  # by dtype; also counted in `passed`
        self.not_comparable = Counter()  # by reason
        self.excepted = Counter()  # by index in EXCEPTIONS
        self.inferred = Counter()  # by what the sizes were, and how inference agreed
        self.failures = []

    def check(self, form, dtype, case, function, *args):
        """Records one verdict. `function(*args)` raises if it fails, and may return the dtype of
        a result that agreed only with PyTorch's double-precision one."""
        dtype = str(dtype or "").removeprefix("torch.")
        if self.trail is not None:
            text = f"{form} {dtype} {case}".encode()[: len(self.trail) - 1] + b"\0"
            self.trail[: len(text)] = text
        try:
            narrow_dtype = function(*args)
        except NotComparableError as reason:
            self.not_comparable[str(reason)] += 1
        except MismatchError as problem:
            self.fail(Failure(form, dtype, case, str(problem)))
        except Exception as error:
            self.fail(Failure(form, dtype, case, first_line(error)))
        else:
            self.passed += 1
            if narrow_dtype:
                self.passed_against_double[str(narrow_dtype).removeprefix("torch.")] += 1

    def fail(self, failure):
        for index, exception in enumerate(EXCEPTIONS):
            if exception.covers(self.name, failure):
                self.excepted[index] += 1
                return
        self.failures.append(failure)

    def fail_outside_check(self, problem):
        self.failures.append(Failure("job", "", "", problem))
