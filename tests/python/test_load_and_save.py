"""load, save and TensorFile. tests/conformance has the files that PyTorch writes."""

import collections
import json
import math
import os
import pickle
import struct
import threading
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tenon as tn
from tenon.errors import ArgumentError, DeviceError, FileError, InvalidValueError

pytestmark = pytest.mark.usefixtures("no_leak")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.safetensors"


def spelt(value):
    """What compares equal only for the same types, order and numbers."""
    if isinstance(value, tn.Tensor):
        return "tensor", value.dtype, tuple(value.shape), repr(value.tolist())
    if isinstance(value, dict):
        return type(value), [(spelt(key), spelt(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [spelt(item) for item in value]
    return type(value), repr(value) if isinstance(value, float | complex | tn.Opaque) else value


def header_of(path):
    data = path.read_bytes()
    return json.loads(data[8 : 8 + struct.unpack("<Q", data[:8])[0]])


def write_safetensors(path, header, data=b""):
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def write_structure(path, structure):
    text = structure if isinstance(structure, str) else json.dumps(structure)
    tensor = {"dtype": "U8", "shape": [1], "data_offsets": [0, 1]}
    write_safetensors(path, {"__metadata__": {"tenon.structure": text}, "w": tensor}, b"\7")


def write_checkpoint(path, value):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps(value, 2))


def test_a_dict_of_tensors_comes_back_in_order(path, dtype_name):
    if dtype_name == "complex128":  # which safetensors lacks
        path = path.with_suffix(".npz")
    values = tn.arange(6).reshape(2, 3).to(getattr(tn, dtype_name))
    tensors = {"z": values.T, "é.a": values[1, 2], "": values[:0], "b": tn.ones(1, dtype=tn.int8)}
    tn.save(tensors, path)
    assert spelt(tn.load(path)) == spelt(tensors)
    assert b"tenon.structure" not in path.read_bytes()


@pytest.mark.parametrize("spelling", [str, os.fsencode, lambda path: path])
def test_a_path_is_str_bytes_or_pathlike(path, spelling):
    tn.save({"a": tn.ones(1)}, spelling(path))
    assert list(tn.load(spelling(path))) == ["a"]


def test_numpy_files_cross_both_ways(tmp_path):
    array = np.arange(6.0).reshape(2, 3)
    np.save(tmp_path / "in.npy", array)
    tn.save(tn.load(tmp_path / "in.npy"), tmp_path / "out.NPY")
    np.testing.assert_array_equal(np.load(tmp_path / "out.NPY"), array, strict=True)
    np.savez(tmp_path / "in.npz", a=array, b=array.T)
    tn.save(tn.load(tmp_path / "in.npz"), tmp_path / "out.npz")
    with np.load(tmp_path / "out.npz") as arrays:
        assert (list(arrays), arrays["b"].tolist()) == (["a", "b"], array.T.tolist())


def test_a_lone_tensor_comes_back_alone(path):
    tn.save(tn.ones(2, requires_grad=True) * 2, path)
    assert tn.load(path).tolist() == [2, 2] and not tn.load(path).requires_grad


def test_the_stored_structure_is_as_documented(path):
    value = {"model": {"w": tn.ones(1)}, "state": {0: [tn.ones(1), (0.5, math.inf)]}, "step": 3}
    tn.save(value, path, metadata={"note": "x"})
    header = header_of(path)
    metadata = header.pop("__metadata__")
    assert (list(header), metadata["note"]) == (["model.w", "state.0.0"], "x")
    state = [{"tensor": "state.0.0"}, {"tuple": [0.5, {"float": "inf"}]}]
    entries = [
        ["model", {"dict": [["w", {"tensor": "model.w"}]]}],
        ["state", {"dict": [[0, state]]}],
        ["step", 3],
    ]
    assert json.loads(metadata["tenon.structure"]) == {"version": 1, "value": {"dict": entries}}


def test_every_node_of_version_1_is_read(path):
    nodes = [
        ({"tensor": "w", "later": 1}, tn.tensor([7], dtype=tn.uint8)),
        ({"int": "-0x10000000000000000"}, -(2**64)),
        ({"float": "nan"}, math.nan),
        ({"complex": [-0.0, {"float": "-inf"}]}, complex(-0.0, -math.inf)),
        ({"str": "edb280"}, "\udc80"),
        ({"bytes": "00ff"}, b"\0\xff"),
        ({"bytearray": "01"}, bytearray(b"\1")),
        ({"dtype": "bfloat16"}, tn.bfloat16),
        ({"device": "cpu"}, tn.device("cpu")),
        ({"size": [2, 3]}, tn.Size([2, 3])),
        ({"set": [1]}, {1}),
        ({"frozenset": ["a"]}, frozenset("a")),
        ({"ordered_dict": [[None, True]]}, collections.OrderedDict({None: True})),
        ({"counter": [[3, 1]]}, collections.Counter([3])),
        ({"object": "m.f"}, tn.Opaque("m.f")),
        (
            {"object": "m.C", "args": [1], "state": 2, "items": [3], "entries": [[4, 5]]},
            tn.Opaque("m.C", (1,), 2, [3], [(4, 5)]),
        ),
    ]
    write_structure(path, {"version": 1, "value": [node for node, _ in nodes]})
    expected = [value for _, value in nodes]
    assert spelt(tn.load(path)) == spelt(expected)
    tn.save(expected, path)
    assert spelt(tn.load(path)) == spelt(expected)


def test_a_run_resumes_from_its_saved_state(path):
    def start():
        model = tn.nn.Linear(3, 2)
        return model, tn.optim.AdamW(model.parameters(), lr=0.1)

    def step(model, optimizer):
        optimizer.zero_grad()
        model(tn.randn(4, 3)).square().sum().backward()
        optimizer.step()
        return model.weight.tolist()

    model, optimizer = start()
    step(model, optimizer)
    state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
    tn.save({**state, "rng": tn.get_rng_state(), "step": 1}, path)
    expected = step(model, optimizer)
    model, optimizer = start()
    saved = tn.load(path)
    model.load_state_dict(saved["model"])
    optimizer.load_state_dict(saved["optimizer"])
    tn.set_rng_state(saved["rng"])
    assert (saved["step"], step(model, optimizer)) == (1, expected)


TEXTS = st.text(st.characters(), max_size=4)
PLAIN = st.none() | st.booleans() | st.integers() | st.floats() | TEXTS | st.binary(max_size=3)


def nestings(leaves, keys):
    def containers(inner):
        lists = st.lists(inner, max_size=3)
        return lists | lists.map(tuple) | st.dictionaries(keys, inner, max_size=3)

    return st.recursive(leaves, containers, max_leaves=8)


def test_nested_values_come_back_equal(path):
    tensors = st.lists(st.floats(width=32), max_size=2).map(tn.tensor)

    @given(nestings(PLAIN | tensors, st.text("abc", min_size=1) | st.integers(-9, 2**62)))
    def check(value):
        tn.save(value, path)
        assert spelt(tn.load(path)) == spelt(value)

    check()


def test_pickled_values_load_as_pickle_gives_them(path):
    @given(nestings(PLAIN | st.complex_numbers() | st.frozensets(TEXTS), PLAIN))
    def check(value):
        write_checkpoint(path, value)
        assert spelt(tn.load(path)) == spelt(value)

    check()


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = {"a": value}
    return value


def test_nesting_has_a_limit(path):
    tn.save(nested(100), path)
    assert tn.load(path) == nested(100)
    with pytest.raises(InvalidValueError, match="at most 100 deep"):
        tn.save(nested(101), path)
    write_checkpoint(path, nested(128))
    assert tn.load(path) == nested(128)


def loop():
    value = {"a": []}
    value["a"].append(value)
    return value


class Model:
    def state_dict(self):
        return {}


@pytest.mark.parametrize(
    ("make", "options", "error", "message"),
    [
        (lambda: {"a.b": tn.ones(1), "a": {"b": tn.ones(1)}}, {}, InvalidValueError, "named 'a.b'"),
        (lambda: {1: tn.ones(1), "1": tn.ones(1)}, {}, InvalidValueError, "named '1'"),
        (loop, {}, InvalidValueError, "'a.0' contains itself"),
        (lambda: {"a": [np.ones(1)]}, {}, ArgumentError, "'a.0' has the type numpy.ndarray"),
        (Model, {}, ArgumentError, r"save its state_dict\(\)"),
        (lambda: {"a": tn.empty(1, device="meta")}, {}, tn.TenonError, "meta"),
        (dict, {"metadata": {"step": 3}}, ArgumentError, "str to str, got 'step': 3"),
        (dict, {"metadata": ["a"]}, ArgumentError, "must be a dict"),
        (dict, {"metadata": {"a": "\0"}}, InvalidValueError, "null character"),
        (dict, {"metadata": {"tenon.structure": ""}}, InvalidValueError, "reserved"),
        (dict, {"pickle_protocol": 2}, TypeError, "pickle_protocol"),
    ],
)
def test_what_cannot_be_saved_leaves_the_old_file(path, make, options, error, message):
    path.write_bytes(b"old")
    with pytest.raises(error, match=message):
        tn.save(make(), path, **options)
    assert (path.read_bytes(), os.listdir(path.parent)) == (b"old", [path.name])


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
def test_a_private_file_stays_its_owners(path):
    path.touch(0o600)
    os.chown(path, 1234, 5678)
    tn.save(tn.ones(2), path)
    facts = path.stat()
    assert (facts.st_uid, facts.st_gid, facts.st_mode & 0o777) == (1234, 5678, 0o600)


def test_numpy_formats_refuse_nesting_and_metadata(tmp_path):
    with pytest.raises(InvalidValueError, match="only tensors by name"):
        tn.save({"step": 3}, tmp_path / "a.npz")
    with pytest.raises(tn.TenonError, match="metadata"):
        tn.save({"a": tn.ones(1)}, tmp_path / "a.npz", metadata={"a": "b"})
    assert os.listdir(tmp_path) == []


def test_compress_deflates_npz_files_only(tmp_path, path):
    tn.save({"a": tn.zeros(10000)}, tmp_path / "a.npz", compress=True)
    assert (tmp_path / "a.npz").stat().st_size < 1000
    with pytest.raises(tn.TenonError, match="compress"):
        tn.save({"a": tn.zeros(1)}, path, compress=True)


W = {"tensor": "w"}


@pytest.mark.parametrize(
    ("structure", "message"),
    [
        ({"version": 2, "value": W}, "has version 2"),
        ({"version": 1, "value": [W, {"tensor": "v"}]}, "needs the tensor 'v'"),
        ({"version": 1, "value": []}, "no place for the tensor 'w'"),
        ({"version": 1, "value": [W, {"range": [1]}]}, "unknown kind"),
        ({"version": 1, "value": [W, {"tuple": "ab"}]}, "damaged"),
        ({"version": 1, "value": [W, {"dtype": "call"}]}, "damaged"),
        ({"version": 1, "value": {"dict": [[[], W]]}}, "damaged"),
        ({"version": 1, "value": {"tensor": "w", "requires_grad": True}}, "damaged"),
        ([], "damaged"),
        ("{", "damaged"),
        pytest.param("[" * 100000, "damaged", id="deep"),
    ],
)
def test_a_bad_structure_is_refused_and_the_tensors_stay_readable(path, structure, message):
    write_structure(path, structure)
    with pytest.raises(FileError, match=f"{path}: .*{message}.*TensorFile"):
        tn.load(path)
    assert tn.TensorFile(path)["w"].tolist() == [7]


def test_an_open_file_lists_and_reads_single_tensors(path):
    tn.save({"model": {"w": tn.ones(2, 3)}, "b": tn.zeros(1)}, path, metadata={"note": "é"})
    before = tn.live_bytes()
    with tn.TensorFile(path) as file:
        assert (file.format, file.metadata["note"]) == ("safetensors", "é")
        assert "tenon.structure" not in file.metadata
        assert (list(file), len(file), "b" in file, "c" in file) == (
            ["model.w", "b"],
            2,
            True,
            False,
        )
        assert (file.contents["model.w"].shape, tn.live_bytes()) == ((2, 3), before)
        assert file.get("c") is None
        weight = file["model.w"]
    assert weight.sum().item() == 6
    with pytest.raises(InvalidValueError, match="closed"):
        file["b"]


def test_threads_may_share_an_open_file(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", *(np.full(50000, i) for i in range(4)))
    file, sums = tn.TensorFile(tmp_path / "a.npz"), {}

    def read(i):
        sums[i] = {file[f"arr_{i}"].sum().item() for _ in range(10)}

    threads = [threading.Thread(target=read, args=(i,)) for i in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sums == {i: {50000 * i} for i in range(4)}


def test_a_pipe_between_two_threads_shows_that_the_gil_is_released(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=tn.save, args=({"a": tn.ones(100000)}, tmp_path / "pipe"))
    writer.start()
    assert tn.load(tmp_path / "pipe")["a"].sum().item() == 100000
    writer.join()


@pytest.mark.parametrize(
    ("name", "mmap", "is_mapped"),
    [
        ("a.safetensors", None, True),
        ("a.safetensors", False, False),
        ("a.npy", None, False),
        ("a.npy", True, True),
    ],
)
def test_mmap_chooses_between_mapping_and_copying(tmp_path, name, mmap, is_mapped):
    tn.save(tn.ones(1 << 20), tmp_path / name)
    before = tn.live_bytes()
    loaded = tn.load(tmp_path / name, mmap=mmap)
    assert (tn.live_bytes() == before) == is_mapped
    tn.save(loaded.add_(1), tmp_path / name)
    assert tn.load(tmp_path / name).sum().item() == loaded.sum().item() == 2 << 20


def test_map_location_is_honoured_or_refused(path):
    tn.save([tn.ones(2)], path)
    for place in "cpu", tn.device("cpu"), {"cuda:0": "cpu"}:
        assert tn.load(path, place)[0].tolist() == [1, 1]
    assert str(tn.load(path, map_location="meta")[0].device) == "meta"
    with pytest.raises(DeviceError, match=r"map_location.*cuda"):
        tn.load(path, map_location="tpu")
    for place in {"cpu": "cuda:0"}, lambda storage, _: storage:
        with pytest.raises(ArgumentError, match="map_location"):
            tn.load(path, map_location=place)
    with pytest.raises(TypeError, match="pickle_module"):
        tn.load(path, pickle_module=pickle)


def test_weights_only_refuses_other_objects(path):
    write_checkpoint(path, {"steps": range(3)})
    opaque = tn.load(path)["steps"]
    assert repr(opaque) == "tenon.Opaque('__builtin__.xrange', args=(0, 3, 1))"
    with pytest.raises(FileError, match="xrange', which weights_only=True forbids"):
        tn.load(path, weights_only=True)


def test_unreadable_tensors_can_be_skipped(path):
    odd = {"dtype": "F8_E5M2", "shape": [1], "data_offsets": [0, 1]}
    write_safetensors(
        path, {"odd": odd, "w": {**odd, "dtype": "U8", "data_offsets": [1, 2]}}, b"ab"
    )
    with pytest.raises(FileError, match="odd"):
        tn.load(path)
    assert list(tn.load(path, skip_unreadable=True)) == ["w"]
    assert tn.TensorFile(path, skip_unreadable=True).skipped == ["odd"]


def test_bad_paths_are_named(path):
    with pytest.raises(FileNotFoundError, match=path.name):
        tn.load(path)
    with pytest.raises(ArgumentError, match="expected a path, got dict"):
        tn.save(path, {})
    with pytest.raises(InvalidValueError, match="null character"):
        tn.load("a\0b")


def test_flat_files_need_no_json_module(run_python, path):
    program = f"""
import sys, tenon as tn
tn.save({{"a": tn.ones(1)}}, {str(path)!r})
print(list(tn.load({str(path)!r})), "json" in sys.modules)
"""
    assert run_python(program) == "['a'] False"
