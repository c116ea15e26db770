"""Starts the programs that are timed, each with the same threads and instruction set."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .case import BenchmarkError

AVX2_ONLY = {
    "TENON_ISA": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}


@dataclass(frozen=True)
class Setting:
    threads: int = 2
    avx2_only: bool = False  # for a processor that has AVX-512

    def environment(self) -> dict[str, str]:
        # These override the libraries' own choices.
        unwanted = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OMP_WAIT_POLICY"}
        unwanted.add("PYTHONDONTWRITEBYTECODE")  # an installed package has its bytecode
        kept = {name: value for name, value in os.environ.items() if name not in unwanted}
        threads = {f"{name}_NUM_THREADS": str(self.threads) for name in ("OMP", "MKL", "OPENBLAS")}
        return kept | threads | (AVX2_ONLY if self.avx2_only else {})

    def output_of(self, *command: str | int | Path) -> str:
        """Both standard streams."""
        words = [str(word) for word in command]
        done = subprocess.run(words, env=self.environment(), capture_output=True, text=True)
        if done.returncode:
            raise BenchmarkError(f"{words[0]} ended with status {done.returncode}\n{done.stderr}")
        return done.stdout + done.stderr


class Worker:
    """A process of worker.py. Between requests it is stopped, since idle OpenMP threads spin."""

    def __init__(self, library: str, setting: Setting) -> None:
        self.library = library
        self.process = subprocess.Popen(
            [sys.executable, "-m", "bench.worker", library],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=setting.environment(),
            text=True,
        )
        self.description: str = self.ask("describe")

    def ask(self, *request: object) -> Any:
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        print(json.dumps(request), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            raise ChildProcessError(f"{self.library} ended with status {self.process.wait()}")
        self.process.send_signal(signal.SIGSTOP)
        answer = json.loads(line)
        if "error" in answer:
            raise BenchmarkError(f"{self.library}: {answer['error']}")
        return answer["value"]

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
