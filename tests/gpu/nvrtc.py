"""Compiles CUDA sources for sm_90, with no GPU: python -m tests.gpu.nvrtc FILE_OR_FOLDER..."""

import ctypes
import functools
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .toolkit import cuda_library

OPTIONS = [b"--gpu-architecture=sm_90", b"--std=c++20", b"--fmad=false"]
KERNEL_START = "namespace tenon::kernel"
ENTRY_POINT = re.compile(r'extern "C" __global__.*?\n\}\n', re.DOTALL)
BATCH = 40  # kernels, which share the compiler's start


@functools.cache
def library():
    path = cuda_library("nvrtc")
    ctypes.CDLL(cuda_library("nvrtc-builtins"))  # which it would not find beside itself
    return ctypes.CDLL(path)


def complaint(source):
    """The compiler's log if `source` does not compile, and else None."""
    nvrtc, program, size = library(), ctypes.c_void_p(), ctypes.c_size_t()
    assert not nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), None, 0, None, None)
    options = (ctypes.c_char_p * len(OPTIONS))(*OPTIONS)
    failed = nvrtc.nvrtcCompileProgram(program, len(OPTIONS), options)
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return log.value.decode() or f"status {failed}" if failed else None


def split(source):
    """A source for each of its kernels. Those that differ only in their number come out equal."""
    prelude, *kernels = source.split(KERNEL_START)
    for kernel in kernels:
        text = KERNEL_START + kernel[: ENTRY_POINT.search(kernel).end()] + "}\n"
        yield prelude[prelude.index("typedef") :] + renumbered(text, "")


def renumbered(text, suffix):
    return re.sub(r"\b(tenon::kernel|tenon_main)\w*", rf"\1{suffix}", text)


def without_entry_point(source):
    """The front end still checks all of it, but no code is made, which is most of the work."""
    return ENTRY_POINT.sub("", source)


def joined(sources):
    """One file with the kernels of several, each of which has one."""
    kernels = (
        renumbered(source[source.index(KERNEL_START) :], f"_{number}")
        for number, source in enumerate(sources)
    )
    return sources[0].partition(KERNEL_START)[0] + "".join(kernels)


def complaints_of_batch(batch):
    if not complaint(joined([source for _, source in batch])):
        return []
    alone = [(name, log) for name, source in batch if (log := complaint(source))]
    return alone or [(batch[0][0], "it compiles alone, but not with the rest of its batch")]


def complaints(sources, batch=BATCH):
    """For each of the named sources that does not compile, its name and the log."""
    named = list(sources.items())
    count = -(-len(named) // batch)
    library()
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = pool.map(complaints_of_batch, [named[first::count] for first in range(count)])
        return [failure for failures in found for failure in failures]


def main():
    given = [Path(argument) for argument in sys.argv[1:]]
    paths = [p for path in given for p in (sorted(path.glob("*.cu")) if path.is_dir() else [path])]
    failures = complaints({path: path.read_text() for path in paths})
    for path, log in failures:
        print(f"{path}:\n{log}")
    print(f"{len(paths) - len(failures)} passed, {len(failures)} failed")
    return 1 if failures or not paths else 0


if __name__ == "__main__":
    sys.exit(main())
