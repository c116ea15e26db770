"""The tenon program and the generator, as built beside the package."""

import json
import subprocess
from pathlib import Path

import pytest

import tenon as tn

BUILD = Path(tn.__file__).parents[2]
ENTRY = "## Copies.\nop {0}(x: Tensor) -> Tensor {{ kind composite forward x example {0}([1]) }}\n"


def run(program, *arguments):
    return subprocess.run(
        [BUILD / program, *arguments], capture_output=True, text=True, check=False
    )


def test_the_schema_is_versioned_and_holds_every_name():
    schema = json.loads(run("tenon", "ops", "--json").stdout)
    assert schema["schema_version"] == 1
    assert len(schema["dtypes"]) == 12
    ops = {op["name"]: op for op in schema["ops"]}
    assert ops["divide_"]["in_place"]
    assert ops["max"] == tn.schema("max")
    assert ops["div"]["overloads"][0]["params"][2] == {
        "name": "rounding_mode",
        "type": 'enum("trunc", "floor")?',
        "tags": ["none", "string"],
        "keyword_only": True,
        "variadic": False,
        "written": False,
        "default": None,
        "choices": ["trunc", "floor"],
    }


def test_ops_lists_each_overload_once():
    lines = run("tenon", "ops").stdout.splitlines()
    assert sum(line.startswith("max(") for line in lines) == 3
    assert not any(line.startswith(("divide(", "div_(")) for line in lines)


def test_show_prints_the_entry():
    shown = run("tenon", "show", "negative").stdout
    assert "## Negates `input`." in shown
    assert "tn_neg" in shown
    assert "forward -input" in shown


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["show", "nothing"], 1, "no operator 'nothing'"),
        ([], 2, "usage"),
        (["ops", "x"], 2, "does not expect 'x'"),
    ],
)
def test_mistakes_go_to_stderr(arguments, status, words):
    result = run("tenon", *arguments)
    assert (result.returncode, result.stdout) == (status, "")
    assert words in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("op f(x: Tensor) -> Tensor =\n  g(x)", "t.ops:2:3: there is no operator 'g'"),
        ("op f(x: Tensor) -> Tensor = x", "t.ops:1:4: a public entry needs a description"),
        (ENTRY.format("a.b") + ENTRY.format("a_b"), "would both be tn_a_b in C"),
    ],
)
def test_a_mistake_in_the_table_fails_the_generator(tmp_path, text, message):
    (tmp_path / "t.ops").write_text(text)
    result = run("gen/tenon-gen", "--library", tmp_path, tmp_path / "t.ops")
    assert result.returncode == 1
    assert message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["t.ops"]


def test_the_text_of_an_entry_stays_text_in_generated_code(tmp_path):
    for folder in ("generated", "include/tenon", "reference"):
        (tmp_path / folder).mkdir(parents=True)
    text = 'Ends */ early "??/ <b> `<i>` `[x](y)'
    (tmp_path / "t.ops").write_text(ENTRY.format("f").replace("Copies.", text))
    subprocess.run([BUILD / "gen/tenon-gen", "--library", ".", "t.ops"], cwd=tmp_path, check=True)
    assert 'Ends * / early "? ?/' in (tmp_path / "include/tenon/ops.h").read_text()
    assert r"Ends */ early \\\"\?\?/" in (tmp_path / "generated/schemas.c").read_text()
    assert r"\<b\> `<i>` \`\[x\](y)" in (tmp_path / "reference/t.md").read_text()
