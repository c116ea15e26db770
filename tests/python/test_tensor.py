"""What a tensor tells Python about itself."""

import copy
import math
import operator
import pickle
import weakref

import numpy as np
import pytest

import tenon as tn

pytestmark = pytest.mark.usefixtures("no_leak")


def test_geometry_of_a_view():
    base = tn.zeros(4, 6, dtype=tn.int16)
    view = base[1:, ::2]
    assert view.shape == view.size() == (3, 3)
    assert (view.dim(), view.ndim, view.numel(), len(view)) == (2, 2, 9, 3)
    assert (view.stride(), view.stride(-1), base.size(dim=1)) == ((6, 2), 2, 6)
    assert (view.storage_offset(), view.element_size()) == (6, 2)
    assert view.data_ptr() - base.data_ptr() == 12
    assert base.is_contiguous() and not view.is_contiguous()


def test_a_bad_axis_is_refused():
    x = tn.zeros(2, 3)
    for dim in (2, -3):
        with pytest.raises(IndexError, match="out of range"):
            x.size(dim)
    with pytest.raises(TypeError, match="float"):
        x.stride(1.0)
    with pytest.raises(TypeError, match="only argument"):
        x.size(axis=0)


def test_size_stays_a_size():
    shape = tn.zeros(2, 3, 4).shape
    assert (shape[1:].numel(), operator.add(shape, (5,)).numel(), shape[-1]) == (12, 120, 4)
    assert repr(shape) == "tenon.Size([2, 3, 4])"
    assert pickle.loads(pickle.dumps(shape)).numel() == 24


def test_one_element_converts_to_python_numbers():
    assert float(tn.tensor([[2.5]])) == 2.5
    assert int(tn.tensor(-2.5)) == -2
    assert int(tn.tensor(2**53 + 1)) == 2**53 + 1
    assert complex(tn.tensor(1 + 2j)) == 1 + 2j
    assert complex(tn.tensor(3)) == 3
    assert "abc"[tn.tensor(1)] == "b"
    assert tn.tensor(True).item() is True
    truths = [bool(tn.tensor(value)) for value in (0, 2, -0.0, math.nan, 0j, 1j)]
    assert truths == [False, True, False, True, False, True]


@pytest.mark.parametrize("convert", [float, int, bool, complex, tn.Tensor.item])
@pytest.mark.parametrize("count", [0, 2])
def test_other_sizes_do_not_convert(convert, count):
    with pytest.raises(RuntimeError, match=f"one element, got one of {count}"):
        convert(tn.zeros(count))


def test_a_conversion_that_would_lose_meaning_is_refused():
    with pytest.raises(TypeError, match="integer tensor"):
        operator.index(tn.tensor(1.0))
    with pytest.raises(TypeError, match="imaginary"):
        float(tn.tensor(1j))
    for read in (tn.Tensor.tolist, tn.Tensor.numpy, tn.Tensor.item):
        with pytest.raises(RuntimeError, match="meta"):
            read(tn.zeros(1, device="meta"))


def test_iteration_gives_rows():
    x = tn.tensor([[1, 2], [3, 4]])
    assert [row.tolist() for row in x] == [[1, 2], [3, 4]]
    assert [row.tolist() for row in reversed(x)] == [[3, 4], [1, 2]]
    for function in (len, iter):
        with pytest.raises(TypeError, match="without axes"):
            function(tn.tensor(1))


def test_text():
    assert repr(tn.tensor([1.0, 2.5])) == str(tn.tensor([1.0, 2.5])) == "tensor([1.0000, 2.5000])"
    assert f"{tn.tensor(2.5):.2f} {tn.tensor([1])}" == "2.50 tensor([1])"
    assert repr(tn.arange(10**6, 10**6 + 1000)).endswith("1000999])")


def test_hashing_is_by_identity():
    a, b = tn.ones(2), tn.ones(2)
    assert {a: "a", b: "b"}[b] == "b"


def test_a_weak_reference_dies_with_the_tensor():
    x = tn.ones(1)
    reference = weakref.ref(x)
    assert reference() is x
    del x
    assert reference() is None


def test_views_as_properties():
    z = tn.tensor([[1 + 2j, 3 + 4j]])
    assert z.T.tolist() == z.mT.tolist() == [[1 + 2j], [3 + 4j]]
    assert z.H.tolist() == z.mH.tolist() == [[1 - 2j], [3 - 4j]]
    z.real += 10
    z.imag = 0
    assert z.tolist() == [[11, 13]]


def test_data_updates_a_leaf_outside_the_graph():
    weight = tn.ones(2, requires_grad=True)
    weight.data -= 0.25
    assert (weight.tolist(), weight.is_leaf) == ([0.75, 0.75], True)


def test_assigning_data_brings_its_names():
    weight = tn.ones(2)
    weight.data = weight.named("item")
    assert weight.names == ("item",)


def test_assigning_data_changes_what_a_leaf_sees():
    weight, other = tn.ones(2, requires_grad=True), tn.zeros(3, dtype=tn.float64)
    earlier = (weight * 2).sum()
    weight.data = other
    assert (weight.data_ptr(), weight.requires_grad) == (other.data_ptr(), True)
    (weight * 3).sum().backward()
    assert weight.grad.tolist() == [3, 3, 3]
    with pytest.raises(RuntimeError, match="in place since it was used"):
        earlier.backward()
    with pytest.raises(TypeError, match="data: expected a tensor, got list"):
        weight.data = [1.0]


@pytest.mark.parametrize(
    ("method", "dtype"),
    {
        "bool": "bool", "byte": "uint8", "char": "int8", "short": "int16", "int": "int32",
        "long": "int64", "half": "float16", "bfloat16": "bfloat16", "float": "float32",
        "double": "float64", "cfloat": "complex64", "cdouble": "complex128",
    }.items(),
)  # fmt: skip
def test_a_dtype_method_converts(method, dtype):
    result = getattr(tn.tensor([0.0, 1.0]), method)()
    assert (result.dtype, result.tolist()) == (getattr(tn, dtype), [0, 1])


def test_pickle_keeps_values_and_dtype(dtype_name):
    x = tn.tensor([[0, 1, 1], [1, 0, 1]], dtype=getattr(tn, dtype_name))
    for source in (x, x.T, x[0, 1], x[:0]):
        twin = pickle.loads(pickle.dumps(source))
        assert (twin.dtype, twin.shape, twin.tolist()) == (x.dtype, source.shape, source.tolist())


def test_pickle_keeps_the_device_and_requires_grad():
    twin = pickle.loads(pickle.dumps(tn.zeros(2, device="meta", requires_grad=True)))
    assert (twin.device, twin.requires_grad) == (tn.device("meta"), True)


def test_a_pickle_of_the_wrong_length_is_refused():
    rebuild, (data, *rest) = tn.ones(2).__reduce__()
    with pytest.raises(ValueError, match="expected 8 bytes, got 7"):
        rebuild(data[1:], *rest)


def test_deepcopy_has_its_own_memory_and_gradient():
    x = tn.ones(2, requires_grad=True)
    (3 * x).sum().backward()
    twin = copy.deepcopy(x)
    x.data.zero_()
    x.grad.zero_()
    assert (twin.tolist(), twin.grad.tolist(), twin.requires_grad) == ([1, 1], [3, 3], True)
    assert copy.copy(x).data_ptr() == x.data_ptr()
    with pytest.raises(RuntimeError, match="leaf"):
        copy.deepcopy(2 * x)


def test_the_other_spellings_of_sizes_and_conversions():
    x = tn.zeros(2, 3, dtype=tn.int16)
    assert (x.ndimension(), x.nelement(), x.itemsize, x.nbytes) == (2, 6, 2, 12)
    assert x.new_tensor([1.5]).tolist() == [1]
    assert x.new_tensor([1.5], dtype=tn.float64).type_as(x).dtype == tn.int16


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize(
    "shape", [(3, 3), (2, 5), (7, 2), (9, 2), (4, 1), (3, 0), (0, 3), (3, 3, 3)]
)
def test_fill_diagonal_agrees_with_numpy(shape, wrap):
    expected = np.zeros(shape)
    np.fill_diagonal(expected, 5, wrap)
    assert tn.zeros(shape).fill_diagonal_(5, wrap).tolist() == expected.tolist()
