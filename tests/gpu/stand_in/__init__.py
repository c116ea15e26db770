"""Running Tenon on the stand-in for NVIDIA's libraries, whatever the other tests run on."""

import os
import subprocess
import sys
from pathlib import Path

import tenon as tn

from ..toolkit import ROOT

STAND_IN = Path(tn.__file__).parents[2] / "tests/gpu/stand_in/libcuda_stand_in.so"
LIBRARIES = [f"TENON_{name}_LIBRARY" for name in ("CUDA", "NVRTC", "CUBLASLT", "CUDNN")]


def outcome(code, **variables):
    """What `code` prints in a process of its own, or the error that it ends with."""
    package = {"PYTHONPATH": Path(tn.__file__).parents[1], "TENON_TEST_DEVICE": "cuda"}
    environment = os.environ | package | dict.fromkeys(LIBRARIES, STAND_IN) | variables
    done = subprocess.run(
        [sys.executable, "-c", f"import tenon as tn\n{code}"],
        env={name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
        cwd=ROOT,
    )
    assert done.returncode in (0, 1), done.stderr
    return done.stderr.splitlines()[-1] if done.returncode else done.stderr + done.stdout.strip()
