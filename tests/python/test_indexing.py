"""x[...] reads and writes the elements that NumPy's does."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import tenon as tn

pytestmark = pytest.mark.usefixtures("no_leak")


def forwards(index):
    if isinstance(index, tuple):
        return tuple(forwards(each) for each in index)
    if isinstance(index, slice) and index.step is not None:
        return slice(index.start, index.stop, abs(index.step))
    return index


@st.composite
def array_and_index(draw):
    shape = draw(arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4))
    index = draw(arrays.basic_indices(shape, allow_newaxis=True))
    return np.arange(np.prod(shape, dtype=int)).reshape(shape), forwards(index)


def cube():
    return np.arange(24).reshape(2, 3, 4)


def assert_same(tensor, array):
    np.testing.assert_array_equal(tensor.numpy(), array, strict=True)


@given(array_and_index())
def test_reading(case):
    array, index = case
    assert_same(tn.tensor(array)[index], array[index])


@given(array_and_index(), st.booleans())
def test_writing(case, is_number):
    array, index = case
    tensor = tn.tensor(array)
    value = -1 if is_number else -1 - np.array(array[index])
    tensor[index] = value if is_number else tn.tensor(value)
    array[index] = value
    assert_same(tensor, array)


ALL = slice(None)


@pytest.mark.parametrize(
    "index",
    [
        True,
        False,
        np.True_,
        (ALL, True),
        (..., False),
        (ALL, True, False),
        (ALL, True, ALL, True),
        (ALL, True, None, False),
        (ALL, True, 1),
        np.int16(-1),
        slice(-(10**30), 10**30),
        slice(None, -(10**30)),
        slice(1, None, 10**30),
    ],
    ids=repr,
)
def test_bools_and_extreme_slices(index):
    array, tensor = cube(), tn.tensor(cube())
    assert_same(tensor[index], array[index])
    tensor[index] = array[index] = -1
    assert_same(tensor, array)


@pytest.mark.parametrize("kind", [list, tn.tensor, np.array, lambda x: tn.tensor(x).int()])
def test_one_list_of_positions_can_be_read(kind):
    tensor = tn.tensor(cube())
    positions = [1, -1, 0, -2]
    assert_same(tensor[kind(positions)], cube()[positions])
    assert_same(tensor[None, :, kind(positions), 1:], cube()[None, :, positions, 1:])
    assert_same(tensor[1, ..., kind(positions)], cube()[1][..., positions])


def test_no_positions_give_an_empty_axis():
    assert tn.tensor(cube())[:, []].shape == (2, 0, 4)


def test_a_tensor_without_axes_is_an_integer():
    tensor = tn.tensor(cube())
    assert_same(tensor[tn.tensor(1), tn.tensor(1) :], cube()[1, 1:])


def test_basic_indices_give_views_and_bools_give_copies():
    x = tn.zeros(2, 2)
    for index in (..., (), ALL):
        assert x[index] is not x
        x[index].add_(1)
    x[True].add_(100)
    x[0, 1] += 1
    assert x.tolist() == [[3, 4], [3, 3]]


def test_what_is_written_is_broadcast_and_converted():
    x = tn.zeros(3, 2)
    x[:] = tn.tensor([[[1, 2]]])
    x[1] = [3, 4]
    x[2] = np.array([5, 6])
    assert x.tolist() == [[1, 2], [3, 4], [5, 6]]


def test_gradients_flow_through_reading_and_writing():
    x = tn.tensor([1.0, 2.0, 3.0], requires_grad=True)
    y = x * 1
    y[0] = 5 * x[2]
    (y.sum() + x[[1, -2]].sum()).backward()
    assert x.grad.tolist() == [0, 3, 6]


@pytest.mark.parametrize(
    ("index", "exception", "message"),
    [
        (2, IndexError, "2"),
        ((0, -4), IndexError, "-4"),
        ((0, 0, 0, 0), IndexError, "too many indices"),
        ((..., ...), IndexError, "one ellipsis"),
        ((None,) * 14, RuntimeError, "16"),
        ((None,) * 65, IndexError, "limit"),
        (slice(None, None, -1), ValueError, "step must be positive"),
        (slice(None, None, 0), ValueError, "step"),
        (1.0, IndexError, "1.0"),
        ("a", IndexError, "str"),
        (2**70, OverflowError, "int64"),
        ([0, -3], IndexError, "-3 is out of range for an axis of size 2"),
        ([0.5], IndexError, "integers"),
        ([True, False], IndexError, "mask"),
        ([[0]], IndexError, "more than one axis"),
        (([0], [0]), IndexError, "more than one tensor or list"),
        (([0], True), IndexError, "bool beside"),
    ],
)
def test_a_bad_index_is_refused_with_its_cause(index, exception, message):
    with pytest.raises(exception, match=message):
        tn.tensor(cube())[index]


def test_a_bad_write_changes_nothing():
    x = tn.zeros(2)
    with pytest.raises(IndexError, match="writing through a tensor or list"):
        x[[0]] = 1
    with pytest.raises(RuntimeError, match="3"):
        x[:] = tn.ones(3)
    with pytest.raises(TypeError, match="NoneType"):
        x[0] = None
    with pytest.raises(TypeError, match="deleted"):
        del x[0]
    assert x.tolist() == [0, 0]
