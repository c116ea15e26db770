"""Times rows in one library: `python -m bench.worker LIBRARY FOLDER ROW-INDEX...`.

Prints the timings as JSON, and leaves each row's output in FOLDER to be checked.
"""

import importlib
import json
import os
import re
import sys
import timeit
from pathlib import Path
from typing import Any

from .rows import ROWS, Row

WARM_UP_SECONDS = 0.1
BATCH_SECONDS = 0.005
ROW_SECONDS = 0.4
MIN_BATCHES = 7


def numeric_libraries() -> list[str]:
    """The BLAS, oneDNN and OpenMP files that are loaded, whose names carry their versions."""
    maps = Path("/proc/self/maps").read_text()
    return sorted(set(re.findall(r"lib(?:openblas|dnnl|[gi]?omp)[^/\s]*\.so[\d.]*", maps)))


def describe(library: Any) -> str:
    parts = numeric_libraries()
    if library.__name__ == "torch":
        versions = r"Math Kernel Library Version [\d.]+|MKL-DNN v[\d.]+|BLAS_INFO=\w+"
        parts = re.findall(versions, library.__config__.show()) + parts
    return f"{library.__version__} ({', '.join(parts)})"


def statement_of(row: Row, library: Any, names: dict[str, Any]) -> str:
    """What is timed, which gives a tensor or several. Adds to `names` what it needs."""
    statement, inputs = row.expression, ", ".join(row.shapes)
    if row.fused and library.__name__ == "tenon":
        parameters = ", ".join(f"{name}: Tensor" for name in row.shapes)
        names["formula"] = library.define(f"op formula({parameters}) -> Tensor = {statement}")
        statement = f"formula({inputs})"
    elif row.fused:
        names |= {name: getattr(library, name) for name in re.findall(r"(\w+)\(", statement)}
    if row.backward:
        for name in row.shapes:
            names[name].requires_grad_()
        statement = f"lib.autograd.grad({statement}, [{inputs}], upstream)"
    return statement


def seconds_per_call(statement: str, names: dict[str, Any]) -> list[float]:
    """The mean time of a call in each of several batches. Every call allocates and frees."""
    timer = timeit.Timer(statement, globals=names)
    timer.timeit(1)
    calls = 1
    while (elapsed := timer.timeit(calls)) < WARM_UP_SECONDS / 2:
        calls *= 2
    estimate = elapsed / calls
    calls = max(1, round(BATCH_SECONDS / estimate))
    batches = max(MIN_BATCHES, round(ROW_SECONDS / (calls * estimate)))
    return [seconds / calls for seconds in timer.repeat(batches, calls)]


def main(library_name: str, folder: str, *indices: str) -> None:
    library = importlib.import_module(library_name)
    library.set_num_threads(int(os.environ["OMP_NUM_THREADS"]))
    description = describe(library)  # Before NumPy brings a BLAS of its own.
    import numpy as np

    timings = {}
    for index in indices:
        row = ROWS[int(index)]
        generator = np.random.default_rng(0)
        names = {"lib": library, "F": library.nn.functional}
        upstream = {"upstream": np.broadcast_shapes(*row.shapes.values())} if row.backward else {}
        for name, shape in (row.shapes | upstream).items():
            values = generator.standard_normal(shape).astype(row.dtype)
            names[name] = library.from_dlpack(values).clone()
        exec(row.setup if library_name == "tenon" else row.torch_setup, names)
        statement = statement_of(row, library, names)
        timings[index] = seconds_per_call(statement, names)
        output = eval(statement, names)
        output = library.stack(output) if row.backward else output
        np.save(Path(folder, f"{library_name}-{index}.npy"), output.numpy())
    json.dump({"description": description, "timings": timings}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
