"""The table's names appear in Python with no code of their own."""

import importlib
import inspect
import pickle
import pydoc

import pytest

import tenon as tn
from tenon import _core, _namespaces

# Read before any test has defined an operator.
FUNCTIONS, METHODS = _core.table_functions(), _core.table_methods()


def test_every_function_of_the_table_is_in_its_namespace():
    names = [name for name in FUNCTIONS if "::" not in name]
    assert "add" in names
    for name in names:
        module, _, attribute = f"tenon.{name}".rpartition(".")
        found = getattr(importlib.import_module(module), attribute)
        is_wrapper = inspect.isfunction(found)
        assert found.__qualname__ == (attribute if is_wrapper else name)


def test_every_method_of_the_table_is_on_tensor():
    assert "add_" in METHODS
    assert [name for name in METHODS if not hasattr(tn.Tensor, name)] == []


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("add", ("tenon", "add")),
        ("nn.functional.gelu", ("tenon.nn.functional", "gelu")),
        ("mxnet::Activation", ("tenon.mxnet.nd", "Activation")),
        ("tf::abs", ("tenon.tf.math", "abs")),
        ("mindspore::abs", ("tenon.mindspore", "abs")),
    ],
)
def test_a_name_decides_its_module(name, place):
    assert _namespaces._locate(name) == place


def test_a_submodule_can_be_the_first_import(run_python):
    assert run_python("from tenon.nn.functional import gelu; print(gelu.__name__)") == "gelu"


def test_importing_loads_neither_numpy_nor_json(run_python):
    program = "import sys, tenon; print({'numpy', 'json', 'inspect'} & set(sys.modules))"
    assert run_python(program) == "set()"


def test_all_lists_exactly_the_public_names():
    assert sorted(tn.__all__) == [name for name in dir(tn) if not name.startswith("_")]


def test_a_dialect_is_reached_by_module_and_by_name():
    x = tn.tensor([-1.0, 2.0])
    assert tn.mxnet.nd.Activation(x, act_type="relu").tolist() == [0, 2]
    assert tn.call("mxnet::Activation", x, act_type="relu").tolist() == [0, 2]


@pytest.mark.parametrize("function", [tn.call, tn.schema])
@pytest.mark.parametrize("name", ["no_such_operator", "add\0"])
def test_an_unknown_name_is_refused(function, name):
    with pytest.raises(ValueError, match="no operator named"):
        function(name)


@pytest.mark.parametrize("function", [tn.call, tn.schema])
def test_a_misspelt_name_gets_a_suggestion(function):
    with pytest.raises(ValueError, match=r"named 'sigmiod'; did you mean 'sigmoid'\?$"):
        function("sigmiod")


def test_schema_describes_the_parameters():
    schema = tn.schema("add")
    assert schema["name"] == "add"
    parameters = schema["overloads"][0]["params"]
    assert [parameter["name"] for parameter in parameters] == ["input", "other", "alpha"]


def test_help_shows_the_table_text():
    overload = tn.schema("add")["overloads"][0]
    for function in (tn.add, tn.Tensor.add, tn.ones(1).add):
        assert overload["signature"] in function.__doc__
        assert overload["doc"] in pydoc.render_doc(function)


def test_operators_pickle_by_name():
    for function in (tn.add, tn.nn.functional.gelu, tn.Tensor.add_):
        assert pickle.loads(pickle.dumps(function)) is function


def test_a_function_in_a_class_does_not_bind():
    class Layer:
        activation = tn.neg

    assert Layer().activation(tn.tensor(2)).item() == -2


def test_a_deferred_subpackage_loads_on_first_use(run_python):
    program = (
        "import sys, tenon; before = 'tenon.nn' in sys.modules; "
        "print(before, 'nn' in dir(tenon), tenon.nn.functional.gelu.__name__)"
    )
    assert run_python(program) == "False True gelu"


def test_unpickling_an_operator_loads_its_subpackage(run_python):
    stored = pickle.dumps(tn.nn.functional.gelu)
    program = f"import pickle, tenon; print(pickle.loads({stored!r}) is tenon.nn.functional.gelu)"
    assert run_python(program) == "True"


def test_an_unknown_attribute_is_an_attribute_error():
    with pytest.raises(AttributeError, match="'tenon' has no attribute 'nnn'"):
        _ = tn.nnn
