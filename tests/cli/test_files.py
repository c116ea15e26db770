""".npy files, against NumPy. tests/io has the damaged ones."""

import io
import os
import pickle
import resource
from pathlib import Path

import numpy as np
import pytest

DTYPES = ["?", "u1", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"]


def saved(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def copied(tenon, contents):
    Path("in.npy").write_bytes(contents)
    assert tenon("call", "clone", "in.npy", "-o", "out.npy") == ""
    return np.load("out.npy")


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_survives_in_any_version_and_order(tenon, dtype):
    numbers = np.random.default_rng(0).uniform(0, 100, (2, 2, 3, 4))
    array = (numbers[0] + 1j * numbers[1] if "c" in dtype else numbers[0] // 40 * 7.3).astype(dtype)
    for version, byte_order, order in [((1, 0), "<", "C"), ((2, 0), ">", "C"), ((3, 0), ">", "F")]:
        variant = array.astype(array.dtype.newbyteorder(byte_order), order=order)
        np.testing.assert_array_equal(copied(tenon, saved(variant, version)), array, strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (1,), (3, 0, 2), (1,) * 16])
def test_any_shape_is_written_as_numpy_writes_it(tenon, shape):
    array = np.full(shape, -0.1)
    np.testing.assert_array_equal(copied(tenon, saved(array)), array, strict=True)
    assert (Path("out.npy").stat().st_size - array.nbytes) % 64 == 0


def test_values_agree_with_numpy(tenon):
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=(5, 4)), np.asfortranarray(rng.normal(size=(4, 3)))
    np.save("a.npy", a)
    np.save("b, (2).npy", b)
    tenon("call", "matmul", "a.npy", "other=b, (2).npy", "-oc.npy")
    np.testing.assert_allclose(np.load("c.npy"), a @ b, rtol=1e-12)
    for words in [["a.npy", "c.npy"], ["[a.npy, c.npy]"], ["a.npy,c.npy"]]:
        tenon("call", "cat", *words, "dim=1", "-o", "d.npy")
        np.testing.assert_allclose(np.load("d.npy"), np.hstack([a, a @ b]), rtol=1e-12)
    tenon("call", "mean", "tensor(a.npy, f32, names=[row, column])", "row", "-o", "a.npy")
    np.testing.assert_allclose(np.load("a.npy"), a.mean(0).astype("f4"), rtol=1e-5, strict=True)


def test_a_dash_is_standard_input_or_output(tenon):
    array = np.arange(100_000)
    done = tenon.run("call", "neg", "-", "-o", "-", input=saved(array))
    np.testing.assert_array_equal(np.load(io.BytesIO(done.stdout)), -array)
    with open("redirected", "wb") as file:
        assert tenon.run("call", "ones", "2", "-o", "-", stdout=file).returncode == 0
    assert tenon("call", "neg", "redirected") == "tensor([-1., -1.])"


def test_a_path_need_not_be_text(tenon):
    tenon("call", "ones", "1", "-o", b"\xff.npy")
    assert tenon("call", "neg", b"\xff.npy") == "tensor([-1.])"


def test_several_results_go_to_several_files(tenon):
    tenon("call", "topk", "[1.0,5,3]", "2", "-o", "v.npy", "-o", "i.npy")
    tenon("call", "topk", "[1.0,5,3]", "2", "-o", "top-{}.npy")
    assert np.load("v.npy").tolist() == np.load("top-values.npy").tolist() == [5, 3]
    assert np.load("i.npy").tolist() == np.load("top-indices.npy").tolist() == [1, 2]
    parts = tenon.json("call", "split", "[1,2,3]", "2", "-o", "{}.npy")["results"]
    assert [part["shape"] for part in parts] == [[2], [1]] and "tensor" not in parts[0]
    assert (np.load("0.npy").tolist(), np.load("1.npy").tolist()) == ([1, 2], [3])
    tenon("call", "equal", "1", "1", "-o", "truth.npy")
    np.testing.assert_array_equal(np.load("truth.npy"), np.array(True), strict=True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-o", "a.npy"], "sort gives 2 results"),
        (["-o", "a.npy", "-o", "a.npy"], "given twice"),
        (["-o", "a.npy", "-o", "b.txt"], "has another ending"),
        (["-o", "a.npy", "-o", "b.npz"], "would hold every result"),
        (["-o", "{}.safetensors"], "would hold every result"),
        (["-o", "a.npy", "-o", "-", "--json"], "both write to standard output"),
        (["out=a.npy"], "use -o"),
    ],
)
def test_unusable_outputs_are_refused_before_any_is_written(tenon, words, message):
    assert message in tenon.refusal(2, "call", "sort", "[2,1]", *words)
    assert os.listdir() == []


def test_a_failure_leaves_the_old_file_whole_and_no_other(tenon):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    np.save("old.npy", [1, 2])
    ones = ["call", "ones", "9999", "-o", "old.npy"]
    assert "old.npy: cannot be written" in tenon.refusal(1, *ones, preexec_fn=limit_files)
    assert "cannot hold bfloat16" in tenon.refusal(1, *ones, "dtype=bf16")
    assert "is on meta" in tenon.refusal(1, *ones, "device=meta")
    assert os.listdir() == ["old.npy"] and np.load("old.npy").tolist() == [1, 2]
    assert "No space left" in tenon.refusal(1, "call", "ones", "1", "-o", "/dev/full")


def zipped():
    stream = io.BytesIO()
    np.savez(stream, a=[1])
    return stream.getvalue()


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (saved(np.zeros(4))[:-1], "is truncated: f64[4] needs 32 bytes, but the file has only 31"),
        (saved(np.zeros(4)) * 2, "holds several arrays"),
        (saved(np.array([{}, 1], object)), "holds pickled Python objects"),
        (saved(np.zeros(2, "u8")), "'<u8', which Tenon lacks"),
        (saved(np.array(["text"])), "holds strings"),
        (saved(np.zeros(2, "datetime64[s]")), "holds dates"),
        (saved(np.zeros(2, [("x", "f4")])), "structured"),
        (saved(np.zeros((1,) * 17)), "more than 16 axes"),
        (pickle.dumps(np.zeros(2)), "is a Python pickle"),
        (zipped(), "such as a .npz file"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_tensor_is_named_with_the_reason(tenon, contents, message):
    Path("x.npy").write_bytes(contents)
    refusal = tenon.refusal(1, "call", "neg", "x.npy")
    assert refusal.startswith("tenon: x.npy: ") and message in refusal


def test_a_file_may_be_named_like_a_keyword(tenon):
    np.save("lr=0.1.npy", np.array([1, 2]))
    np.save("x.npy", np.array([10, 20]))
    np.save("other=x.npy", np.array([0, 0]))
    assert tenon("call", "add", "lr=0.1.npy", "other=x.npy") == "tensor([11, 22])"
