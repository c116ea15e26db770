"""Chooses jobs by name and runs each in a process of its own, so that a crash costs one job."""

import faulthandler
import mmap
import multiprocessing
import multiprocessing.connection
import pkgutil
import random
import signal
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib import import_module

import numpy as np
import torch

import tenon as tn

from .tally import Tally

JOB_LIMIT_SECONDS = 900
TRAIL_BYTES = 1024


@dataclass
class Job:
    name: str
    run: Callable[[Tally], None]


class Selection:
    """What the command line asked for."""

    def __init__(self, patterns, dtypes, reference):
        self.patterns = patterns
        self.dtypes = dtypes
        self.reference = reference
        self.matched = set()

    def wants(self, *names):
        """Whether a pattern matches one of `names`, with or without "nn.functional."."""
        spellings = {*names, *(name.removeprefix("nn.functional.") for name in names)}
        hits = {p for p in self.patterns if any(fnmatchcase(name, p) for name in spellings)}
        self.matched |= hits
        return bool(hits) or not self.patterns

    def unmatched(self):
        return [pattern for pattern in self.patterns if pattern not in self.matched]


def suites():
    """Every module of this package that has jobs."""
    names = [module.name for module in pkgutil.iter_modules(sys.modules[__package__].__path__)]
    modules = [import_module(f".{name}", __package__) for name in names if name != "__main__"]
    return [module for module in modules if hasattr(module, "jobs")]


def seed_all(text):
    """Seeds every generator, so that a case is the same whatever else is selected."""
    seed = zlib.crc32(text.encode())
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)
    tn.manual_seed(seed)


def run_job(job, trail):
    tally = Tally(job.name, trail)
    seed_all(job.name)
    try:
        job.run(tally)
    except Exception as error:
        tally.fail_outside_check(f"stopped by {type(error).__name__}: {error}")
    tally.trail = None
    return tally


def work(job, trail, pipe):
    faulthandler.disable()
    signal.alarm(JOB_LIMIT_SECONDS)
    pipe.send(run_job(job, trail))


def tally_of_crash(job, trail, exit_code):
    if exit_code == -signal.SIGALRM:
        cause = f"still running after {JOB_LIMIT_SECONDS} s"
    elif exit_code < 0:
        cause = f"killed by {signal.Signals(-exit_code).name}"
    else:
        cause = f"exited with status {exit_code}"
    tally = Tally(job.name, None)
    last_check = trail[:].partition(b"\0")[0].decode(errors="replace")
    tally.fail_outside_check(f"{cause} in: {last_check}")
    return tally


def run_jobs(jobs, processes):
    """Yields the tally of each job as it ends."""
    if processes < 1:
        yield from (run_job(job, None) for job in jobs)
        return
    context = multiprocessing.get_context("fork")
    waiting = jobs[::-1]
    running = {}
    while waiting or running:
        while waiting and len(running) < processes:
            job, trail = waiting.pop(), mmap.mmap(-1, TRAIL_BYTES)
            reader, writer = context.Pipe(duplex=False)
            process = context.Process(target=work, args=(job, trail, writer), daemon=True)
            process.start()
            writer.close()
            running[reader] = job, trail, process
        for reader in multiprocessing.connection.wait(list(running)):
            job, trail, process = running.pop(reader)
            try:
                tally = reader.recv()
            except EOFError:
                tally = None
            process.join()
            reader.close()
            yield tally or tally_of_crash(job, trail, process.exitcode)
