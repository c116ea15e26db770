"""Times cases in one library: `python -m bench.worker LIBRARY`.

Each line of input is a JSON list of a method's name and its arguments, and is answered by one.
"""

import ctypes
import importlib
import json
import os
import re
import sys
import timeit
import warnings
from pathlib import Path
from typing import Any

BATCH_SECONDS = 0.002
WARM_UP_SECONDS = 0.008


def describe(library: Any) -> str:
    """With the BLAS, oneDNN and OpenMP that it stands on."""
    maps = Path("/proc/self/maps").read_text()
    parts = sorted(set(re.findall(r"lib(?:openblas|dnnl|mkl_rt|[gi]?omp)[^/\s]*\.so[\d.]*", maps)))
    if library.__name__ == "torch":
        versions = r"Math Kernel Library Version [\d.]+|MKL-DNN v[\d.]+"
        parts = re.findall(versions, library.__config__.show()) + [p for p in parts if "omp" in p]
    if library.__name__ == "numpy":
        blas = library.show_config("dicts")["Build Dependencies"]["blas"]
        parts = parts or [f"{blas['name']} {blas['version']}"]
    return f"{library.__version__} ({', '.join(parts)})"


def memory(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


class Session:
    def __init__(self, name: str) -> None:
        self.library = importlib.import_module(name)
        if name != "numpy":
            self.library.set_num_threads(int(os.environ["OMP_NUM_THREADS"]))
        self.description = describe(self.library)  # before NumPy brings a BLAS of its own
        self.timer = timeit.Timer()
        self.estimate = 0.0

    def describe(self) -> str:
        return self.description

    def prepare(self, expression: str, backward: bool, path: str) -> bool:
        """Saves the results at `path`. Gives false for the backward of what has no gradient."""
        from .inputs import Hoisted, Makers, tensors_in, upstream_for

        self.timer = timeit.Timer()  # frees the last inputs
        hoisted = Hoisted(expression, Makers(self.library), backward)
        statement, names = hoisted.text, hoisted.names
        if backward:
            result = eval(statement, names)
            tracked = [output for output in tensors_in(result) if output.requires_grad]
            if not tracked or any(result is leaf for leaf in hoisted.leaves):
                return False
            if isinstance(result, list | tuple):
                names["tracked"] = lambda outputs: [x for x in outputs if x.requires_grad]
                statement = f"tracked({statement})"
            names["leaves"], names["upstream"] = hoisted.leaves, upstream_for(tracked, self.library)
            names["gradients"] = self.library.autograd.grad
            statement = f"gradients({statement}, leaves, upstream, allow_unused=True)"
        self._save(eval(statement, names), path)
        self.timer = timeit.Timer(statement, globals=names)
        self.estimate = self.timer.timeit(1)
        return True

    def _save(self, result: Any, path: str) -> None:
        import numpy as np

        def arrays_in(value: Any) -> list[Any]:
            if isinstance(value, list | tuple):
                return [array for item in value for array in arrays_in(item)]
            if not hasattr(value, "detach"):
                return [] if value is None else [np.asarray(value)]
            value = value.float() if value.dtype == self.library.bfloat16 else value
            return [value.detach().clone().numpy()]  # a clone resolves PyTorch's lazy forms

        np.savez(path, *arrays_in(result))

    def time(self, seconds: float) -> list[float]:
        """The mean time of a call in each of several batches. Every call allocates and frees."""
        warmed = 0.0
        while warmed < WARM_UP_SECONDS and self.estimate < seconds:
            calls = max(1, round(BATCH_SECONDS / self.estimate))
            elapsed = self.timer.timeit(calls)
            self.estimate, warmed = elapsed / calls, warmed + elapsed
        calls = max(1, round(BATCH_SECONDS / self.estimate))
        batches = max(1, round(seconds / (calls * self.estimate)))
        return [elapsed / calls for elapsed in self.timer.repeat(batches, calls)]

    def rate(self, seconds: float) -> float:
        """Calls a second, with every stall counted."""
        batch = max(1, round(BATCH_SECONDS / self.estimate))
        calls, elapsed = 0, 0.0
        while elapsed < seconds:
            calls, elapsed = calls + batch, elapsed + self.timer.timeit(batch)
        return calls / elapsed

    def peak_bytes(self) -> int:
        """The resident memory that one of Tenon's calls adds."""
        self.library.empty_cache()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # which resets the peak
        before = memory("VmRSS")
        self.timer.timeit(1)
        return memory("VmHWM") - before


def main(name: str) -> None:
    warnings.simplefilter("ignore")
    session = Session(name)
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            answer = {"value": getattr(session, method)(*arguments)}
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
