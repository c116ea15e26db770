"""Reads the families: the .txt files here, which have an expression on each line (see case.py).

A comment may follow it, with any of `shapes`, `magnitudes`, `tolerance=X`, `forward` (it has no
backward to time), and `as=LABEL`, which tells apart two uses of one operator.
"""

import ast
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ..case import Case

UNTIMED = {
    # PyTorch's take its quantised dtypes, so no expression serves both.
    *("quantized_batch_norm", "quantized_max_pool1d", "quantized_max_pool2d"),
    # Repeated calls leave the domain. Each is its function, and a copy.
    *("float_power_", "polygamma_"),
}


@dataclass(frozen=True)
class Use:
    family: str
    operator: str  # as the table names it
    label: str
    cases: list[Case]  # forward, and perhaps with the backward


def operator_of(expression: str) -> str:
    """The outermost one."""
    node = ast.parse(expression, mode="eval").body
    if isinstance(node, ast.Subscript):
        return "index"
    node = node.func if isinstance(node, ast.Call) else node
    if isinstance(node, ast.Attribute) and not isinstance(node.value, ast.Name):
        return node.attr
    return ast.unparse(node).replace("F.", "nn.functional.")


def parse(family: str, line: str) -> Use:
    expression, _, comment = (part.strip() for part in line.partition("#"))
    operator = operator_of(expression)
    label = operator.replace("nn.functional.", "F.")
    case, has_backward = Case(expression), not operator.endswith("_")
    for word in comment.split():
        match word.split("="):
            case ["shapes"]:
                case = replace(case, compare="shapes")
            case ["magnitudes"]:
                case = replace(case, compare="magnitudes")
            case ["tolerance", number]:
                case = replace(case, tolerance=float(number))
            case ["forward"]:
                has_backward = False
            case ["as", variant]:
                label = f"{label}:{variant}"
            case _:
                raise ValueError(f"{family}.txt: {word!r} is unknown, in {line!r}")
    return Use(family, operator, label, [case, *[replace(case, backward=True)] * has_backward])


def uses() -> Iterator[Use]:
    for path in sorted(Path(__file__).parent.glob("*.txt")):
        for line in path.read_text().splitlines():
            if line.strip() and not line.startswith("#"):
                yield parse(path.stem, line)


def unswept(program: Path) -> list[str]:
    """The table's operators that PyTorch has, and no line times. An alias, and the in-place form of
    a function, run the same entry."""
    import torch

    def is_in_torch(name: str) -> bool:
        owner = torch
        for part in name.split("."):
            owner = getattr(owner, part, None)
        return owner is not None or hasattr(torch.Tensor, name)

    table = json.loads(subprocess.check_output([program, "ops", "--json"]))["ops"]
    entries = {op["name"]: {form["source"] for form in op["overloads"]} for op in table}
    swept = {source for use in uses() for source in entries.get(use.operator, ())}
    shared = [name for name in entries if is_in_torch(name) and name not in UNTIMED]
    return [name for name in shared if not entries[name] & swept]
