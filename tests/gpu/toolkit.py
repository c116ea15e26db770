"""The real headers and libraries of the GPUs, which the project's scripts find or install."""

import functools
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


@functools.cache
def _paths_from(script):
    printed = subprocess.check_output([ROOT / "scripts" / script], text=True)
    return [Path(line) for line in printed.splitlines()]


def wgpu_headers():
    return [_paths_from("wgpu-library.sh")[0].parent]


def cuda_headers():
    return [folder / "include" for folder in _paths_from("cuda-toolkit.sh")]


def cuda_library(stem):
    """The file of a library, such as "nvrtc"."""
    folders = _paths_from("cuda-toolkit.sh")
    found = [path for folder in folders for path in folder.glob(f"lib*/lib{stem}.so.*")]
    assert found, f"there is no lib{stem}.so in {folders}"
    return min(found)
