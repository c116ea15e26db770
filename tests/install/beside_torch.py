"""Imports Tenon, NumPy and PyTorch in the order given, and lets their threads work in turn.

The wheel has its own OpenMP, OpenBLAS and oneDNN, and PyTorch has others with the same symbols.
"""

import importlib
import sys
import tempfile

modules = {name: importlib.import_module(name) for name in sys.argv[1].split()}
tn, np, torch = modules["tenon"], modules["numpy"], modules["torch"]


def work(library, matrix, images, filters):
    matrix, images, filters = map(library.from_dlpack, (matrix, images, filters))
    yield library.exp(matrix).sum(0)
    yield matrix.float() @ matrix.float()
    yield matrix @ matrix
    yield library.linalg.inv(matrix + 4 * library.eye(len(matrix), dtype=library.float64))
    yield library.nn.functional.conv2d(images, filters)


tn.set_num_threads(2)
torch.set_num_threads(2)
random = np.random.default_rng(0)
inputs = (
    random.normal(size=(400, 400)) / 20,
    random.normal(size=(4, 8, 32, 32)).astype(np.float32) / 8,
    random.normal(size=(16, 8, 3, 3)).astype(np.float32),
)
for ours, theirs in zip(work(tn, *inputs), work(torch, *inputs), strict=True):
    torch.testing.assert_close(torch.from_dlpack(ours), theirs)

with tempfile.NamedTemporaryFile(suffix=".npz") as file:
    np.savez_compressed(file.name, square=inputs[0] @ inputs[0])
    matrix = tn.from_dlpack(inputs[0])
    np.testing.assert_allclose(
        tn.load(file.name)["square"].numpy(), (matrix @ matrix).numpy(), atol=1e-12
    )
print(f"{sys.argv[1]}: the results agree")
