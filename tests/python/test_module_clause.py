"""The classes that `module` clauses describe."""

import inspect
import pickle

import pytest

import tenon as tn
from tenon import nn

RAMP = """
## Rises twice as steeply in training.
op layered_ramp(x: Tensor, slope: float = 2, training: bool = false, *, shift: Tensor? = none,
                top: float = inf) -> Tensor {
  module    Ramp
  forward   clamp(x * slope * (training ? 2 : 1), max=top) + (shift ?? zeros_like(x))
}"""


def test_every_clause_of_the_table_makes_a_class():
    overloads = [each for op in tn.schema()["ops"] for each in op["overloads"] if "c_name" in each]
    classes = {each["module"]["name"]: each for each in overloads if "module" in each}
    assert {"ReLU", "Dropout", "MaxPool2d", "CrossEntropyLoss"} <= classes.keys()
    for name, overload in classes.items():
        assert name in nn.__all__ and overload["doc"] in getattr(nn, name).__doc__


def test_all_lists_exactly_the_public_names():
    assert sorted(nn.__all__) == [name for name in dir(nn) if not name.startswith("_")]


def test_functions_do_not_load_the_layers(run_python):
    program = (
        "import sys, tenon; tenon.nn.functional.gelu, tenon.nn.Parameter, tenon.nn.init; "
        "before = 'tenon.nn._module' in sys.modules; from tenon.nn import *; "
        "print(before, ReLU.__module__, Linear.__module__, utils.__name__)"
    )
    assert run_python(program) == "False tenon.nn tenon.nn tenon.nn.utils"


def test_the_schema_resolves_the_clause():
    assert tn.schema("unflatten")["overloads"][0]["module"] == {
        "name": "Unflatten",
        "settings": [
            {"name": "dim", "param": "dim"},
            {"name": "unflattened_size", "param": "sizes"},
        ],
        "inputs": [{"name": "input", "param": "input"}],
        "training": False,
    }


def test_a_bare_clause_follows_the_signature():
    Ramp = globals()["Ramp"] = nn.module_class(tn.define(RAMP))  # where pickle looks
    assert str(inspect.signature(Ramp)) == "(slope=2.0, shift=None, top=inf)"
    assert str(inspect.signature(Ramp.forward)) == "(self, x)"
    assert "twice as steeply" in Ramp.__doc__
    ramp, x = Ramp(3, tn.ones(1), top=10), tn.tensor([1.0, 2.0])
    assert (repr(ramp), list(ramp.state_dict())) == ("Ramp(slope=3, top=10)", ["shift"])
    assert (ramp(x).tolist(), ramp.eval()(x).tolist()) == ([7, 11], [4, 7])
    ramp.slope = 1
    assert pickle.loads(pickle.dumps(ramp))(x=x).tolist() == [2, 3]


def test_lists_order_rename_and_default():
    blend = tn.define("""
        op layered_blend(x: Tensor, low: float? = none, high: float = 1, gain: float = 1,
                         unused: float = 5) -> Tensor {
          module    Blend(high as top = 3, low ?? top)(x as input, gain = 10)
          forward   gain * (x * (low ?? 0) + high) + unused
        }""")
    layer = nn.module_class(blend)()
    assert (layer.top, layer.low, layer(input=tn.ones(1)).item()) == (3, 3, 65)


@pytest.mark.parametrize("name", ["lambda", "self", "train", "training"])
def test_a_name_that_python_cannot_use_is_refused(name):
    text = (
        f"op layered_{name}(x: Tensor, k: int) -> Tensor {{ module K(k as {name}); forward x*k }}"
    )
    with pytest.raises(ValueError, match=f"cannot use the name '{name}'"):
        nn.module_class(tn.define(text))


def test_only_an_operator_with_a_clause_has_a_class():
    with pytest.raises(ValueError, match="add has no module clause"):
        nn.module_class(tn.add)
    with pytest.raises(TypeError, match="expected an operator, got str"):
        nn.module_class("relu")


def test_a_pickle_of_a_generated_class_opens_in_a_new_process(run_python):
    stored = pickle.dumps(nn.Sequential(nn.LeakyReLU(0.5)))
    program = f"import pickle; print(pickle.loads({stored!r})[0])"
    assert run_python(program) == "LeakyReLU(negative_slope=0.5)"
