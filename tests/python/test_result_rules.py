"""The shape and dtype rules that the schema gives to type checkers hold when a call runs."""

import os

import pytest
from result_rules import dtype_holds, shape_holds
from varied_calls import varied_calls

import tenon as tn

TRIES = int(os.environ.get("TENON_RULE_TRIES", "80"))
RULED = [
    pytest.param(op, overload, id=overload["c_name"])
    for op in tn.schema()["ops"]
    for overload in op["overloads"]
    if overload["name"] == op["name"]
    and "c_name" in overload
    and any({"shape", "dtype"} & result.keys() for result in overload["results"])
]


@pytest.mark.parametrize(("op", "overload"), RULED)
def test_rules_hold_near_the_examples(op, overload):
    params = {param["name"]: param for param in overload["params"]}
    calls = 0
    for arguments, results in varied_calls(op, overload, TRIES):
        calls += 1
        for declared in overload["results"]:
            if not isinstance(result := results.get(declared["name"]), tn.Tensor):
                continue
            if rule := declared.get("shape"):
                assert shape_holds(rule, arguments, params, result), (rule, arguments, result)
            if rule := declared.get("dtype"):
                assert dtype_holds(rule, arguments, result), (rule, arguments, result)
    assert calls


@pytest.mark.parametrize(
    ("name", "shape", "dtype"),
    [
        ("add", "broadcast", "promote"),
        ("exp", "identity", "float"),
        ("sum", "reduction", "widen"),
        ("tf::reduce_sum", "strict_reduction", "promote"),
        ("matmul", "matmul", "promote"),
        ("zeros", "creation", "float32"),
        ("reshape", "reshape", "promote"),
        ("transpose", "transpose", "promote"),
        ("nn.functional.linear", "linear", "promote"),
        ("nn.functional.softmax", "identity", "promote"),
    ],
)
def test_common_operators_have_rules(name, shape, dtype):
    (result,) = tn.schema(name)["overloads"][0]["results"]
    assert result["shape"]["rule"] == shape
    assert dtype in (result["dtype"].get("rule"), result["dtype"].get("fixed"))


@pytest.mark.parametrize("name", ["l1_loss", "mse_loss", "huber_loss"])
def test_a_weighted_loss_promotes_in_two_steps(name):
    """That differs from one step only where three dtypes and two ranks meet."""
    scalar = tn.tensor(1.0, dtype=tn.float64)
    arguments = {"input": tn.tensor([1, 2]), "target": scalar, "weight": tn.ones(2)}
    loss = tn.call(f"nn.functional.{name}", **arguments)
    (result,) = tn.schema(f"nn.functional.{name}")["overloads"][0]["results"]
    assert loss.dtype is tn.float64
    assert dtype_holds(result.get("dtype", {}), arguments, loss)


def test_a_definition_cannot_declare_rules():
    with pytest.raises(tn.errors.DefinitionError, match="only the built-in table"):
        tn.define("op claims(x: Tensor) -> Tensor { kind composite; typed scalar; forward x }")
