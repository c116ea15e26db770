"""Sharing memory with NumPy, directly and through DLPack."""

import weakref

import numpy as np
import pytest

import tenon as tn

pytestmark = pytest.mark.usefixtures("no_leak")


class LegacyProducer:
    def __init__(self, source):
        self.source = source

    def __dlpack__(self, stream=None):
        return self.source.__dlpack__()

    def __dlpack_device__(self):
        return self.source.__dlpack_device__()


IMPORTERS = {
    "buffer": tn.from_numpy,
    "versioned": tn.from_dlpack,
    "legacy": lambda array: tn.from_dlpack(LegacyProducer(array)),
}
EXPORTERS = {
    "numpy": tn.Tensor.numpy,
    "asarray": np.asarray,
    "versioned": np.from_dlpack,
    "legacy": lambda tensor: np.from_dlpack(LegacyProducer(tensor)),
}
VIEWS = {
    "whole": lambda a: a,
    "transposed": lambda a: a.T,
    "stepped": lambda a: a[1:, ::2],
    "reversed": lambda a: a[::-1, ::-2],
    "repeated": lambda a: np.lib.stride_tricks.as_strided(a, (2, 4), (0, a.itemsize)),
    "no axes": lambda a: a[1, 1, ...],
}
each_importer = pytest.mark.parametrize("load", IMPORTERS.values(), ids=IMPORTERS)
each_exporter = pytest.mark.parametrize("export", EXPORTERS.values(), ids=EXPORTERS)


def address(array):
    return array.__array_interface__["data"][0]


def test_memory_is_shared_both_ways_for_every_dtype_and_stride(numpy_dtype_name):
    for view in VIEWS.values():
        array = view((np.arange(12) % 5).reshape(3, 4).astype(numpy_dtype_name))
        for load in IMPORTERS.values():
            tensor = load(array)
            assert tensor.dtype is getattr(tn, numpy_dtype_name)
            assert (tensor.data_ptr(), tensor.tolist()) == (address(array), array.tolist())
        for export in EXPORTERS.values():
            back = export(tensor)
            assert (address(back), back.strides) == (address(array), array.strides)
            np.testing.assert_array_equal(back, array, strict=True)


def test_every_dtype_passes_through_a_capsule(dtype_name):
    tensor = tn.tensor([[0, 1, 1], [1, 0, 0]], dtype=getattr(tn, dtype_name)).T
    for source in (tensor, tensor.__dlpack__(), tensor.__dlpack__(max_version=(1, 2))):
        twin = tn.from_dlpack(source)
        assert (twin.dtype, twin.data_ptr()) == (tensor.dtype, tensor.data_ptr())
        assert twin.tolist() == tensor.tolist()


@each_importer
@each_exporter
def test_empty_arrays(load, export):
    assert export(load(np.zeros((2, 0, 3), np.int8))).shape == (2, 0, 3)


def test_writes_are_seen_on_the_other_side():
    tensor = tn.zeros(2)
    array = tensor.numpy()
    array[0] = 1
    tn.from_numpy(array)[1] = 2
    assert tensor.tolist() == array.tolist() == [1, 2]


@each_importer
def test_an_array_lives_as_long_as_any_view_of_it(load):
    array = np.arange(4.0)
    reference = weakref.ref(array)
    view = load(array)[1:]
    del array
    assert reference() is not None
    del view
    assert reference() is None


@each_exporter
def test_a_tensor_lives_as_long_as_its_array(export):
    before = tn.live_bytes()
    array = export(tn.ones(1000))
    assert tn.live_bytes() >= before + 4000
    del array
    assert tn.live_bytes() == before


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_a_capsule_is_freed_if_unused_and_can_be_used_once(version):
    before = tn.live_bytes()
    tn.ones(1000).__dlpack__(max_version=version)
    assert tn.live_bytes() == before
    capsule = tn.ones(1000).__dlpack__(max_version=version)
    tn.from_dlpack(capsule)
    with pytest.raises(ValueError, match="consumed"):
        tn.from_dlpack(capsule)


def read_only():
    return np.broadcast_to(np.arange(3.0), (2, 3))


def misaligned():
    array = np.zeros(49, np.uint8)[1:].view(np.float64)
    array[:] = range(6)
    return array.reshape(2, 3).T


def packed_field():
    return np.array([(1.5, 0), (2.5, 0)], dtype=[("x", "f4"), ("tag", "u1")])["x"]


def byte_swapped():
    return np.array([1 + 2j, 3 - 4j], dtype=np.dtype("c8").newbyteorder())


@pytest.mark.parametrize(
    ("make", "load"),
    [(make, tn.from_numpy) for make in (read_only, misaligned, packed_field, byte_swapped)]
    + [(make, tn.from_dlpack) for make in (read_only, misaligned)],
)
def test_memory_that_cannot_be_shared_is_copied(make, load):
    array = make()
    tensor = load(array)
    assert tensor.tolist() == array.tolist()
    tensor.zero_()
    assert array.tolist() == make().tolist()


def test_the_copy_argument_is_honoured():
    array, tensor = np.ones(2), tn.ones(2)
    assert tn.from_dlpack(array, copy=True).data_ptr() != address(array)
    assert tn.from_dlpack(array, copy=False).data_ptr() == address(array)
    assert address(np.from_dlpack(tensor, copy=True)) != tensor.data_ptr()
    assert address(np.array(tensor)) != tensor.data_ptr()
    with pytest.raises(BufferError, match="read-only"):
        tn.from_dlpack(read_only(), copy=False)
    with pytest.raises(ValueError, match="copy"):
        np.asarray(tensor, dtype=np.float64, copy=False)


def test_a_refused_array_is_let_go():
    array = np.zeros(2, np.uint32)
    reference = weakref.ref(array)
    for load in IMPORTERS.values():
        with pytest.raises(TypeError, match="no dtype"):
            load(array)
    del array
    assert reference() is None


def test_what_cannot_be_exchanged_is_refused():
    tracked = tn.ones(1, requires_grad=True)
    with pytest.raises(RuntimeError, match="detach"):
        tracked.numpy()
    assert tracked.numpy(force=True).tolist() == [1]
    with pytest.raises(BufferError, match="detach"):
        tracked.__dlpack__()
    with pytest.raises(TypeError, match="bfloat16"):
        tn.ones(1, dtype=tn.bfloat16).numpy()
    with pytest.raises(BufferError, match="meta"):
        tn.ones(1, device="meta").__dlpack__()
    with pytest.raises(BufferError, match="dl_device"):
        tn.ones(1).__dlpack__(dl_device=(2, 0))
    for load in (tn.from_numpy, tn.from_dlpack):
        with pytest.raises(TypeError, match="list"):
            load([1])


def test_numpy_functions_return_tensors():
    result = np.sqrt(tn.tensor([4.0])) * np.array([3.0])
    assert tn.is_tensor(result) and result.tolist() == [6]


def test_exit_is_clean_with_memory_still_shared(run_python):
    program = """
import numpy as np, tenon as tn
kept = [tn.from_numpy(np.ones(3)), tn.from_dlpack(np.ones(3)), np.from_dlpack(tn.ones(3))]
kept.append(kept)
print(len(kept))
"""
    assert run_python(program) == "4"


@each_exporter
def test_an_array_outlives_the_resizing_of_its_tensor(export):
    out = tn.ones(1000)
    array = export(out)
    tn.add(tn.zeros(5000), 2, out=out)
    tn.zeros(1000)
    assert array.tolist() == [1] * 1000
