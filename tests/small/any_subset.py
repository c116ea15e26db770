"""Checks of a build with a list of operators, which scripts/small-build.sh runs on several.

TENON_PROGRAM and PYTHONPATH lead to that build, and TENON_WHOLE_BUILD to one of everything.
"""

import ctypes
import importlib
import json
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

import tenon as tn

PROGRAM = Path(os.environ["TENON_PROGRAM"])
WHOLE = Path(os.environ["TENON_WHOLE_BUILD"])
CACHE = (PROGRAM.parent / "CMakeCache.txt").read_text()
ABSENT = "linalg.eigh"


def output_of(*command, **environment):
    return subprocess.run(
        command, env=os.environ | environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def record(build, names):
    script = Path(__file__).with_name("record_examples.py")
    return json.loads(output_of(sys.executable, script, *names, PYTHONPATH=str(build / "python")))


def schemas_of(build):
    return {op["name"]: op for op in json.loads(output_of(build / "tenon", "ops", "--json"))["ops"]}


def leaves(tree):
    return [leaf for item in tree for leaf in leaves(item)] if isinstance(tree, list) else [tree]


def lacks_dtype(step):
    return isinstance(step, dict) and any(
        f"by TENON_{dtypes}=OFF" in step["error"] and f"TENON_{dtypes}:BOOL=OFF" in CACHE
        for dtypes in ("COMPLEX", "HALF")
    )


def test_examples_and_gradients_are_those_of_the_whole_build():
    names = list(schemas_of(PROGRAM.parent))
    own, whole = record(PROGRAM.parent, names), record(WHOLE, names)
    assert own.keys() == whole.keys()
    assert sum(len(steps) > 3 and "error" not in steps[3] for steps in own.values()) > 50
    # The baseline's kernels may round otherwise.
    tolerance = 1e-6 if "TENON_TUNE_ALL_DTYPES:BOOL=OFF" in CACHE else 0
    for text, steps in own.items():
        if steps and lacks_dtype(steps[-1]):
            continue
        assert not steps or not isinstance(steps[0], dict), (text, steps)
        expected = [
            pytest.approx(leaf, rel=tolerance, abs=0, nan_ok=True) if type(leaf) is float else leaf
            for leaf in leaves(whole[text])
        ]
        assert leaves(steps) == expected, text


def test_each_name_has_the_overloads_and_types_that_it_has_in_the_whole_build():
    def outline(op):
        return [(each["c_name"], each["params"], each["results"]) for each in op["overloads"]]

    own, whole = schemas_of(PROGRAM.parent), schemas_of(WHOLE)
    assert len(own) < len(whole) / 4
    for name, op in own.items():
        assert outline(op) == outline(whole[name])


def test_an_operator_that_was_left_out_is_refused_by_name():
    with pytest.raises(tn.TenonError, match=ABSENT):
        tn.call(ABSENT, tn.tensor([[1.0]]))
    with pytest.raises(tn.TenonError, match=f"no operator '{ABSENT}'"):
        tn.define(f"op first(x: Tensor) -> Tensor = {ABSENT}(x).eigenvalues")
    called = subprocess.run([PROGRAM, "call", ABSENT, "[[1.0]]"], capture_output=True, text=True)
    assert called.returncode == 1 and ABSENT in called.stderr
    assert "tn_linalg_eigh" not in output_of("nm", "--dynamic", PROGRAM.with_name("libtenon.so"))


def test_an_optimiser_whose_step_is_not_listed_says_what_to_add():
    library = ctypes.CDLL(str(PROGRAM.with_name("libtenon.so")))
    library.tn_parameters_new.restype = library.tn_optimizer_new.restype = ctypes.c_void_p
    library.tn_error_message.restype = ctypes.c_char_p
    parameters, error = ctypes.c_void_p(library.tn_parameters_new(None)), ctypes.c_void_p()
    assert not library.tn_optimizer_new(parameters, b"sgd", None, ctypes.byref(error))
    message = b"sgd_step: it was left out of this build; add it to TENON_OPERATORS"
    assert library.tn_error_message(error).endswith(message)


def test_the_whole_package_imports_and_a_layer_names_the_operator_that_it_lacks():
    for module in pkgutil.walk_packages(tn.__path__, "tenon."):
        importlib.import_module(module.name)
    with pytest.raises(tn.TenonError, match="conv_transpose3d"):
        tn.nn.ConvTranspose3d(1, 1, 1)(tn.tensor([[[[[1.0]]]]]))


def test_the_program_checks_a_users_operators(tmp_path):
    path = tmp_path / "own.ops"
    path.write_text(
        """op cube(x: Tensor) -> Tensor {
          kind pointwise; dtypes floating -> promote; forward x * x * x
        }
        op squares(x: Tensor, dim: Dim[]? = none) -> Tensor {
          kind reduction; dtypes floating -> promote; map x * x; init 0; combine a + b
          example squares([1.0, 2.0]) -> 5.0
        }"""
    )
    checked = subprocess.run([PROGRAM, "check", path], capture_output=True, text=True)
    if "TENON_COMPLEX:BOOL=OFF" in CACHE:
        assert "TENON_COMPLEX=OFF" in checked.stderr
    else:
        assert checked.stdout.endswith("2 passed, 0 failed\n")
