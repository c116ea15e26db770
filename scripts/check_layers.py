"""Checks that each folder under src/ includes only from itself and the layers beneath it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom up.
LAYERS = (
    *("base", "lang", "emit", "tensor", "shape", "graph", "cpu", "gpu", "dispatch", "autograd"),
    *("io", "nn", "dist", "mxnet"),
)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def problems_of(path: Path, layer: str) -> Iterator[str]:
    if layer not in LAYERS:
        yield f"{path}: src/{layer} has no place in the order of layers"
        return
    above = LAYERS[LAYERS.index(layer) + 1 :]
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if include := INCLUDE.match(line):
            parts = include[1].split("/")
            if ".." in parts:
                yield f"{path}:{number}: write {include[1]} as a path from src/"
            elif parts[0] in above:
                yield f"{path}:{number}: {layer}/ may not include {include[1]}"


def main() -> int:
    sources = [path for path in Path("src").glob("*/**/*") if path.is_file()]
    problems = [line for path in sorted(sources) for line in problems_of(path, path.parts[1])]
    if not sources:
        problems.append("there are no sources under src/")
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
