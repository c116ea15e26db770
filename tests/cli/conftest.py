import json
import os
import subprocess
from pathlib import Path

import pytest

PROGRAM = Path(os.environ.get("TENON_PROGRAM", Path(__file__).parents[2] / "build/tenon")).resolve()


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


class Program:
    """The tenon program, run in the test's own folder."""

    def run(self, *words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120, **options}
        return subprocess.run([PROGRAM, *words], **options)

    def __call__(self, *words, **options):
        """What a run that must succeed prints."""
        done = self.run(*words, **options)
        assert (done.returncode, done.stderr.decode()) == (0, "")
        return done.stdout.decode().removesuffix("\n")

    def json(self, *words, status=0):
        done = self.run(*words, "--json")
        assert done.returncode == status, done.stdout.decode() + done.stderr.decode()
        return json.loads(done.stdout, parse_constant=refuse_constant)

    def refusal(self, status, *words, **options):
        """The message of a run that must end with `status`, and print nothing else."""
        done = self.run(*words, **options)
        assert (done.returncode, done.stdout or b"") == (status, b"")
        return done.stderr.decode(errors="replace")


@pytest.fixture
def tenon(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Program()
