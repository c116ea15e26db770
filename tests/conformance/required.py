"""Checks that Tenon offers every name in required.txt, and that something compares each."""

from functools import partial
from pathlib import Path

from torch.testing._internal.common_methods_invocations import op_db

import tenon as tn

from .crossing import lookup
from .runner import Job, Selection, suites
from .spellings import names_of
from .tally import require

NAMES = Path(__file__).with_name("required.txt").read_text().split()


def jobs(selection):
    names = [name for name in NAMES if selection.wants("required", name)]
    if names:
        yield Job("required", partial(check_names, names, selection.dtypes))


def check_name(name, dtypes, with_opinfo):
    require(lookup(tn, name) or hasattr(tn.Tensor, name), "Tenon does not offer it")
    if name in with_opinfo:
        return
    # These two take any name.
    others = [s for s in suites() if not s.__name__.endswith(("required", "examples"))]
    covering = [job for suite in others for job in suite.jobs(Selection([name], dtypes, False))]
    require(covering, "no OpInfo or other check covers it")


def check_names(names, dtypes, tally):
    with_opinfo = {name for info in op_db for name in names_of(info)}
    for name in names:
        tally.check(name, None, "", check_name, name, dtypes, with_opinfo)
