"""Prints failures as jobs end, and the totals."""

from collections import Counter, defaultdict

from torch.testing._internal.common_methods_invocations import op_db

from .crossing import DTYPES
from .exceptions import EXCEPTIONS
from .inference import summary
from .opinfo import job_name
from .required import NAMES
from .spellings import names_of
from .tally import Tally

FAILURES_SHOWN_PER_JOB = 6
INFOS = {job_name(info): info for info in op_db}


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
        self.whole_jobs = set()  # those of one OpInfo, which a pattern cannot cut short
        self.short_jobs = set()  # those in which a sample failed or was excepted
        self.inferred = defaultdict(Counter)  # by the name of an OpInfo

    def add(self, tally):
        if tally.name in INFOS:
            self.inferred[INFOS[tally.name].name] += tally.inferred
            self.whole_jobs.add(tally.name)
        if tally.failures or tally.excepted:
            self.short_jobs.add(tally.name)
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
            and not exception.by_chance
            and (self.selection.reference or not exception.reference)
            and (exception.job in self.whole_jobs or not self.selection.patterns)
        )

    def print_names(self):
        """How many names pass every sample of every OpInfo of theirs, with no exception."""
        short = {name for job in self.short_jobs & self.whole_jobs for name in names_of(INFOS[job])}
        names = {name for job in self.whole_jobs for name in names_of(INFOS[job])} & set(NAMES)
        others = " ".join(sorted(names & short))
        if names:
            print(
                f"{len(names - short)} of {len(names)} names with an OpInfo pass every check"
                + (f"; the others: {others}" if others else "")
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
        for line in summary(self.inferred):
            print(line)
        self.print_names()
        if self.failed:
            print("Failing:", " ".join(sorted(self.failed)))
        print(f"{self.total.passed} passed, {sum(self.failed.values())} failed")
        return 1 if self.failed or not self.total.passed else 0
