"""Checks that Tenon offers every name in required.txt, and that something compares each."""

from functools import partial
from pathlib import Path

from torch.testing._internal.common_methods_invocations import op_db

import tenon as tn

from . import quantization, randomness
from .crossing import lookup
from .laws import LAWS
from .runner import Job
from .spellings import names_of
from .tally import require

NAMES = Path(__file__).with_name("required.txt").read_text().split()


def jobs(selection):
    names = [n for n in NAMES if selection.wants("required", n.removeprefix("Tensor."))]
    if names:
        yield Job("required", partial(check_names, names))


def check_names(names, tally):
    compared = {name for info in op_db for name in names_of(info)} | set(randomness.CHECKS)
    compared |= set(quantization.CHECKS) | set(LAWS)

    def check(name):
        require(callable(lookup(tn, name)), "Tenon does not offer it")
        require(name.removeprefix("Tensor.") in compared, "no OpInfo or other check covers it")

    for name in names:
        tally.check(name, None, "", check, name)
