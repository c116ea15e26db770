"""inspect and convert, and call's files of several results."""

import json
import os
import pickle
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest

CODES = {"float16": "F16", "float32": "F32", "float64": "F64", "int64": "I64", "uint16": "U16"}
DTYPES = {code: name for name, code in CODES.items()}


def write_safetensors(path, arrays, metadata=None):
    header, data = {"__metadata__": metadata} if metadata else {}, b""
    for name, array in arrays.items():
        span = [len(data), len(data) + array.nbytes]
        header[name] = {
            "dtype": CODES[array.dtype.name],
            "shape": array.shape,
            "data_offsets": span,
        }
        data += array.tobytes()
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


def read_safetensors(data):
    """The dtype and elements of each tensor, and the metadata."""
    end = 8 + struct.unpack("<Q", data[:8])[0]
    header = json.loads(data[8:end])
    metadata = header.pop("__metadata__", {})
    tensors = {}
    for name, entry in header.items():
        dtype = DTYPES[entry["dtype"]]
        array = np.frombuffer(data[end:][slice(*entry["data_offsets"])], dtype)
        tensors[name] = dtype, array.reshape(entry["shape"]).tolist()
    return tensors, metadata


def written(path):
    return read_safetensors(Path(path).read_bytes())


def write_checkpoint(path, value):
    """As torch.save would, with the float32 storage [1, 2] in the place of each Ellipsis."""
    storage = b"(\x8c\7storagectorch\nFloatStorage\n\x8c\0010\x8c\3cpuK\2tQ"
    with zipfile.ZipFile(path, "w") as archive:
        data = pickle.dumps(value, 2).replace(b"c__builtin__\nEllipsis\n", storage)
        archive.writestr("archive/data.pkl", data)
        archive.writestr("archive/data/0", np.float32([1, 2]).tobytes())


MODEL = {"layer.weight": np.full((20, 30), 0.1, np.float32), "é": np.array(7)}


def test_inspect_prints_a_table(tenon):
    write_safetensors("a.safetensors", MODEL, {"format": "pt", "long": "é" * 101})
    assert tenon("inspect", "a.safetensors").split("\n") == [
        "format    safetensors",
        "metadata  format: pt",
        f"          long: {'é' * 100}...",
        "",
        "name          dtype    shape     bytes",
        "layer.weight  float32  [20, 30]   2400",
        "é             int64    []            8",
        "",
        "2 tensors, 601 elements, 2408 bytes (2.4 KiB)",
    ]


def test_inspect_prints_json(tenon):
    write_safetensors("a", {**MODEL, "odd": np.zeros(1, np.uint16)}, {"long": "x" * 200})
    assert tenon.json("inspect", "a") == {
        "format": "safetensors",
        "metadata": {"long": "x" * 200},
        "tensors": [
            {"name": "layer.weight", "dtype": "float32", "shape": [20, 30], "bytes": 2400},
            {"name": "é", "dtype": "int64", "shape": [], "bytes": 8},
        ],
        "unreadable": ["odd"],
        "elements": 601,
        "bytes": 2408,
    }
    last = tenon("inspect", "a").split("\n")[-1]
    assert last.startswith("unreadable: ") and "odd" in last and "U16" in last


def test_inspect_reads_no_elements(tenon):
    np.savez("a.npz", x=np.full(100000, 0x55, np.uint8))
    Path("a.npz").write_bytes(Path("a.npz").read_bytes().replace(b"UUUU" * 20000, b"VVVV" * 20000))
    assert tenon.json("inspect", "a.npz")["bytes"] == 100000
    assert "checksum" in tenon.refusal(1, "convert", "a.npz", "a.safetensors")


@pytest.mark.parametrize("name", ["a\nb", "\x1b[2J", "\x9b2J", "a\u202eb", "", '"a"'])
def test_names_from_files_cannot_drive_the_terminal(tenon, name):
    write_safetensors("a", {name: np.array(1)}, {name: name})
    assert tenon("inspect", "a").lower().count(json.dumps(name).lower()) == 3
    assert tenon.json("inspect", "a")["tensors"][0]["name"] == name
    write_safetensors("a", {name: np.zeros(1, np.uint16)})
    for text in tenon("inspect", "a").split("\n")[-1], tenon.refusal(1, "convert", "a", "b"):
        assert text.removesuffix("\n").isprintable()


def test_a_checkpoint_keeps_its_structure_and_plain_values(tenon):
    write_checkpoint("a.pt", {"model": {"w": ...}, "epoch": 3})
    assert tenon.json("inspect", "a.pt")["format"] == "pytorch"
    assert tenon("convert", "a.pt", "a.safetensors") == ""
    tensors, metadata = written("a.safetensors")
    assert (tensors, metadata["epoch"]) == ({"model.w": ("float32", [1, 2])}, "3")
    assert json.loads(metadata["tenon.structure"])["value"] == {
        "dict": [["model", {"dict": [["w", {"tensor": "model.w"}]]}], ["epoch", 3]]
    }


def test_what_numpy_cannot_hold_is_refused_unless_dropped(tenon):
    write_checkpoint("a.pt", {"model": {"w": ...}})
    write_safetensors("b", MODEL, {"note": "x"})
    assert "a.pt has a nested structure" in tenon.refusal(1, "convert", "a.pt", "a.npz")
    assert "metadata 'note'" in tenon.refusal(1, "convert", "b", "a.npz")
    assert "2" in tenon.refusal(1, "convert", "b", "a.npy", "--drop-metadata")
    assert sorted(os.listdir()) == ["a.pt", "b"]
    tenon("convert", "a.pt", "a.npz", "--drop-metadata")
    with np.load("a.npz") as arrays:
        assert {name: arrays[name].tolist() for name in arrays} == {"model.w": [1, 2]}


def test_a_lone_tensor_needs_nothing_dropped(tenon):
    write_checkpoint("a.pt", ...)
    tenon("convert", "a.pt", "a.NPY")
    assert np.load("a.NPY").tolist() == [1, 2]


def test_dtype_converts_only_floats_and_in_may_be_out(tenon):
    large = np.linspace(0, 1, 100000)
    write_safetensors("a.safetensors", {"w": large, "i": np.array([3])}, {"note": "x"})
    tenon("convert", "a.safetensors", "a.safetensors", "--dtype", "f32")
    expected = {"w": ("float32", large.astype(np.float32).tolist()), "i": ("int64", [3])}
    assert written("a.safetensors") == (expected, {"note": "x"})


def test_dtype_refuses_to_make_infinities(tenon):
    write_safetensors("a", {"mask": np.float32([-np.inf, 1])})
    tenon("convert", "a", "b", "--dtype=half")
    assert written("b")[0] == {"mask": ("float16", [-np.inf, 1])}
    write_safetensors("a", {"mask": np.float32([-1e9])})
    assert "'mask' has elements that are too large for float16" in tenon.refusal(
        1, "convert", "a", "b", "--dtype=half"
    )


def test_compress_and_pipes(tenon):
    np.save("a.npy", np.zeros(10000))
    tenon("convert", "a.npy", "a.npz", "--compress")
    assert os.path.getsize("a.npz") < 1000
    done = tenon.run("convert", "-", "-", input=Path("a.npz").read_bytes())
    assert read_safetensors(done.stdout) == ({"arr_0": ("float64", [0] * 10000)}, {})


def test_a_damaged_checkpoint_is_not_converted(tenon):
    write_checkpoint("a.pt", {"w": ...})
    whole = Path("a.pt").read_bytes()
    Path("a.pt").write_bytes(whole.replace(np.float32([1, 2]).tobytes(), bytes(8)))
    assert "the checksum is wrong" in tenon.refusal(1, "convert", "a.pt", "a.safetensors")


@pytest.mark.parametrize("mode", ["w+b", "a+b"])
def test_standard_output_that_is_a_file_is_added_to(tenon, mode):
    np.save("a.npy", np.arange(2))
    with open("out", mode, buffering=0) as out:
        out.write(b"before")
        for number in "12":
            assert tenon.run("call", "mul", "a.npy", number, "-o", "-", stdout=out).returncode == 0
        out.seek(0)
        assert out.read(6) == b"before"
        assert [np.load(out).tolist() for _ in range(2)] == [[0, 1], [0, 2]]


def test_skipped_tensors_are_reported(tenon):
    write_safetensors("a", {"odd": np.zeros(1, np.uint16), "i": np.array(1)})
    done = tenon.run("convert", "a", "b", "--skip-unreadable")
    assert (done.returncode, done.stderr) == (0, b"tenon: left out 'odd'\n")
    assert written("b")[0] == {"i": ("int64", 1)}


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["convert", "a.npy", "b.pt"], 2, "'b.pt' has another ending"),
        (["convert", "a.npy"], 2, "usage: tenon convert IN OUT"),
        (["convert", "a.npy", "b.npy", "--compress"], 2, "only for .npz"),
        (["convert", "a.npy", "b.npy", "--dtype", "int8"], 2, "got 'int8'"),
        (["convert", "a.npy", "b.npy", "--dtype", "bf16"], 1, "bfloat16"),
        (["convert", "none.npy", "b.npy"], 1, "none.npy"),
        (["inspect", "none.npy"], 1, "none.npy"),
    ],
)
def test_refusals_write_nothing(tenon, words, status, message):
    np.save("a.npy", np.ones(2))
    assert message in tenon.refusal(status, *words)
    assert os.listdir() == ["a.npy"]


def test_call_saves_its_results_together(tenon):
    tenon("call", "sort", "[2.0, 1.0]", "-o", "a.safetensors")
    expected = {"values": ("float32", [1, 2]), "indices": ("int64", [1, 0])}
    assert written("a.safetensors") == (expected, {})
    tenon("call", "split", "[1,2,3]", "2", "-o", "a.npz")
    with np.load("a.npz") as arrays:
        assert {name: arrays[name].tolist() for name in arrays} == {"0": [1, 2], "1": [3]}
