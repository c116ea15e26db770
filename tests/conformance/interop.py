"""Tenon in one process with PyTorch and NumPy: any order of import, and memory shared by DLPack."""

import subprocess
import sys
from functools import partial

import torch

import tenon as tn

from .crossing import describe, name_of, strides_of
from .runner import Job
from .tally import require

# Large enough to start each library's threads and BLAS.
BOTH_LIBRARIES_WORK = """
a = torch.linspace(-1, 1, 400 * 400).reshape(400, 400)
for x in a, a.double():
    y = tenon.from_dlpack(x)
    for got, want in (y @ y, x @ x), (y.exp(), x.exp()):
        torch.testing.assert_close(torch.from_dlpack(got), want, rtol=1e-3, atol=1e-3)
    numpy.testing.assert_allclose(numpy.from_dlpack(y @ y), x.numpy() @ x.numpy(), atol=1e-2)
"""


def jobs(selection):
    if selection.wants("interop"):
        yield Job("interop", partial(check_interop, selection.dtypes))


def require_imports_in_order(modules):
    source = f"import {modules}\n{BOTH_LIBRARIES_WORK}"
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    require(done.returncode == 0, f"status {done.returncode}: {done.stderr.strip()[-300:]}")


def require_same_tensor(ours, theirs):
    require(tuple(ours.shape) == tuple(theirs.shape), f"the shape is {ours.shape}")
    require(ours.tolist() == theirs.tolist(), "the elements differ")


def require_round_trip(original):
    ours = tn.from_dlpack(original)
    require(ours.dtype == getattr(tn, name_of(original.dtype)), f"it is {ours.dtype}")
    require_same_tensor(ours, original)
    back = torch.from_dlpack(ours)
    require(back.dtype == original.dtype, f"it came back as {back.dtype}")
    require(strides_of(back) == strides_of(original), f"it came back with strides {back.stride()}")
    require(back.data_ptr() == original.data_ptr() or not back.numel(), "it was copied")
    original.zero_()
    require_same_tensor(ours, original)


def require_export_shares_and_owns(dtype):
    ours = tn.ones((3, 4), dtype=getattr(tn, name_of(dtype)))
    theirs = torch.from_dlpack(ours)
    theirs[1] = 0
    require_same_tensor(ours, theirs)
    expected = theirs.clone()
    recycled = ours.dtype
    del ours
    others = [tn.zeros((3, 4), dtype=recycled) for _ in range(16)]
    require(torch.equal(theirs, expected), f"its memory went to one of {len(others)} new tensors")


def require_import_owns(dtype):
    ours = tn.from_dlpack(torch.ones(3, 4, dtype=dtype))
    others = [torch.zeros(3, 4, dtype=dtype) for _ in range(16)]
    require_same_tensor(ours, torch.ones_like(others[0]))


def layouts(dtype):
    views = (
        lambda x: x,
        lambda x: x.permute(2, 0, 1),
        lambda x: x[1:, ::2, 1],
        lambda x: x[1, 2, 3],
        lambda x: x[:, :0],
        lambda x: x[:, :1].expand(2, 5, 4),
    )
    return [view(torch.arange(1, 25).reshape(2, 3, 4).to(dtype)) for view in views]


def check_interop(dtypes, tally):
    for dtype in dtypes:
        for tensor in layouts(dtype):
            tally.check("round trip", dtype, describe(tensor), require_round_trip, tensor)
        tally.check("export", dtype, "", require_export_shares_and_owns, dtype)
        tally.check("import", dtype, "", require_import_owns, dtype)
    for modules in "tenon, numpy, torch", "torch, numpy, tenon", "numpy, tenon, torch":
        tally.check("import", None, modules, require_imports_in_order, modules)
