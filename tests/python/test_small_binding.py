"""The binding of docs/writing-a-binding.md."""

import importlib
import math
import re
import runpy
from pathlib import Path

import pytest

import tenon as tn

FOLDER = Path(__file__).parents[2] / "examples/binding"


@pytest.fixture
def small(monkeypatch):
    """It finds by name the library that `tenon` has loaded."""
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module("small_binding")


def elements(tensor):
    return [each.item() for each in tensor.flatten().unbind()]


def test_its_training_converges(small, capsys):
    tn.manual_seed(0)
    runpy.run_path(FOLDER / "train.py")
    first, *_, last = map(float, re.findall(r"loss (\S+)", capsys.readouterr().out))
    assert last < 0.01 < first


def test_every_kind_of_value_crosses(small):
    ops, x = small.ops, small.ops["arange"](4.0)
    assert elements(ops["cat"]([x, x.mul(2)]).reshape([2, 4]).sum(dim=0)) == [0, 3, 6, 9]
    assert ops["full"]([], 2**53 + 1).item() == 2**53 + 1
    assert ops["full"]([], 1 + 2j).item() == 1 + 2j
    assert ops["full"]([], 2.5, dtype=small.dtypes["int8"]).item() == 2
    assert x.sum(None, True).gt(5).item() is True
    assert ops["equal"](x, x) is True
    assert elements(x.div(2, rounding_mode="floor")) == [0, 0, 1, 1]
    assert [each.item() for each in x.max(0)] == [3, 3]
    assert elements(x.where(x.gt(1), -1.0)) == [-1, -1, 2, 3]
    assert elements(ops["nn.functional.interpolate"](x.view(1, 1, 4), scale_factor=[0.5])) == [0, 2]


def test_gradients(small):
    x = small.ops["full"]([], 0.5, requires_grad=True)
    x.sin().backward()
    assert x.take_grad().item() == pytest.approx(math.cos(0.5))
    assert x.take_grad() is None
    with pytest.raises(RuntimeError, match="grad"):
        x.sin(record=False).backward()


def test_errors_name_their_cause_and_nothing_leaks(small):
    before = tn.live_bytes()
    with pytest.raises(RuntimeError, match="3 != 4"):
        small.ops["ones"]([2, 3]).matmul(small.ops["ones"]([4, 5]))
    small.ops["ones"]([64, 64]).split(8)
    assert tn.live_bytes() == before


def test_what_has_no_value_is_refused(small):
    ops, x = small.ops, small.ops["ones"]([2])
    with pytest.raises(OverflowError):
        ops["full"]([], 2**64 + 3)
    with pytest.raises(OverflowError):
        ops["ones"]([2**64 + 3])
    with pytest.raises(TypeError):
        ops["cat"]([x, 1])
