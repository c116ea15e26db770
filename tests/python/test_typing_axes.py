"""Axis classes and the types of tensors, at run time."""

import pickle
from typing import Any, TypeVar, TypeVarTuple, get_args

import pytest

import tenon as tn
from tenon import Float32, Tensor
from tenon.errors import ArgumentError, DTypeError, ShapeError


class Batch(tn.Axis): ...


class Time(tn.Axis): ...


Steps = Tensor[Float32, Batch, Time]
Rest = TypeVarTuple("Rest")


def test_an_axis_serves_wherever_its_name_does(no_leak):
    x = tn.arange(6.0).view(2, 3).named(Batch, Time)
    assert x.names == ("Batch", "Time")
    assert (x.size(Time), x.stride(Batch)) == (3, 3)
    assert x.sum(Time).tolist() == x.sum("Time").tolist() == [3, 12]
    assert x.sum([Batch, -1]).item() == 15
    assert x.permute(Time, 0).names == ("Time", "Batch")
    assert x.unnamed().named([..., Time]).names == (None, "Time")
    assert x.flatten(name=Batch).rename_dim(Batch, Time).names == ("Time",)
    assert tn.cat([x, x], dim=Time).shape == (2, 6)
    assert tn.tensordot(x, x, ([Time], [Time])).shape == (2, 2)
    assert tn.nn.Softmax(Batch)(x).sum(0).tolist() == pytest.approx([1, 1, 1])


def test_only_a_direct_subclass_is_an_axis():
    with pytest.raises(ArgumentError, match="expected a tensor, number"):
        tn.ones(2).named(tn.Axis)
    with pytest.raises(ArgumentError, match="use the class"):
        Batch(8)
    with pytest.raises(ArgumentError, match="not the axis Batch"):

        class Smaller(Batch): ...


def test_types_can_be_subscripted():
    assert get_args(Steps) == (Float32, Batch, Time)
    assert get_args(tn.nn.Parameter[Float32, Time] | None)[1] is type(None)
    assert get_args(tn.dtype[Float32]) == (Float32,)
    assert pickle.loads(pickle.dumps(Steps)) == Steps


@pytest.mark.parametrize(
    ("type", "names"),
    [
        (Steps, ("Batch", "Time")),
        (Tensor[Any, Any, Time], (None, "Time")),
        (Tensor[tn.DType, Batch, TypeVar("Other")], ("Batch", None)),
        (Tensor[Float32, *tuple[Any, ...], Time], (None, "Time")),
        (Tensor[Float32, Batch, *Rest, Time], ("Batch", "Time")),
        (Tensor, (None, None)),
    ],
)
def test_refine_adds_the_names(type, names):
    x = tn.ones(2, 3)
    refined = x.refine(type)
    assert (refined.names, refined.data_ptr(), x.names) == (names, x.data_ptr(), (None, None))


def test_refine_keeps_a_tensor_that_has_its_names():
    weight = tn.ones(2, 3).named(Batch, Time).requires_grad_()
    assert weight.refine(Steps) is weight


@pytest.mark.parametrize(
    ("type", "error", "words"),
    [
        (Tensor[tn.Int64, Batch, Time], DTypeError, r"expected tenon.int64, got f32\[Batch=2,3\]"),
        (Tensor[Float32, Time, Batch], ShapeError, r"expected the axes \[Time,Batch\], got f32"),
        (Tensor[Float32, Batch], ShapeError, r"the axes \[Batch\]"),
        (Tensor[Float32], ShapeError, r"the axes \[\]"),
        (Tensor[Any, Any, Any, Any, *Rest], ShapeError, r"the axes \[\?,\?,\?,...\]"),
        (Tensor[Batch, Time], ArgumentError, "a dtype class"),
        (Tensor[tn.float32, Batch, Time], ArgumentError, "a dtype class"),
        (Tensor[Float32, "Batch", Time], ArgumentError, "a subclass of Axis"),
        (Tensor[Float32, *Rest, *Rest], ArgumentError, "only one run"),
        (Float32, ArgumentError, "a type such as"),
    ],
)
def test_refine_refuses(type, error, words):
    with pytest.raises(error, match=words):
        tn.ones(2, 3).named(Batch, None).refine(type)
