import gzip
import struct
from pathlib import Path

import pytest

DATASET = Path("/usr/share/datasets/fashion-mnist")
SAMPLES = 20 * 128 + 1  # the last batch leaves one of two ranks with nothing


@pytest.fixture(scope="session")
def fashion_mnist(tmp_path_factory):
    """A folder with the start of each split."""
    folder = tmp_path_factory.mktemp("data")
    for path in DATASET.glob("*-ubyte.gz"):
        with gzip.open(path) as whole:
            magic, _ = struct.unpack(">4sI", whole.read(8))
            rest = whole.read(8 + SAMPLES * 28 * 28 if "images" in path.name else SAMPLES)
        (folder / path.stem).write_bytes(magic + struct.pack(">I", SAMPLES) + rest)
    return folder
