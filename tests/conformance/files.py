"""What NumPy and safetensors write must load bit for bit, and they must read what Tenon writes."""

import io
import json
import logging
import math
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy
import safetensors.torch
import torch
from huggingface_hub import save_torch_state_dict

import tenon as tn

from .runner import Job
from .tally import MismatchError, require

# The last is large enough to be mapped.
SHAPES = (), (0,), (3, 0, 2), (7,), (2, 3, 5), (1,) * 15 + (3,), (257, 259)


def jobs(selection):
    for name, check in ("safetensors", check_safetensors), ("npy", check_npy), ("npz", check_npz):
        if selection.wants("files", name):
            yield Job(name, partial(in_folder, check, selection.dtypes))


def in_folder(check, dtypes, tally):
    with tempfile.TemporaryDirectory() as folder:
        check(Path(folder), dtypes, tally)


def random_bits(shape, dtype):
    """Any bits at all, so NaNs with payloads and subnormals too."""
    count = math.prod(shape) * dtype.itemsize
    bits = torch.randint(2 if dtype == torch.bool else 256, (count + 16,), dtype=torch.uint8)
    return bits.view(dtype)[: math.prod(shape)].reshape(shape).clone()


def samples(dtype):
    return {f"{dtype}{list(shape)}": random_bits(shape, dtype) for shape in SHAPES}


def views(dtype):
    base = random_bits((67, 3, 130), dtype)
    return {
        "base": base,
        "tied": base,
        "permuted": base.permute(2, 0, 1),
        "stepped/é 重み": base[1:, :, ::3],
        'expanded "twice"': base[0, 0].expand(4, -1),
        **samples(dtype),
    }


def bits_of(tensor):
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype).copy_(tensor.reshape(-1))
    return flat.view(torch.uint8) if flat.numel() else flat


def as_torch(value):
    return torch.from_numpy(value) if isinstance(value, np.ndarray) else torch.from_dlpack(value)


def require_same(found, expected):
    require(sorted(found) == sorted(expected), f"the names are {list(found)}")
    for name, want in expected.items():
        got = as_torch(found[name])
        require(got.dtype == want.dtype, f"{name} is {got.dtype}")
        require(got.shape == want.shape, f"{name} has the shape {got.shape}")
        require(torch.equal(bits_of(got), bits_of(want)), f"the bits of {name} differ")


def in_tenon(tensors):
    return {name: tn.from_dlpack(tensor) for name, tensor in tensors.items()}


def in_numpy(tensors):
    return {name: tensor.numpy() for name, tensor in tensors.items()}


def require_refusal(words, function, *args):
    try:
        function(*args)
    except tn.TenonError as error:
        require(words in str(error), f"the message is: {error}")
    else:
        raise MismatchError("it was not refused")


def loads_safetensors(path, tensors):
    metadata = {"format": "pt", "": "", "note é": 'two\n"lines" \\ 😀'}
    safetensors.torch.save_file(tensors, path, metadata)
    for mmap in True, False:
        require_same(tn.load(path, mmap=mmap), tensors)
    require(tn.TensorFile(path).metadata == metadata, "the metadata differs")


def loads_safetensors_of_numpy(path, tensors):
    safetensors.numpy.save_file(in_numpy(tensors), path)
    require_same(tn.load(path), tensors)


def safetensors_reads(path, tensors):
    metadata = {"format": "pt", "note é": 'two\n"lines" \\ 😀\x01'}
    tn.save(in_tenon(tensors), path, metadata=metadata)
    require_same(safetensors.torch.load_file(path), tensors)
    with safetensors.safe_open(path, "pt") as file:
        require(file.metadata() == metadata, f"the metadata is {file.metadata()}")


def loads_shards(folder, safe, tensors):
    folder.mkdir()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it warns against pickles
    save_torch_state_dict(tensors, folder, max_shard_size=100_000, safe_serialization=safe)
    (index,) = folder.glob("*.index.json")
    require(len(set(json.loads(index.read_text())["weight_map"].values())) > 2, "too few shards")
    require_same(tn.load(index), tensors)
    require_same(tn.load(folder), tensors)


def refuses_dtype(path, dtype, code):
    safetensors.torch.save_file({"odd": torch.zeros(4, dtype=dtype)}, path)
    require_refusal(f"'odd' has the dtype {code}", tn.load, path)


def lacks_complex128(path):
    tensors = {"z": torch.zeros(1, dtype=torch.complex128)}
    require_refusal("z: safetensors cannot hold complex128", tn.save, in_tenon(tensors), path)
    try:
        safetensors.torch.save(tensors)
    except (KeyError, ValueError, safetensors.SafetensorError):
        return
    raise MismatchError("safetensors has gained complex128")


def check_safetensors(folder, dtypes, tally):
    path = folder / "model.safetensors"
    dtypes = [dtype for dtype in dtypes if dtype != torch.complex128]
    for dtype in dtypes:
        tally.check("load", dtype, "from torch", loads_safetensors, path, samples(dtype))
        if dtype != torch.bfloat16:
            tally.check(
                "load", dtype, "from NumPy", loads_safetensors_of_numpy, path, samples(dtype)
            )
        tally.check("save", dtype, "views", safetensors_reads, path, views(dtype))
    mixed = {name: tensor for dtype in dtypes for name, tensor in samples(dtype).items()}
    for case, tensors in ("mixed", mixed), ("no tensors", {}):
        tally.check("load", None, case, loads_safetensors, path, tensors)
        tally.check("save", None, case, safetensors_reads, path, tensors)
    layers = {f"layer.{i}": torch.randn(150, 150) for i in range(4)} | {"steps": torch.tensor(7)}
    for safe in True, False:
        tally.check("load", None, f"shards {safe=}", loads_shards, folder / str(safe), safe, layers)
    for dtype, code in (torch.float8_e4m3fn, "F8_E4M3"), (torch.uint16, "U16"):
        tally.check("load", dtype, "refused", refuses_dtype, path, dtype, code)
    tally.check("save", torch.complex128, "refused", lacks_complex128, path)


def spellings(tensor):
    """The bytes of each .npy file that NumPy can write of it."""
    array = tensor.numpy()
    swapped = array.byteswap().view(array.dtype.newbyteorder())
    for version in (1, 0), (2, 0), (3, 0):
        for ordered in array, swapped:
            for order in "CF":
                file = io.BytesIO()
                np.lib.format.write_array(file, np.asarray(ordered, order=order), version)
                yield file.getvalue()


def loads_npy(path, tensor):
    for contents in spellings(tensor):
        path.unlink(missing_ok=True)
        path.write_bytes(contents)
        for mmap in True, False:
            require_same({"array": tn.load(path, mmap=mmap)}, {"array": tensor})


def numpy_reads_npy(path, tensor):
    tn.save(tn.from_dlpack(tensor), path)
    require_same({"array": np.load(path)}, {"array": tensor})


def numpy_dtypes(dtypes):
    return [dtype for dtype in dtypes if dtype != torch.bfloat16]


def check_npy(folder, dtypes, tally):
    path = folder / "array.npy"
    for dtype in numpy_dtypes(dtypes):
        for case, tensor in samples(dtype).items():
            tally.check("load", dtype, case, loads_npy, path, tensor)
        for case, tensor in views(dtype).items():
            tally.check("save", dtype, case, numpy_reads_npy, path, tensor)


def loads_npz(path, save, tensors):
    save(path, **in_numpy(tensors))
    loaded = tn.load(path)
    require_same(loaded, tensors)
    require(list(loaded) == list(tensors), "the order differs")


class Unseekable(io.BytesIO):
    """zipfile then gives each member's size after it."""

    def seek(self, *place):
        raise OSError


def loads_streamed_npz(path, tensor):
    stream = Unseekable()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for index, contents in enumerate(spellings(tensor)):
            with archive.open(f"{index}.npy", "w", force_zip64=index % 2 == 0) as member:
                member.write(contents)
    path.write_bytes(stream.getvalue())
    require_same(tn.load(path), {str(index): tensor for index in range(12)})


def numpy_reads_npz(path, compress, tensors):
    tn.save(in_tenon(tensors), path, compress=compress)
    with np.load(path) as loaded:
        require_same(loaded, tensors)
        require(list(loaded) == list(tensors), "the order differs")
        methods = {member.compress_type for member in loaded.zip.infolist()}
    require(methods <= {zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED}, f"{methods=}")


def crosses_with_zip64(path):
    """So many members need the zip64 form of the list at the end."""
    count = 2**16 + 1
    tn.save(dict.fromkeys(map(str, range(count)), tn.tensor([1.5])), path)
    with zipfile.ZipFile(path, "a") as archive, archive.open("last.npy", "w") as member:
        require(len(archive.namelist()) == count, "members are missing")
        np.save(member, np.arange(3))
    with tn.TensorFile(path) as file:
        require(len(file) == count + 1, f"it has {len(file)} tensors")
        require_same({"last": file["last"]}, {"last": torch.arange(3)})


def check_npz(folder, dtypes, tally):
    path = folder / "arrays.npz"
    cases = [(dtype, views(dtype)) for dtype in numpy_dtypes(dtypes)]
    # Zeros come nearest to the greatest ratio that deflate has.
    for dtype, tensors in *cases, (None, {}), (None, {"zeros": torch.zeros(1 << 23)}):
        for compress, save in (False, np.savez), (True, np.savez_compressed):
            tally.check("load", dtype, save.__name__, loads_npz, path, save, tensors)
            tally.check("save", dtype, f"{compress=}", numpy_reads_npz, path, compress, tensors)
    for dtype in numpy_dtypes(dtypes):
        tally.check("load", dtype, "streamed", loads_streamed_npz, path, random_bits((3, 4), dtype))
    tally.check("both", None, "zip64", crosses_with_zip64, path)
