"""Compiles CUDA sources for sm_90, with no GPU: python -m tests.gpu.nvrtc FILE_OR_FOLDER..."""

import ctypes
import functools
import os
import re
import sys
from pathlib import Path

OPTIONS = [b"--gpu-architecture=sm_90", b"--std=c++20", b"--fmad=false"]
KERNEL_START = "namespace tenon::kernel"
BATCH = 40  # kernels, which share the compiler's start


@functools.cache
def library():
    return ctypes.CDLL(os.environ.get("TENON_NVRTC_LIBRARY") or "libnvrtc.so.13")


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
    return log.value.decode() if failed else None


def joined(sources):
    """One file with the kernels of several, each of which has one."""
    prelude = sources[0].partition(KERNEL_START)[0]
    kernels = (
        re.sub(r"\b(tenon::kernel|tenon_main)\w*", rf"\1_{number}", source[len(prelude) :])
        for number, source in enumerate(sources)
    )
    return prelude + "".join(kernels)


def complaints(sources):
    """For each of the named sources that does not compile, its name and the log."""
    names = list(sources)
    for first in range(0, len(names), BATCH):
        batch = names[first : first + BATCH]
        if complaint(joined([sources[name] for name in batch])):
            yield from ((name, log) for name in batch if (log := complaint(sources[name])))


def main():
    given = [Path(argument) for argument in sys.argv[1:]]
    paths = [p for path in given for p in (sorted(path.glob("*.cu")) if path.is_dir() else [path])]
    failures = list(complaints({path: path.read_text() for path in paths}))
    for path, log in failures:
        print(f"{path}:\n{log}")
    print(f"{len(paths) - len(failures)} passed, {len(failures)} failed")
    return 1 if failures or not paths else 0


if __name__ == "__main__":
    sys.exit(main())
