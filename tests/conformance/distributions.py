"""Tests the laws of laws.py against SciPy, and that every random operator of the table has one."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

import tenon as tn

from .judging import FALSE_ALARM
from .laws import LAWS, seeded_values
from .runner import Job
from .tally import require

# Cells of the chi-squared test end at these quantiles, which reach into both tails.
QUANTILES = np.array([3e-4, 1e-3, 3e-3, 1e-2, *np.arange(1, 40) / 40, 0.99, 0.997, 0.999, 0.9997])
LEAST_EXPECTED = 20


def jobs(selection):
    names = [name for name in LAWS if selection.wants("distributions", name, name.rstrip("_"))]
    for name in names:
        yield Job(f"{name}.law", partial(check_laws, name))
    if names:
        yield Job("distributions", partial(check_table, names))


def cells_of(distribution, count):
    """Upper ends, without the last one, such that no cell is nearly empty."""
    ends, reached = [], 0
    for end in np.unique(distribution.ppf(QUANTILES)):
        below = distribution.cdf(end)
        if min(below - reached, 1 - below) * count >= LEAST_EXPECTED:
            ends.append(end)
            reached = below
    return np.array(ends)


def require_fit(law):
    values, distribution = seeded_values(law, 1), law.distribution
    low, high = distribution.support()
    require(low <= values.min() <= values.max() <= high, f"from {values.min()} to {values.max()}")
    if hasattr(distribution, "pmf"):
        require(distribution.pmf(np.unique(values)).min() > 0, "a value has no chance")
    else:
        fit = stats.kstest(values, distribution.cdf)
        require(fit.pvalue > FALSE_ALARM, f"Kolmogorov's distance is {fit.statistic:.3g}")
    ends = cells_of(distribution, len(values))
    require(len(ends) > 0, "the distribution has only one cell")
    seen = np.bincount(np.searchsorted(ends, values), minlength=len(ends) + 1)
    fit = stats.chisquare(seen, np.diff([0, *distribution.cdf(ends), 1]) * len(values))
    require(fit.pvalue > FALSE_ALARM, f"chi-squared is {fit.statistic:.0f} in {len(seen)} cells")


def require_independent(law):
    """Of their neighbours, and of the values that the next call gives."""
    first = seeded_values(law, 2)
    second = law.draw().double().numpy().flatten()
    first, second = (stats.zscore(stats.rankdata(values)) for values in (first, second))
    # Rare events make a correlation far from normal, so their limit has room for a few more pairs.
    limit = stats.norm.isf(FALSE_ALARM / 2) / len(first) ** 0.5 + 5 * (first**2).max() / len(first)
    for lag in 1, 2, 4, 16, 1024:
        for other, where in (first, "the same call"), (second, "the next call"):
            shift = lag - (other is second)
            correlation = np.mean(first * np.roll(other, shift))
            require(
                abs(correlation) < limit, f"correlation {correlation:.3f} at {shift} in {where}"
            )


def require_seeded(law):
    first, again, other = (seeded_values(law, seed) for seed in (5, 5, 6))
    require(np.array_equal(first, again), "one seed gives two results")
    require(not np.array_equal(first, other), "two seeds give one result")


def check_laws(name, tally):
    for law in LAWS[name]:
        tally.check("fit", None, law.case, require_fit, law)
        tally.check("independent", None, law.case, require_independent, law)
        tally.check("seeded", None, law.case, require_seeded, law)


def random_entries():
    """Those of the core. A dialect's laws are in its own comparison."""
    names = {*tn._core.table_functions(), *tn._core.table_methods()}
    overloads = (overload for name in names for overload in tn.schema(name)["overloads"])
    return sorted(
        {each["name"] for each in overloads if each["random"] and "::" not in each["name"]}
    )


def require_same_for_any_threads(names):
    """In a new process, because a forked one has only one thread."""
    command = [sys.executable, "-m", "tests.conformance.laws", *names]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    require(done.returncode == 0, f"the process failed: {done.stderr[-300:]}")
    require(not done.stdout, f"these depend on the threads: {done.stdout.splitlines()}")


def check_table(names, tally):
    entries = random_entries()
    tally.check(
        "listed", None, "", require, "rand" in entries, "the schema marks nothing as random"
    )
    for name in entries:
        tally.check("listed", None, name, require, LAWS.get(name), "laws.py has no law for it")
    tally.check("threads", None, "", require_same_for_any_threads, names)
