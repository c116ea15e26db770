"""Checks of the build in which scripts/small-build.sh has turned every part off."""

import zipfile

import numpy as np
import pytest

import tenon as tn


def test_layers_train():
    layer, x, labels = tn.nn.Linear(2, 2), tn.tensor([[1.0, 0.0], [0.0, 1.0]]), tn.tensor([1, 0])
    optimizer = tn.optim.AdamW(layer.parameters(), lr=0.1)
    for _ in range(50):
        optimizer.zero_grad()
        tn.nn.functional.cross_entropy(layer(x), labels).backward()
        optimizer.step()
    assert layer(x).argmax(1).tolist() == [1, 0]


@pytest.mark.parametrize("device", ["webgpu", "cuda"])
def test_a_gpu_is_refused(device):
    for values in ([1.0], []):
        with pytest.raises(tn.TenonError, match=f"{device} was left out .* TENON_GPU=OFF"):
            tn.tensor(values).to(device)
    assert not getattr(tn, device).is_available()


@pytest.mark.parametrize(
    ("dtype", "option"),
    [
        ("float16", "HALF"),
        ("bfloat16", "HALF"),
        ("complex64", "COMPLEX"),
        ("complex128", "COMPLEX"),
    ],
)
def test_a_dtype_is_refused(dtype, option):
    kind, x = getattr(tn, dtype), tn.tensor([1.0, 2.0, 3.0, 4.0])
    ways = [lambda: tn.tensor([1.0], dtype=kind), lambda: x.to(kind), lambda: x.view(kind)]
    ways.append(lambda: x.sum(dtype=kind))
    if dtype != "bfloat16":
        ways.append(lambda: tn.from_numpy(np.ones(3, dtype)))
    name = "complex(64|128)" if option == "COMPLEX" else dtype  # a list is read as complex128
    for way in ways:
        with pytest.raises(tn.TenonError, match=f"{name} was left out .* TENON_{option}=OFF"):
            way()


def test_a_complex_number_is_refused_where_the_result_is_real():
    with pytest.raises(tn.TenonError, match="TENON_COMPLEX=OFF"):
        tn.eq(tn.tensor([1.0]), 1j)


def test_archives_are_refused_and_other_files_work(tmp_path):
    tensors = {"x": tn.tensor([1.0, 2.0])}
    with pytest.raises(tn.TenonError, match="TENON_ZIP=OFF"):
        tn.save(tensors, tmp_path / "x.npz")
    assert not list(tmp_path.iterdir())
    with zipfile.ZipFile(tmp_path / "model.pt", "w") as archive:
        archive.writestr("model/data.pkl", "")
    with pytest.raises(tn.TenonError, match=r"model\.pt.*TENON_ZIP=OFF"):
        tn.load(tmp_path / "model.pt")
    tn.save(tensors, tmp_path / "x.safetensors")
    assert tn.load(tmp_path / "x.safetensors")["x"].tolist() == [1.0, 2.0]


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "int64", "float32", "float64"])
@pytest.mark.parametrize("size", [7, 131])
def test_every_dtype_has_its_kernels(dtype, size):
    """On small whole numbers, for which every order of summing is exact."""
    random = np.random.default_rng(0)
    a, b = random.integers(0, 4, (2, size, size)).astype(dtype)
    rows = random.integers(0, size, size)
    x, y = tn.from_numpy(a), tn.from_numpy(b)
    added = a.copy()
    np.add.at(added, rows, b)
    pairs = [
        (x @ y, a @ b),
        (x.narrow(0, 0, 1) @ y.t(), a[:1] @ b.T),
        (x * y.t() + 1, a * b.T + 1),
        (x < y, a < b),
        (x.sum(0), a.sum(0)),
        (x.sum(1), a.sum(1)),
        ((x == y).sum(), (a == b).sum()),
        (x.argmax(1), a.argmax(1)),
        (x.index_add(0, tn.from_numpy(rows), y), added),
        *((x.to(getattr(tn, to)), a.astype(to)) for to in ("bool", "int8", "int64", "float64")),
    ]
    for result, expected in pairs:
        np.testing.assert_array_equal(result.numpy(), expected)


@pytest.mark.parametrize("dim", [0, 1])
def test_softmax_in_float64(dim):
    a = np.random.default_rng(0).normal(size=(70, 300))
    expected = a - np.log(np.exp(a).sum(dim, keepdims=True))
    np.testing.assert_allclose(tn.from_numpy(a).log_softmax(dim).numpy(), expected, rtol=1e-13)
