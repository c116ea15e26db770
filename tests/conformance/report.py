"""Prints failures as jobs end, and the totals."""

from collections import Counter, defaultdict

from .crossing import DTYPES
from .exceptions import EXCEPTIONS
from .tally import Tally

FAILURES_SHOWN_PER_JOB = 6


def line_of(job, failure):
    parts = job, f"[{failure.form}]", failure.dtype, failure.case
    return f"FAIL {' '.join(part for part in parts if part)}: {failure.problem}"


def most_telling(failures):
    """A few failures, as unlike each other as their messages suggest."""
    kinds = {}
    for failure in failures:
        wording = "".join(c for c in failure.problem[:40] if c.isalpha())
        kinds.setdefault((failure.form, wording), failure)
    return list(kinds.values())[:FAILURES_SHOWN_PER_JOB]


def counts_of(counter):
    return ", ".join(f"{key} {count}" for key, count in counter.most_common())


class Report:
    def __init__(self, selection, verbose):
        self.selection = selection
        self.verbose = verbose
        self.total = Tally("total", None)
        self.failed = defaultdict(int)  # by job
        self.jobs = set()

    def add(self, tally):
        self.jobs.add(tally.name)
        self.total.passed += tally.passed
        self.total.passed_against_double += tally.passed_against_double
        self.total.not_comparable += tally.not_comparable
        self.total.excepted += tally.excepted
        if tally.failures:
            self.failed[tally.name] += len(tally.failures)
        shown = tally.failures if self.verbose else most_telling(tally.failures)
        for failure in shown:
            print(line_of(tally.name, failure), flush=True)
        if len(shown) < len(tally.failures):
            dtypes = Counter(failure.dtype for failure in tally.failures if failure.dtype)
            forms = Counter(failure.form for failure in tally.failures)
            where = "; ".join(counts_of(c) for c in (forms, dtypes) if 0 < len(c) <= len(DTYPES))
            print(f"     {tally.name}: {len(tally.failures)} in all (-v lists them) {where}")
        if self.verbose:
            print(f"{tally.name}: {tally.passed} passed, {len(tally.failures)} failed", flush=True)

    def should_have_applied(self, exception):
        return (
            len(self.selection.dtypes) == len(DTYPES)
            and (self.selection.reference or not exception.reference)
            and (exception.job in self.jobs or not self.selection.patterns)
        )

    def finish(self):
        """Prints the totals and returns the exit status."""
        for index, exception in enumerate(EXCEPTIONS):
            if count := self.total.excepted[index]:
                print(f"{count} excepted in {exception.job}: {exception.reason}")
            elif self.should_have_applied(exception):
                print(f"FAIL {exception.job}: an exception no longer applies: {exception.reason}")
                self.failed[exception.job] += 1
        for reason, count in self.total.not_comparable.most_common():
            print(f"{count} not comparable: {reason}")
        narrow = self.total.passed_against_double
        print(
            f"{narrow.total()} passed only against PyTorch's double-precision result"
            + (f" ({counts_of(narrow)})" if narrow else "")
        )
        if self.failed:
            print("Failing:", " ".join(sorted(self.failed)))
        print(f"{self.total.passed} passed, {sum(self.failed.values())} failed")
        return 1 if self.failed or not self.total.passed else 0
