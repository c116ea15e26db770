"""Dtypes, their limits, and devices."""

import pickle

import numpy as np
import pytest

import tenon as tn


def test_a_dtype_describes_itself_as_numpy_does(numpy_dtype_name):
    ours, theirs = getattr(tn, numpy_dtype_name), np.dtype(numpy_dtype_name)
    assert ours.itemsize == theirs.itemsize
    assert ours.is_floating_point == (theirs.kind == "f")
    assert ours.is_complex == (theirs.kind == "c")
    assert ours.is_signed == (theirs.kind not in "bu")
    assert repr(ours) == f"tenon.{numpy_dtype_name}"


def test_aliases():
    assert (tn.short, tn.int, tn.long) == (tn.int16, tn.int32, tn.int64)
    assert (tn.half, tn.float, tn.double) == (tn.float16, tn.float32, tn.float64)
    assert (tn.cfloat, tn.cdouble) == (tn.complex64, tn.complex128)


def test_constants_survive_pickling():
    for constant in (tn.bfloat16, tn.strided, tn.channels_last, tn.device("meta")):
        assert pickle.loads(pickle.dumps(constant)) == constant


def test_promote_types():
    assert tn.promote_types(tn.uint8, tn.int8) is tn.int16
    assert tn.promote_types(tn.float16, tn.bfloat16) is tn.float32
    with pytest.raises(TypeError, match="expected a dtype"):
        tn.promote_types(tn.int8, "int8")


@pytest.mark.parametrize("name", ["float16", "float32", "float64", "complex64", "complex128"])
def test_finfo_agrees_with_numpy(name):
    ours, theirs = tn.finfo(getattr(tn, name)), np.finfo(name)
    for field in ("bits", "eps", "min", "max", "tiny", "smallest_normal"):
        assert getattr(ours, field) == float(getattr(theirs, field))
    assert ours.resolution == 10.0**-theirs.precision


def test_finfo_of_bfloat16():
    info = tn.finfo(tn.bfloat16)
    assert (info.eps, info.max, info.tiny) == (2**-7, float.fromhex("0x1.fep127"), 2**-126)


@pytest.mark.parametrize("name", ["uint8", "int8", "int16", "int32", "int64"])
def test_iinfo_agrees_with_numpy(name):
    ours, theirs = tn.iinfo(getattr(tn, name)), np.iinfo(name)
    assert (ours.bits, ours.min, ours.max) == (theirs.bits, theirs.min, theirs.max)


def test_limits_of_the_wrong_kind_are_refused():
    with pytest.raises(TypeError, match="int8"):
        tn.finfo(tn.int8)
    with pytest.raises(TypeError, match="bool"):
        tn.iinfo(tn.bool)


def test_devices():
    assert tn.ones(1).device == tn.device("cpu") != tn.device("meta")
    assert (str(tn.device("cpu")), repr(tn.device("cpu"))) == ("cpu", "device(type='cpu')")
    with pytest.raises(RuntimeError, match="abacus"):
        tn.device("abacus")
