"""What torch.save writes must load as torch.load gives it, and nothing in it may run."""

import argparse
import collections
import math
import pathlib
import pickle
import struct
import tempfile
import zipfile
from functools import partial

import numpy as np
import safetensors.torch
import torch

import tenon as tn

from .runner import Job
from .tally import MismatchError, require

DTYPES = (
    torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64, torch.float16,
    torch.bfloat16, torch.float32, torch.float64, torch.complex64, torch.complex128,
)  # fmt: skip
PROTOCOLS = range(2, pickle.HIGHEST_PROTOCOL + 1)


def jobs(selection):
    if selection.wants("pytorch_files"):
        yield Job("pytorch_files", partial(check_files, selection.dtypes))


def bits(tensor):
    """The elements as bytes, so that NaNs and the signs of zeros count."""
    dense = tensor.detach().resolve_conj().resolve_neg().reshape(-1).clone()
    return dense.as_strided(dense.shape, (1,)).view(torch.uint8)


def same_tensor(ours, theirs, where, exactly):
    require(isinstance(ours, tn.Tensor), f"{where} is {type(ours)}")
    require(tuple(ours.shape) == tuple(theirs.shape), f"{where} has the shape {ours.shape}")
    require(str(ours.dtype).split(".")[1] == str(theirs.dtype).split(".")[1], f"{where}: dtype")
    require(str(ours.device) == str(theirs.device), f"{where} is on {ours.device}")
    if exactly:
        require(ours.requires_grad == theirs.requires_grad, f"{where}: requires_grad")
        require(type(ours).__name__ == type(theirs).__name__, f"{where} is {type(ours)}")
    if exactly and theirs.numel() and not theirs.is_conj() and not theirs.is_neg():
        require(ours.stride() == theirs.stride(), f"{where} has the strides {ours.stride()}")
        require(ours.storage_offset() == theirs.storage_offset(), f"{where}: offset")
    if not theirs.is_meta:
        crossed = torch.from_dlpack(ours.detach())
        require(torch.equal(bits(crossed), bits(theirs)), f"{where} has other elements")


def same(ours, theirs, where="the file", exactly=True):
    if isinstance(theirs, torch.Tensor):
        return same_tensor(ours, theirs, where, exactly)
    if isinstance(theirs, torch.dtype | torch.device):
        return require(str(ours) == str(theirs).replace("torch.", "tenon."), f"{where} is {ours}")
    if isinstance(theirs, np.generic):
        theirs = theirs.item()
    kind = {torch.Size: tn.Size, collections.defaultdict: dict}.get(type(theirs), type(theirs))
    require(type(ours) is kind, f"{where} is {type(ours)}, not {kind}")
    if isinstance(theirs, dict):
        same(list(ours), list(theirs), f"the keys of {where}")
        for key in theirs:
            same(ours[key], theirs[key], f"{where}[{key!r}]", exactly)
        if exactly:
            same(getattr(ours, "_metadata", None), getattr(theirs, "_metadata", None), where)
    elif isinstance(theirs, list | tuple):
        require(len(ours) == len(theirs), f"{where} has {len(ours)} items")
        for index, (our, their) in enumerate(zip(ours, theirs, strict=True)):
            same(our, their, f"{where}[{index}]", exactly)
    elif isinstance(theirs, float | complex):
        require(repr(ours) == repr(theirs), f"{where} is {ours}, not {theirs}")
    else:
        require(ours == theirs, f"{where} differs")


def loads_alike(path):
    theirs = torch.load(path, weights_only=False, map_location=lambda storage, _: storage)
    for mmap in (False, True):
        same(tn.load(path, mmap=mmap), theirs)
    return theirs


def saved_alike(folder, value):
    torch.save(value, folder / "saved.pt")
    loads_alike(folder / "saved.pt")


def round_trip(folder, value, protocol=2):
    """Also through Tenon's own format, whose tensors the safetensors package must read."""
    path, copy = folder / "saved.pt", folder / "copy.safetensors"
    torch.save(value, path, pickle_protocol=protocol)
    theirs = loads_alike(path)
    tn.save(tn.load(path), copy)
    is_flat = isinstance(theirs, dict) and all(map(torch.is_tensor, theirs.values()))
    same(tn.load(copy), dict(theirs) if is_flat else theirs, exactly=False)
    with tn.TensorFile(path) as original, tn.TensorFile(copy) as copied:
        require(list(original) == list(copied), "C and Python name the tensors differently")
        for name, tensor in safetensors.torch.load_file(copy).items():
            same_tensor(original[name], tensor, name, exactly=False)


def any_bits(dtype, *shape):
    if dtype == torch.bool:
        return torch.rand(shape) < 0.5
    count = math.prod(shape) * dtype.itemsize
    return torch.randint(0, 256, (count,), dtype=torch.uint8).view(dtype).reshape(shape)


def views(dtype):
    base = any_bits(dtype, 4, 5, 6)
    return {
        "base": base,
        "permuted": base.permute(2, 0, 1),
        "sliced": base[1:, ::2, 3],
        "element": base[3, 4, 5],
        "expanded": base[0, 0].expand(3, 2, 6),
        "windows": base.flatten().unfold(0, 7, 3),
        "empty view": base[4:],
        "empty": torch.empty(0, 3, dtype=dtype),
        "channels last": any_bits(dtype, 2, 3, 4, 5).to(memory_format=torch.channels_last),
        "sixteen axes": any_bits(dtype, *[1] * 15, 2),
        "large": any_bits(dtype, 700, 400)[1:].T,
    }


def lazy_bits():
    z = torch.randn(3, 4, dtype=torch.complex64)
    ints = torch.arange(-3, 3)
    negated = [z.conj(), ints, torch.tensor([0.0, -1.5])]
    return [z, z.conj(), z.conj().T[1:], *map(torch._neg_view, negated)]


def plain_values():
    shared = [1, "two"]
    edges = [sign * 2**bits + step for bits in (0, 7, 8, 15, 16, 31, 32, 63, 64, 72, 2050, 20000)
             for sign in (1, -1) for step in (-1, 0, 1)]  # fmt: skip
    return {
        "none": None,
        "bools": (True, False),
        "ints": edges,
        "floats": [0.1, -0.0, 1e22, 5e-324, 1.7976931348623157e308, math.inf, -math.inf, math.nan],
        "complex": complex(-0.0, math.inf),
        "texts": ["", "é\U0001f600", 'a"\\\n\0b', "\udc80", "x" * 70000],
        "bytes": [b"", bytes(range(256)), bytearray(b"\xff\0"), bytearray()],
        "tuples": [(), (1,), (1, 2), (1, 2, 3), (1, 2, 3, 4)],
        "sets": [set(), {1, "a", (2, 3)}, frozenset(), frozenset({2.5})],
        "keys": {1: "int", "1": "text", None: 0, (1, 2): torch.ones(1), 2.5: 1, "\0": 2, b"k": 3},
        "counter": collections.Counter({30: 1, 80: 2}),
        "default": collections.defaultdict(list, a=[1]),
        "ordered": collections.OrderedDict(b=1, a=2),
        "torch": [torch.Size([2, 3]), torch.Size([]), torch.device("cpu"), torch.device("cuda", 1)],
        "dtypes": DTYPES,
        "numpy": [np.float16(0.1), np.float32(0.1), np.float64(-2.5), np.int8(-3), np.uint8(200),
                  np.int64(-2**63), np.uint32(2**32 - 1), np.bool_(True)],
        "shared": [shared, shared],
        "long": list(range(2500)),
        "wide": {str(key): [key] for key in range(1200)},
    }  # fmt: skip


def training_checkpoint():
    model = torch.nn.Sequential(torch.nn.Conv2d(1, 2, 3), torch.nn.BatchNorm2d(2))
    optimizer = torch.optim.AdamW(model.parameters(), amsgrad=True)
    scheduler = torch.optim.lr_scheduler.MultiStepLR(optimizer, [3, 8])
    loss = model(torch.randn(2, 1, 5, 5)).square().mean()
    loss.backward()
    optimizer.step()
    scheduler.step()
    return {
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict(),
        "scheduler": scheduler.state_dict(),
        "rng": torch.get_rng_state(),
        "loss": loss,
        "epoch": 3,
    }


def parameters():
    marked, tagged = torch.nn.Parameter(torch.ones(2)), torch.zeros(3)
    marked.is_initialised = tagged.persistent = True
    frozen = torch.nn.Parameter(torch.ones(2, 2).T, requires_grad=False)
    return [torch.nn.Parameter(torch.randn(3)), frozen, marked, tagged]


def stays_tied(folder):
    weight = torch.zeros(600, 500)
    torch.save({"embed": weight, "bias": torch.ones(2), "head": weight.T[1:]}, folder / "tied.pt")
    for mmap in (False, True):
        before = tn.live_bytes()
        loaded = tn.load(folder / "tied.pt", mmap=mmap)
        used = tn.live_bytes() - before
        require(used < (1000 if mmap else 1.1 * weight.nbytes), f"{used} bytes are in use")
        loaded["embed"][2, 1] = 7
        require(loaded["head"][0, 2].item() == 7, "the weights are no longer tied")
        del loaded


def rewritten(path, change, compression=zipfile.ZIP_STORED):
    """`change(record, data)` gives a member's new bytes, or None to leave it out."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in members.items():
            if (data := change(name.partition("/")[2], data)) is not None:
                archive.writestr(name, data)
    return path


def other_writers(folder, dtype):
    def big_endian(record, data):
        if record.startswith("data/"):
            part = dtype.itemsize // (2 if dtype.is_complex else 1)
            return np.frombuffer(data, f"u{part}").byteswap().tobytes()
        return b"big" if record == "byteorder" else data

    def from_gpu(record, data):
        cpu, cuda = (b"X" + struct.pack("<I", len(name)) + name for name in (b"cpu", b"cuda:0"))
        require(record != "data.pkl" or cpu in data, "the pickle names no device")
        return data.replace(cpu, cuda) if record == "data.pkl" else data

    def old(record, data):
        return None if record == "byteorder" or record.startswith(".") else data

    path, value = folder / "other.pt", views(dtype)
    for change in big_endian, from_gpu, old:
        for compression in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
            torch.save(value, path)
            rewritten(path, change, compression)
            for mmap in (False, True):
                same(tn.load(path, mmap=mmap), value)


def without_checksums(folder):
    torch.serialization.set_crc32_options(False)
    try:
        saved_alike(folder, views(torch.float32))
    finally:
        torch.serialization.set_crc32_options(True)


def beyond_four_gigabytes(folder):
    """The elements are skipped, which leaves a hole in the file that reads as zeros."""
    value = {"large": torch.empty(2**32 + 8, dtype=torch.uint8), "after": torch.ones(2**16)}
    with torch.serialization.skip_data():
        torch.save(value, folder / "large.pt")
    loaded = tn.load(folder / "large.pt", mmap=True)
    require(loaded["large"].shape == value["large"].shape, "the shape")
    require(loaded["large"][-64:].sum().item() == loaded["after"].abs().sum().item() == 0, "zeros")


class Touch:
    """Unpickling one creates a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return pathlib.Path.touch, (self.path,)


def nothing_runs(folder, protocol):
    path, witness = folder / "call.pt", folder / f"witness-{protocol}"
    torch.save({"call": Touch(witness), "weight": torch.ones(2)}, path, pickle_protocol=protocol)
    loaded = tn.load(path, weights_only=False)
    require(isinstance(loaded["call"], tn.Opaque), "the call is not inert")
    require(loaded["weight"].tolist() == [1, 1], "the tensor beside the call is lost")
    refuses(path, "weights_only=True forbids", weights_only=True)
    require(not witness.exists(), "the call ran")
    torch.load(path, weights_only=False)
    require(witness.exists(), "the call does not run under PyTorch either")


class Config(dict):
    """Keeps its entries as attributes too, as many dicts of settings do."""

    def __init__(self, **entries):
        super().__init__(entries)
        vars(self).update(entries)


class Image(torch.Tensor):
    pass


def objects_are_inert(folder, protocol):
    settings = argparse.Namespace(lr=0.1, mean=torch.ones(3))
    settings.child = argparse.Namespace(parent=settings)
    value = {
        "settings": settings,
        "config": Config(scale=torch.full((1,), 2.0)),
        "array": np.arange(3),
        "criterion": torch.nn.CrossEntropyLoss(torch.ones(4)),
        "image": torch.zeros(2).as_subclass(Image),
        "class": torch.optim.SGD,
    }
    torch.save(value, folder / "objects.pt", pickle_protocol=protocol)
    loaded = tn.load(folder / "objects.pt")
    require(all(isinstance(each, tn.Opaque) for each in loaded.values()), "one is not opaque")
    state = loaded["settings"].state
    require(loaded["settings"].qualname == "argparse.Namespace" and state["lr"] == 0.1, "settings")
    require(state["child"].state["parent"].qualname == "cycle", "the link to the parent")
    require(repr(loaded["class"]) == "tenon.Opaque('torch.optim.sgd.SGD')", "the class")
    same(loaded["config"].entries, list(value["config"].items()))
    same(loaded["image"].args, (torch.zeros(2),))
    names = list(tn.TensorFile(folder / "objects.pt"))
    expected = ["settings.mean", "config.scale", "criterion._buffers.weight", "image"]
    require(names == expected, f"the names are {names}")


def refuses(path, words, **options):
    try:
        tn.load(path, **options)
    except tn.errors.FileError as error:
        require(words in str(error), f"the message is: {error}")
    else:
        raise MismatchError("it loaded")


def explains(folder, value, words, **options):
    torch.save(value, folder / "refused.pt", **options)
    refuses(folder / "refused.pt", words)


def explains_tensor(folder, make, words):
    explains(folder, {"a": {"odd": make()}, "b": torch.ones(1)}, f"'a.odd' is {words}")
    loaded = tn.load(folder / "refused.pt", skip_unreadable=True)
    require(isinstance(loaded["a"]["odd"], tn.Opaque) and loaded["b"].item() == 1, "skipping")


def explains_torchscript(folder):
    torch.jit.trace(torch.nn.Linear(2, 2), torch.ones(2)).save(folder / "script.pt")
    refuses(folder / "script.pt", "is a TorchScript archive")


ODD_TENSORS = (
    (lambda: torch.eye(2).to_sparse(), "sparse"),
    (lambda: torch.eye(2).to_sparse_csr(), "sparse"),
    (lambda: torch.quantize_per_tensor(torch.ones(2), 0.1, 0, torch.qint8), "quantized"),
    (lambda: torch.nested.nested_tensor([torch.ones(1), torch.ones(2)]), "nested"),
    (lambda: torch.ones(2).to(torch.float8_e4m3fn), "torch.float8_e4m3fn"),
    (lambda: torch.ones(2).to(torch.uint16), "torch.uint16"),
    (lambda: torch.ones([1] * 17), "of more than 16 axes"),
)


def check_files(dtypes, tally):
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)

        def check(case, function, *args, dtype=None):
            tally.check("load", dtype, case, function, folder, *args)

        for dtype in (dtype for dtype in DTYPES if dtype in dtypes):
            # safetensors lacks complex128.
            compare = saved_alike if dtype == torch.complex128 else round_trip
            check("views", compare, views(dtype), dtype=dtype)
            check("a lone tensor", compare, any_bits(dtype, 3), dtype=dtype)
            check("other writers", other_writers, dtype, dtype=dtype)
        for protocol in PROTOCOLS:
            for make in plain_values, training_checkpoint, parameters, lazy_bits:
                check(f"{make.__name__}, protocol {protocol}", round_trip, make(), protocol)
            check(f"a call, protocol {protocol}", nothing_runs, protocol)
            check(f"objects, protocol {protocol}", objects_are_inert, protocol)
        check("tied weights", stays_tied)
        check("no checksums", without_checksums)
        check("zip64", beyond_four_gigabytes)
        check("the meta device", saved_alike, [torch.empty(3, 4, device="meta").T.requires_grad_()])
        for make, words in ODD_TENSORS:
            check(words, explains_tensor, make, words)
        check("a whole model", explains, torch.nn.Linear(2, 2), "whole pickled model")
        check("TorchScript", explains_torchscript)
        check("protocol 1", partial(explains, pickle_protocol=1), {}, "protocol 0 or 1")
        legacy = partial(explains, _use_new_zipfile_serialization=False)
        check("the format before zip", legacy, {"a": torch.ones(1)}, "PyTorch")
