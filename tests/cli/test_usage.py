"""Options, exit codes and streams, and the commands that only describe."""

import os
import re
import subprocess
from pathlib import Path

import pytest

COMMANDS = ["call", "infer", "check", "emit", "ops", "show", "inspect", "convert", "info"]
SWISH = "op swish(x: Tensor, *, beta: Scalar = 1) -> Tensor = x * sigmoid(beta * x)\n"


def test_help_lists_the_commands_and_each_has_its_own(tenon):
    overview = tenon("--help")
    assert tenon("-h") == tenon("help") == overview
    for command in COMMANDS:
        assert f"\n  {command} " in overview
        assert tenon(command, "--help").startswith(f"usage: tenon {command} ")
    assert tenon("help", "call") == tenon("call", "add", "-h")


def test_version_is_that_of_the_header(tenon):
    header = Path(__file__).parents[2] / "include/tenon/runtime.h"
    version = re.search(r'TN_VERSION "(.*)"', header.read_text())[1]
    assert tenon("--version") == f"tenon {version}"
    assert tenon.json("info")["version"] == version


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "usage: tenon COMMAND"),
        (["chekc"], "did you mean 'check'?"),
        (["INFER"], "did you mean 'infer'?"),
        (["matmul"], "did you mean 'tenon call matmul'?"),
        (["frobnicate"], "'tenon --help' lists them"),
        (["call"], "usage: tenon call OP"),
        (["show", "add", "mul"], "does not expect 'mul'"),
        (["ops", "--jsno"], "did you mean '--json'?"),
        (["ops", "-ops", "a.ops"], "did you mean '--ops'?"),
        (["ops", "--ops"], "--ops must be followed by its FILE"),
        (["ops", "--ops", "--json"], "--ops must be followed by its FILE"),
        (["ops", "--json=1"], "--json takes no value"),
        (["infer", "neg", "f32[2]", "-o", "a.npy"], "infer does not take --output"),
        (["emit", "exp", "--json"], "emit does not take --json"),
        (["emit", "exp", "--target", "metal"], 'must be "c"'),
        (["call", "rand", "2", "--seed", "-1"], "--seed must be a whole number"),
        (["call", "rand", "2", "--seed=1", "--seed=2"], "--seed is given twice"),
    ],
)
def test_misuse_exits_with_2_and_names_the_cause(tenon, words, message):
    assert message in tenon.refusal(2, *words)


@pytest.mark.parametrize("command", ["call", "infer", "emit", "show"])
def test_a_misspelt_operator_gets_a_suggestion(tenon, command):
    assert "did you mean 'sigmoid'?" in tenon.refusal(1, command, "sigmiod")


def test_words_after_two_dashes_are_no_options(tenon):
    tenon("call", "ones", "1", "--output=-x.npy")
    assert tenon("call", "--", "neg", "-x.npy") == "tensor([-1.])"
    assert "there is no operator '--help'" in tenon.refusal(1, "show", "--", "--help")


@pytest.mark.parametrize("words", [["--version"], ["ops"], ["call", "ones", "9999", "--json"]])
def test_a_full_disk_or_closed_pipe_is_reported(tenon, words):
    with open("/dev/full", "wb") as full:
        assert "No space left" in tenon.refusal(1, *words, stdout=full)
    reading, writing = os.pipe()
    os.close(reading)
    assert "Broken pipe" in tenon.refusal(1, *words, stdout=writing)
    os.close(writing)


def test_info_follows_the_environment(tenon):
    info = tenon.json("info")
    assert "cpu" in info["devices"] and "meta" in info["devices"]
    assert re.match(r"\d+\.\d+\.\d+", info["libraries"]["OpenBLAS"])
    forced = {**os.environ, "TENON_ISA": "baseline", "OMP_NUM_THREADS": "3"}
    assert re.search(r"instruction set +baseline\nthreads +3\n", tenon("info", env=forced))
    assert "'mmx'" in tenon.refusal(1, "info", env={**os.environ, "TENON_ISA": "mmx"})


def test_ops_and_show_describe_the_table(tenon):
    assert "\nexp(input: Tensor) -> Tensor\n" in tenon("ops")
    assert "# In C: tn_max_dim\nop max[dim](" in tenon("show", "max")
    assert tenon.json("show", "gelu")["name"] == "nn.functional.gelu"


def test_definitions_load_in_order_from_anywhere_on_the_line(tenon):
    Path("a.ops").write_text(SWISH)
    Path("b.ops").write_text("op twice(x: Tensor) -> Tensor = 2 * swish(x, beta=0)\n")
    assert tenon("--ops", "a.ops", "call", "twice", "--ops=b.ops", "[3.0]") == "tensor([3.])"
    assert tenon("infer", "swish", "f16[n]", "--ops", "-", input=SWISH.encode()) == "f16[n]"
    assert "\nswish(x: Tensor" in tenon("ops", "--ops", "a.ops")
    assert "swish" in [op["name"] for op in tenon.json("ops", "--ops", "a.ops")["ops"]]
    assert tenon("show", "swish", "--ops", "a.ops") == SWISH.strip()
    assert tenon.refusal(1, "ops", "--ops", "b.ops").startswith("b.ops:1:")
    assert "c.ops: cannot be read" in tenon.refusal(1, "ops", "--ops", "c.ops")
    assert ".: cannot be read" in tenon.refusal(1, "ops", "--ops", ".")


def test_emit_prints_c_for_built_in_and_own_operators(tenon):
    Path("a.ops").write_text(SWISH)
    assert tenon("emit", "exp") == tenon("emit", "exp", "--target", "c")
    source = tenon("emit", "swish", "--target=c", "--ops", "a.ops")
    assert "swish" in source and "for (" in source
    assert "no formula" in tenon.refusal(1, "emit", "matmul")


def test_the_locale_changes_nothing(tenon):
    locales = subprocess.run(["locale", "-a"], capture_output=True, text=True).stdout.split()
    for locale in [*locales[:8], "de_DE.UTF-8"]:
        environment = {**os.environ, "LC_ALL": locale}
        assert tenon("call", "add", "[1.5]", "0.25", env=environment) == "tensor([1.7500])"
