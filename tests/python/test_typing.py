"""mypy accepts right programs and rejects wrong ones, and what it infers is what then happens.

One run of it serves every test here.
"""

import importlib
import re
import runpy
import subprocess
import sys
import typing
from collections import defaultdict
from pathlib import Path

import pytest
import typed_calls
from typed_calls import OPS

import tenon as tn

ROOT = Path(__file__).parents[2]
PROGRAMS = ROOT / "tests/typing"
EXAMPLE = ROOT / "examples/python/typed_network.py"
RIGHT = [*sorted(PROGRAMS.glob("right_*.py")), PROGRAMS / "axes.py", EXAMPLE]
WRONG = PROGRAMS / "wrong.py"
NAMESPACES = [
    "", ".autograd", ".fft", ".linalg", ".mindspore", ".mindspore.ops", ".mxnet", ".mxnet.nd",
    ".nn", ".nn.functional", ".nn.init", ".optim", ".special", ".tf.math",
]  # fmt: skip


def public_paths():
    for suffix in NAMESPACES:
        for name in importlib.import_module(f"tenon{suffix}").__all__:
            yield f"tn{suffix}.{name}"
    for group in "contrib", "image", "linalg", "random", "sparse":
        yield from (f"tn.mxnet.nd.{group}.{name}" for name in vars(getattr(tn.mxnet.nd, group)))
    yield from (f"tn.ones(1).{name}" for name in dir(tn.Tensor) if not name.startswith("_"))
    yield from (typed_calls.path_of(op["name"]) for op in OPS if op["function"])


class Checked:
    """What mypy says of the programs, by file and line."""

    def __init__(self, folder):
        self.calls = typed_calls.Program()
        self.patterns = [*typed_calls.axis_patterns(self.calls)]
        assert all(map(self.calls.add, self.patterns))
        assert all(map(self.calls.add, typed_calls.misleading_patterns(self.calls)))
        for call in (
            *typed_calls.dtype_patterns(self.calls),
            *typed_calls.vague_patterns(self.calls),
        ):
            self.calls.add(call)
        typed_calls.add_examples(self.calls, OPS)
        (folder / "calls.py").write_text(self.calls.text())
        (folder / "names.py").write_text("\n".join(["import tenon as tn", *set(public_paths())]))
        self.folder = folder
        self.errors, self.types = defaultdict(dict), {}
        options = "--strict", "--config-file=", "--cache-dir=/dev/null"
        files = *RIGHT, WRONG, folder / "calls.py", folder / "names.py"
        done = subprocess.run(
            [sys.executable, "-m", "mypy", *options, *files], capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (1, ""), done.stdout
        self.read(done.stdout)

    def read(self, output):
        calls = (self.folder / "calls.py").read_text().splitlines()
        for file, line, kind, text in re.findall(r"^(.+?):(\d+): (\w+): (.*)$", output, re.M):
            if kind == "error":
                self.errors[Path(file).name][int(line)] = text
            elif text.startswith("Revealed type"):
                call = calls[int(line) - 1].removeprefix("reveal_type(")[:-1]
                self.types[call] = re.sub(r"\b(\w+\.)+(?=\w)", "", text.split('"')[1])

    def errors_in(self, path):
        lines = path.read_text().splitlines()
        return [f"{lines[line - 1]}: {text}" for line, text in self.errors[path.name].items()]


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    return Checked(tmp_path_factory.mktemp("typing"))


@pytest.mark.parametrize("path", RIGHT, ids=lambda path: path.stem)
def test_a_right_program_is_accepted(checked, path):
    assert checked.errors_in(path) == []


def test_each_mistake_is_rejected_on_its_line(checked):
    lines = dict(enumerate(WRONG.read_text().splitlines(), 1))
    marked = [text for text in lines.values() if text.endswith("# error")]
    assert [lines[line] for line in sorted(checked.errors[WRONG.name])] == marked


def test_every_public_name_is_known(checked):
    assert checked.errors_in(checked.folder / "names.py") == []


def test_every_example_of_the_table_is_accepted(checked):
    assert len(checked.calls.results) > len(OPS) / 2
    assert checked.errors_in(checked.folder / "calls.py") == []


def is_tensor_of(value, text):
    text = re.sub(r"\w+ \| Any|Any \| \w+", "Any", text.replace("*tuple[Any, ...]", "..."))
    element, *axes = text.removeprefix("Tensor[")[:-1].split(", ")
    pattern = "".join({"...": r"(\w+,)*", "Any": r"\w+,"}.get(axis, f"{axis},") for axis in axes)
    has_dtype = element in ("Any", "DType", "_Exact", typed_calls.CLASSES[value.dtype])
    return has_dtype and bool(re.fullmatch(pattern, "".join(f"{name}," for name in value.names)))


def is_of_type(value, text):
    if text.endswith("Any"):
        return True
    if text.startswith("Tensor["):
        return is_tensor_of(value, text)
    if re.search(r"fallback=\w+__", text):
        items = re.findall(r"Tensor\[(?:\*tuple\[Any, \.\.\.\]|[^]])*\]", text)
        return len(items) == len(value) and all(map(is_tensor_of, value, items))
    kinds = {"bool": bool, "int": int, "float": int | float, "list": list, "Size": tn.Size}
    return isinstance(value, kinds.get(text.partition("[")[0], tuple))


def test_no_inferred_type_contradicts_the_result(checked):
    assert checked.types.keys() == checked.calls.results.keys()
    wrong = [
        f"{call}: {checked.types[call]}, but {result!r}"
        for call, result in checked.calls.results.items()
        if not is_of_type(result, checked.types[call])
    ]
    assert wrong == []


def test_no_tensor_is_typed_as_any(checked):
    vague = [call for call, text in checked.types.items() if text == "Any"]
    assert [call for call in vague if tn.is_tensor(checked.calls.results[call])] == []


def test_axes_are_computed_up_to_rank_five(checked):
    vague = [call for call in checked.patterns if re.search(r"\[Any|\.\.\.", checked.types[call])]
    assert vague == []


@pytest.mark.parametrize("name", ["right_typed", "right_untyped"])
def test_a_right_program_runs_and_gives_its_types(name, monkeypatch):
    def assert_type(value, type):
        if typing.get_origin(type) is tn.Tensor:
            assert value.refine(type) is value
        else:
            is_parameter = typing.get_origin(type) is tn.nn.Parameter
            assert isinstance(value, tn.nn.Parameter if is_parameter else type)

    monkeypatch.setattr(typing, "assert_type", assert_type)
    monkeypatch.syspath_prepend(PROGRAMS)
    runpy.run_path(str(PROGRAMS / f"{name}.py"))


def test_the_example_learns(run_python):
    printed = run_python(f"import runpy; runpy.run_path({str(EXAMPLE)!r}, run_name='__main__')")
    assert float(printed.split()[-1]) > 0.95
