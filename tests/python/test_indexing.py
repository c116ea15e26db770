"""x[...] reads and writes the elements that NumPy's does."""

import numpy as np
import pytest
from hypothesis import given, settings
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


@st.composite
def advanced_items(draw, shape):
    """Indices that cover every axis of `shape`, and whose arrays broadcast to [..., length]."""
    length = draw(st.integers(0, 3))
    items, axis = [], 0
    while axis < len(shape):
        size = shape[axis]
        kind = draw(st.sampled_from(["all", "slice", "int", "new", "bool"] + ["array", "mask"] * 2))
        if kind in ("new", "bool"):
            items.append(None if kind == "new" else length > 0)
            continue
        sizes = shape[axis : axis + (draw(st.integers(1, 2)) if kind == "mask" else 1)]
        count = int(np.prod(sizes))
        if kind == "mask" and count >= length:
            items.append(np.reshape(draw(st.permutations(range(count))), sizes) < length)
        elif kind == "array" and size:
            own = draw(st.sampled_from([(length,), (1,), (2, 1), (2, length)]))
            dtype = draw(st.sampled_from([np.int64, np.int32]))
            items.append(draw(arrays.arrays(dtype, own, elements=st.integers(-size, size - 1))))
        elif kind == "int" and size:
            items.append(draw(st.integers(-size, size - 1)))
        else:
            items += [ALL if kind == "all" else forwards(draw(st.slices(n))) for n in sizes]
        axis += len(sizes)
    return items


def without_integers(array, items):
    """As in PyTorch, integers apply first. NumPy would count them among the arrays."""
    integers, rest = [], []
    for item in items:
        if type(item) is int:
            integers.append(item)
            continue
        rest.append(item)
        if item is not None and not isinstance(item, bool):
            integers += [ALL] * (item.ndim if getattr(item, "dtype", None) == np.bool_ else 1)
    return array[(*integers, ...)], tuple(rest)


@st.composite
def advanced_case(draw):
    """An array in any layout, indices for NumPy, and the same in any of their other spellings."""
    shape = draw(arrays.array_shapes(min_dims=1, max_dims=4, min_side=0, max_side=5))
    dtype = draw(st.sampled_from([np.int8, np.int16, np.float32, np.int64, np.complex128]))
    array = np.arange(np.prod(shape)).astype(dtype).reshape(shape)
    array = np.flip(array, draw(st.lists(st.integers(0, len(shape) - 1), unique=True)))
    array = array.transpose(draw(st.permutations(range(len(shape)))))
    items = draw(advanced_items(array.shape))
    spelled = [
        draw(st.sampled_from([np.array, tn.tensor] + [np.ndarray.tolist] * (item.size > 0)))(item)
        if isinstance(item, np.ndarray)
        else item
        for item in items
    ]
    whole = [at for at, item in enumerate(items) if item is ALL]
    if whole and draw(st.booleans()):
        spelled[draw(st.sampled_from(whole))] = ...
    return array, items, tuple(spelled)


def tensor_in_layout_of(array):
    if array.size == 0:
        return tn.tensor(array)
    flipped = [axis for axis, stride in enumerate(array.strides) if stride < 0]
    return tn.from_numpy(np.flip(np.flip(array, flipped).copy(order="K"), flipped))


@settings(max_examples=400)
@given(advanced_case())
def test_reading_with_any_mixture_of_indices(case):
    array, items, spelled = case
    view, rest = without_integers(array, items)
    assert_same(tensor_in_layout_of(array)[spelled], view[rest])


@settings(max_examples=400)
@given(advanced_case(), st.sampled_from(["number", "whole", "row"]))
def test_writing_with_any_mixture_of_indices(case, form):
    array, items, spelled = case
    tensor = tensor_in_layout_of(array)
    view, rest = without_integers(array, items)
    sizes = view[rest].shape
    # A value follows from its place, so the order of writes to one place does not matter.
    value = -1 if form == "number" else np.array(-1 - view[rest])
    if form == "row" and not any(getattr(item, "dtype", np.bool_) != np.bool_ for item in rest):
        value = np.arange(np.prod(sizes[-1:]), dtype=array.dtype).reshape(sizes[-1:])
    tensor[spelled] = value if form == "number" else tn.tensor(value)
    view[rest] = value
    assert_same(tensor, array)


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
def test_positions_may_be_a_list_tensor_or_array(kind):
    tensor = tn.tensor(cube())
    positions = [1, -1, 0, -2]
    assert_same(tensor[kind(positions)], cube()[positions])
    assert_same(tensor[None, :, kind(positions), 1:], cube()[None, :, positions, 1:])
    assert_same(tensor[1, ..., kind(positions)], cube()[1][..., positions])


@pytest.mark.parametrize("dtype", ["int8", "int16", "uint16", "uint32", "uint64", ">u4"])
def test_an_array_of_positions_may_have_any_width(dtype):
    assert_same(tn.tensor(cube())[np.array([1, 0], dtype)], cube()[[1, 0]])


def test_integers_apply_before_the_tensors_are_placed():
    assert_same(tn.tensor(cube())[0, :, [1, 2]], cube()[0][:, [1, 2]])


def test_a_short_list_of_indices_is_a_tuple():
    tensor = tn.tensor(cube())
    assert_same(tensor[[ALL, 0]], cube()[:, 0])
    assert_same(tensor[[[0, 1], tn.tensor([2, 0])]], cube()[[0, 1], [2, 0]])
    assert_same(tensor[[[0, 1], [1, 0]], ...], cube()[[[0, 1], [1, 0]]])


def test_an_index_may_be_the_tensor_that_is_written():
    x = tn.tensor([1, 2, 3, 0])
    x[x] = x + 1
    assert x.tolist() == [1, 2, 3, 4]
    mask = tn.tensor([[False, True], [False, False]])
    mask[mask.T] = True
    assert mask.tolist() == [[False, True], [True, False]]


def test_a_mask_gives_an_unknown_size_without_data():
    x = tn.zeros(2, 3, device="meta")
    assert x[:, x[0].long()].shape == (2, 3)
    assert x[x > 0].ndim == 1
    x[x > 0] = 1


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
    x[[0]] = np.array([1, 2])
    x[True] = x.long()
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
        ([0, -3], IndexError, r"-3 is out of range for axis 0 of input i64\[2,3,4\], of size 2"),
        (([0], [1], [-(2**63)]), IndexError, "-9223372036854775808 is out of range for axis 2"),
        (([0], slice(0, 0), [4]), IndexError, "4 is out of range"),
        (np.array([2**64 - 1], "uint64"), IndexError, "out of range"),
        ([0.5], IndexError, "integers"),
        ([True, False, True], IndexError, r"mask bool\[3\] does not match"),
        (([0, 1], [0, 1, 2]), IndexError, "cannot broadcast indices"),
        (([0, 1], False), IndexError, "cannot broadcast indices"),
        (np.zeros((1,) * 15, dtype=int), RuntimeError, "16"),
        ((True,) * 33, IndexError, "32 indices"),
    ],
)
def test_a_bad_index_is_refused_with_its_cause(index, exception, message):
    with pytest.raises(exception, match=message):
        tn.tensor(cube())[index]


def test_a_bad_write_changes_nothing():
    x = tn.zeros(2)
    with pytest.raises(IndexError, match="index 2 is out of range"):
        x[[0, 2]] = 1
    with pytest.raises(RuntimeError, match="1 != 2"):
        x[[True, False]] = tn.ones(2)
    with pytest.raises(TypeError, match="dtype of input"):
        x[[0]] = tn.tensor([1])
    with pytest.raises(RuntimeError, match="3"):
        x[:] = tn.ones(3)
    with pytest.raises(TypeError, match="NoneType"):
        x[0] = None
    with pytest.raises(TypeError, match="deleted"):
        del x[0]
    assert x.tolist() == [0, 0]


@pytest.mark.parametrize("index", [0, slice(1), [0], [True, False]])
def test_a_number_beyond_float16_is_written_as_infinity(index):
    x = tn.zeros(2, dtype=tn.float16)
    x[index] = -1e9
    assert x.tolist() == [-np.inf, 0]
    x[index] = np.uint32(3)
    assert x.tolist() == [3, 0]
    with pytest.raises(tn.TenonError, match="complex"):
        x[index] = 1j


def test_indices_on_the_cpu_serve_a_tensor_elsewhere():
    x = tn.zeros(4, 3, dtype=tn.float16, device="meta")
    x[[0, 2]] = [1, 2, 3]
    x[[True, False, True, False]] = 1
    assert x[[0, 2], np.array([1, 1])].shape == (2,)
    assert x[:, tn.tensor([1])].device == x.device
