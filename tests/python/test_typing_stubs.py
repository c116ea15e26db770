"""The generated stubs, `inspect.signature` and the schema agree on parameters and defaults."""

import ast
import functools
import inspect
import math
import pydoc
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from typed_calls import OPS

import tenon as tn
from tenon import _core, _namespaces
from tenon._schema import decode

PACKAGE = Path(tn.__file__).parent
GENERATED = [p for p in sorted(PACKAGE.glob("_stubs/*")) if p.read_text().startswith("# Generated")]


@functools.cache
def tree_of(module):
    return ast.parse((PACKAGE / f"_stubs/{module}.pyi").read_text())


@functools.cache
def members(module, owner=None):
    """The `def`s of each name, through aliases."""
    body = tree_of(module).body
    if owner:
        body = next(node for node in body if getattr(node, "name", None) == owner).body
    found = defaultdict(list)
    for node in body:
        if isinstance(node, ast.FunctionDef):
            found[node.name].append(node)
    for node in body:
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Name):
            found[node.targets[0].id] = found[node.value.id]
        elif isinstance(node, ast.ImportFrom) and node.level == 1 and node.names[0].asname:
            source = found if node.module == module else members(node.module)
            found[node.names[0].asname] = source[node.names[0].name]
    return found


def stated(definitions):
    """Each parameter that may be given by keyword, with the defaults that it is said to have."""
    found = defaultdict(set)
    for args in (definition.args for definition in definitions):
        ordered = args.posonlyargs + args.args
        defaults = [None] * (len(ordered) - len(args.defaults)) + args.defaults + args.kw_defaults
        for arg, default in zip(ordered + args.kwonlyargs, defaults, strict=True):
            if arg.arg != "self" and (default or arg not in args.posonlyargs):
                found[arg.arg] |= {value_of(ast.unparse(default))} if default else set()
    return found


@functools.cache
def value_of(text):
    return repr(eval(text, {"_core": _core, "_math": math}))


def actual(function):
    params = inspect.signature(function).parameters.values()
    return {
        each.name: set() if each.default is each.empty else {repr(each.default)}
        for each in params
        if each.name != "self"
    }


def module_of(name):
    return name.replace("::", ".").rpartition(".")[0].replace(".", "_") or "functions"


def forms():
    for op in OPS:
        name = op["name"].replace("::", ".").rpartition(".")[2]
        if op["function"]:
            yield op, members(module_of(op["name"]))[name], _core.find_function(op["name"])
        if op["method"] and type(getattr(tn.Tensor, name)) is type(tn.Tensor.add):
            yield op, members("methods", "TableMethods")[name], getattr(tn.Tensor, name)


def test_each_stub_has_the_parameters_and_defaults_of_its_function():
    for op, definitions, function in forms():
        said, true = stated(definitions), actual(function)
        params = [param for overload in op["overloads"] for param in overload["params"]]
        if len(op["overloads"]) == 1:
            assert {name: said[name] for name in true} == true, op["name"]
        known = {*true, "out", *(p["name"] for p in params), *(p.get("alias") for p in params)}
        assert said.keys() - known <= {"name"} and (said or not true), op["name"]
        for param in params:
            if "default" in param and param["name"] != "from":
                value = decode(param["default"])
                spellings = {
                    repr(value),
                    repr(value[0] if isinstance(value, tuple) and value else value),
                }
                assert spellings & said[param["name"]], (op["name"], param["name"])


def test_each_stub_has_the_description_of_its_entry():
    for op, definitions, _ in forms():
        assert ast.get_docstring(definitions[0]) in [each["doc"] for each in op["overloads"]]


def test_stubs_export_only_what_exists():
    places = {module_of(op["name"]): _namespaces._locate(op["name"])[0] for op in OPS}
    places |= {"layers": "tenon.nn", "primitives": "tenon.mindspore.ops"}
    for module, place in places.items():
        exported = ast.literal_eval(tree_of(module).body[-1].value)
        assert exported
        assert [name for name in exported if not hasattr(pydoc.locate(place), name)] == []


@pytest.mark.parametrize("path", GENERATED, ids=lambda path: path.stem)
def test_a_stub_uses_only_names_that_it_has_and_hides_none(path):
    """mypy is told not to check these files, and would take an unknown name for Any."""
    body = tree_of("vocabulary").body
    exports = next(node.value for node in body if isinstance(node, ast.Assign))
    given = {
        *ast.literal_eval(exports),
        *["bool", "float", "int", "object", "property", "str", "tuple", "type"],
    }
    used, defined = set(), set()
    for node in ast.walk(tree_of(path.stem)):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else defined).add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.alias):
            defined.add(getattr(node, "asname", None) or node.name)
    assert used - given - defined == set()
    assert defined & given & used == set()


def test_generated_classes_have_their_constructors():
    for module, owner in ("layers", tn.nn), ("primitives", tn.mindspore.ops):
        for name in ast.literal_eval(tree_of(module).body[-1].value):
            assert stated(members(module, name)["__init__"]) == actual(getattr(owner, name)), name


@pytest.mark.parametrize(
    ("function", "text"),
    [
        (tn.add, "(input, other, *, alpha=1, out=None)"),
        (tn.Tensor.add_, "(self, /, other, *, alpha=1)"),
        (tn.ones(1).sum, "(dim=None, keepdim=False, *, dtype=None)"),
        (tn.ones(1).where, "(*args, **kwargs)"),
        (tn.Tensor.uniform_, "(self, from_=0.0, /, to=1.0, *, generator=None)"),
        (tn.block_diag, "(*tensors, out=None)"),
        (tn.max, "(input, *args, **kwargs)"),
        (tn.tf.math.abs, "(x, name=None, *, out=None)"),
        (tn.mxnet.nd.relu, "(data, *, out=None, name=None)"),
    ],
)
def test_signatures(function, text):
    assert str(inspect.signature(function)) == text


def test_help_starts_with_the_signature():
    assert "add(input, other, *, alpha=1, out=None)" in pydoc.plain(pydoc.render_doc(tn.add))


def test_a_defined_operator_has_a_signature():
    twice = tn.define("op typing_twice(x: Tensor, by: float = 2) -> Tensor = by * x")
    assert str(inspect.signature(twice)) == "(x, by=2.0, *, out=None)"


def test_text_of_the_table_stays_text(tmp_path):
    doc, choice = 'Says """ and \\n, and ends in "', "a'\\b"
    (tmp_path / "odd.ops").write_text(
        f'## {doc}\nop odd(x: Tensor, how: enum("{choice}") = "{choice}") -> Tensor {{\n'
        "  kind composite\n  hint how\n  forward x\n  example odd([1]) -> [1]\n}\n"
    )
    (tmp_path / "_stubs").mkdir()
    generator = PACKAGE.parents[1] / "gen/tenon-gen"
    subprocess.run([generator, "--python", tmp_path, tmp_path / "odd.ops"], check=True)
    trees = {path.stem: ast.parse(path.read_text()) for path in tmp_path.glob("_stubs/*")}
    definition = next(n for n in trees["functions"].body if isinstance(n, ast.FunctionDef))
    assert ast.get_docstring(definition) == doc
    assert definition.args.defaults[0].value == choice
