"""Tensors from Python data."""

import array
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

import tenon as tn

pytestmark = pytest.mark.usefixtures("no_leak")

SHARED_DTYPES = (
    arrays.boolean_dtypes()
    | arrays.integer_dtypes(endianness="=")
    | arrays.unsigned_integer_dtypes(sizes=8)
    | arrays.floating_dtypes(endianness="=")
    | arrays.complex_number_dtypes(endianness="=")
)


@given(arrays.arrays(SHARED_DTYPES, arrays.array_shapes(min_dims=0, max_dims=4, max_side=3)))
def test_nested_lists_make_the_round_trip(source):
    tensor = tn.tensor(source.tolist(), dtype=getattr(tn, source.dtype.name))
    np.testing.assert_array_equal(tensor.numpy(), source, strict=True)
    assert repr(tensor.tolist()) == repr(source.tolist())


@pytest.mark.parametrize(
    ("data", "dtype", "shape"),
    [
        (True, tn.bool, ()),
        ([True, 2], tn.int64, (2,)),
        ([1, 2.0], tn.float32, (2,)),
        ([2**70, 1.0], tn.float32, (2,)),
        ([[1.0], [2j]], tn.complex64, (2, 1)),
        ([], tn.float32, (0,)),
        ([[], []], tn.float32, (2, 0)),
        (range(3), tn.int64, (3,)),
        (np.float16(1), tn.float16, ()),
        ([np.int8(1), np.uint8(1)], tn.int16, (2,)),
        ([np.float64(1), 2j], tn.complex128, (2,)),
        ([np.ones(2, np.int32), np.ones(2, np.int32)], tn.int32, (2, 2)),
        (array.array("d", [1, 2]), tn.float64, (2,)),
    ],
)
def test_the_dtype_is_inferred_as_in_pytorch(data, dtype, shape):
    tensor = tn.tensor(data)
    assert (tensor.dtype, tensor.shape) == (dtype, shape)


def test_one_element_tensors_serve_as_numbers():
    tensor = tn.tensor([tn.tensor(1.5, dtype=tn.float64), tn.tensor([2]), tn.tensor(True)])
    assert (tensor.dtype, tensor.tolist()) == (tn.float64, [1.5, 2, 1])


def test_int64_never_passes_through_a_double():
    values = [2**53 + 1, 2**63 - 1, -(2**63)]
    assert tn.tensor(values).tolist() == values


def test_numbers_are_converted_to_the_dtype_asked_for():
    assert tn.tensor([1.9, -1.9, True], dtype=tn.int8).tolist() == [1, -1, 1]
    assert tn.tensor([-1, 255], dtype=tn.uint8).tolist() == [255, 255]
    assert tn.tensor([0.0, 0.5, 1j, 2**70], dtype=tn.bool).tolist() == [False, True, True, True]
    assert tn.tensor(1 + 2**-7 + 2**-10, dtype=tn.bfloat16).item() == 1 + 2**-7


@pytest.mark.parametrize(
    ("data", "dtype", "exception", "message"),
    [
        ([[1, 2], [3]], None, ValueError, "ragged: expected 2 items along axis 1, got 1"),
        ([[1], 2], None, ValueError, "ragged"),
        ([1, [2]], tn.int64, ValueError, "ragged"),
        ([[], [1]], None, ValueError, "ragged"),
        ([1, None], None, TypeError, "NoneType"),
        (["1"], tn.float32, TypeError, "str"),
        (b"12", None, TypeError, "bytes"),
        ({1: 2}, None, TypeError, "dict"),
        ([2**63], None, OverflowError, "overflows int64"),
        ([256], tn.uint8, RuntimeError, "256 cannot be converted to uint8"),
        ([-129], tn.int8, RuntimeError, "overflow"),
        ([math.nan], tn.int32, RuntimeError, "overflow"),
        ([2.0**63], tn.int64, RuntimeError, "overflow"),
        ([1j], tn.float32, TypeError, "complex"),
        ([1], "float32", TypeError, "expected a dtype"),
        (np.zeros(2, np.uint16), None, TypeError, "uint16"),
        (np.zeros(2, object), None, TypeError, "no dtype"),
        (np.zeros((1,) * 17), None, ValueError, "limit is 16"),
    ],
)
def test_bad_data_is_refused_with_its_cause(data, dtype, exception, message):
    with pytest.raises(exception, match=message):
        tn.tensor(data, dtype=dtype)


def test_nesting_stops_at_the_rank_limit():
    deepest = np.zeros((1,) * 16).tolist()
    assert tn.tensor(deepest).ndim == 16
    endless = []
    endless.append(endless)
    for data in ([deepest], endless):
        with pytest.raises(ValueError, match="limit of 16"):
            tn.tensor(data)


def test_a_list_that_shrinks_while_being_read_is_an_error():
    class Shrinker:
        def __index__(self):
            data.clear()
            return 1

    data = [Shrinker(), 2, 3]
    with pytest.raises(IndexError):
        tn.tensor(data)


def test_tensor_copies_and_as_tensor_shares():
    source = np.zeros(2)
    copied, shared = tn.tensor(source), tn.as_tensor(source)
    again = tn.tensor(shared)
    source[0] = 1
    assert (copied.tolist(), again.tolist(), shared.tolist()) == ([0, 0], [0, 0], [1, 0])


def test_tensor_cuts_the_graph_and_as_tensor_keeps_it():
    x = tn.tensor([1.0], requires_grad=True)
    assert not tn.tensor(x).requires_grad
    assert tn.as_tensor(x) is x
    assert tn.as_tensor(x, dtype=tn.float64).grad_fn is not None


def test_device_and_requires_grad_are_honoured():
    x = tn.tensor([[1, 2]], dtype=tn.float64, device="meta", requires_grad=True)
    assert (x.device.type, x.dtype, x.shape, x.is_leaf) == ("meta", tn.float64, (1, 2), True)
    assert x.requires_grad
    with pytest.raises(RuntimeError, match="floating"):
        tn.tensor([1], requires_grad=True)
