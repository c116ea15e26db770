"""Every CUDA kernel compiles. scripts/test.sh runs this after the device tests, which have saved
the CUDA twin of each kernel in TENON_GPU_SOURCES, as it ran and in float64 with 64-bit indices.

All pass through NVRTC's front end. Machine code takes fifty times as long, so it is made of each
formula, and of enough twins to hold each kernel and each function in each precision.
"""

import ctypes
import functools
import os
import re
from pathlib import Path

import tenon as tn

from . import nvrtc
from .toolkit import ROOT

GPU = ROOT / "src/gpu"
FORMULA_KERNELS = "reduce.fold_part", "scan.scan_run", "pointwise.several", "pointwise.one"
MOST_SHOWN = 5


@functools.cache
def saved(ending):
    folder = Path(os.environ["TENON_GPU_SOURCES"])
    sources = {path.name: path.read_text() for path in sorted(folder.glob(f"*.{ending}"))}
    assert sources, f"the device tests have left nothing in {folder}"
    return sources


@functools.cache
def formulas():
    """Each distinct kernel that tn_op_emit writes, under the name of one operator that has it."""
    library = ctypes.CDLL(tn._core.__file__)
    library.tn_op_find.restype = library.tn_op_emit.restype = ctypes.c_void_p
    library.tn_error_message.restype = ctypes.c_char_p
    names = {}
    for name in (op["name"] for op in tn.schema()["ops"]):
        op, error = ctypes.c_void_p(library.tn_op_find(name.encode())), ctypes.c_void_p()
        text = ctypes.c_void_p(library.tn_op_emit(op, b"cuda", ctypes.byref(error)))
        if text:
            for number, source in enumerate(nvrtc.split(ctypes.string_at(text).decode())):
                kernel = next(k for k in FORMULA_KERNELS if f" {k.split('.')[1]}(" in source)
                names.setdefault(source, f"{kernel}.{name}.{number}")
            library.tn_free_text(text)
        else:
            assert b"has no formula" in library.tn_error_message(error)
            library.tn_error_release(error)
    assert any(".gelu." in name for name in names.values())
    return {name: source for source, name in names.items()}


@functools.cache
def written():
    """For each file of kernels, and for "library" and "cuda": the file of each function."""
    places = {}
    for path in GPU.rglob("*.wgsl"):
        folder = path.relative_to(GPU).parts[0]
        place = places.setdefault(path.stem if folder == "kernels" else f"{folder}/", {})
        for name in re.findall(r"^fn (\w+)", path.read_text(), re.MULTILINE):
            place[name] = str(path.relative_to(GPU))
    return places


@functools.cache
def places_for(file, kernel, dialect):
    """In the linker's order. A planner may lend a kernel from another file, which then leads."""
    own = written().get(file, {})
    lenders = [] if kernel in own else [place for place in written().values() if kernel in place]
    return [*lenders, own, written()[dialect], written()["library/"]]


def functions_in(name, source, dialect="cuda/"):
    """The written functions that a source holds, each with its file. It is named FILE.KERNEL.*"""
    places = places_for(*name.split(".")[:2], dialect)
    for function in set(re.findall(r"^(?:fn|__device__ [^(=\n]+) (\w+)\(", source, re.MULTILINE)):
        spellings = function, re.sub("^(real|whole)_", "value_", function)
        homes = ((place[each], each) for place in places for each in spellings if each in place)
        if home := next(homes, None):
            yield home


def precision_of(source):
    return "f64" if "using real = f64;" in source else "f32"


@functools.cache
def covering_twins():
    """Each adds something to those before it. The longest come first, so that there are few."""
    seen = {
        (function, precision_of(source))
        for name, source in formulas().items()
        for function in functions_in(name, source)
    }
    chosen = {}
    for name, source in sorted(saved("cu").items(), key=lambda item: -len(item[1])):
        parts = {name.rsplit(".", 2)[0], *functions_in(name, source)}
        if new := {(part, precision_of(source)) for part in parts} - seen:
            seen |= new
            chosen[name] = source
    return chosen


def assert_compile(sources, batch):
    failures = nvrtc.complaints(sources, batch)
    shown = "\n".join(f"{name}:\n{log}" for name, log in failures[:MOST_SHOWN])
    assert not failures, f"{len(failures)} of {len(sources)} do not compile\n{shown}"


def test_every_formula_becomes_machine_code():
    assert_compile(formulas(), 40)


def test_every_twin_passes_the_front_end():
    assert_compile(
        {name: nvrtc.without_entry_point(text) for name, text in saved("cu").items()}, 100
    )


def test_every_kernel_and_function_becomes_machine_code():
    assert_compile(covering_twins(), 20)


def test_each_function_of_reals_is_compiled_in_float64_too():
    """The converse need not hold, since some kernels are only for float64."""
    precisions = {}
    for name, source in (formulas() | covering_twins()).items():
        for function in functions_in(name, source):
            if re.search(
                rf"^__device__ (real {function[1]}\(|\w+ {function[1]}\([^)]*\breal )",
                source,
                re.MULTILINE,
            ):
                precisions.setdefault(function, set()).add(precision_of(source))
    assert not sorted(function for function, found in precisions.items() if "f64" not in found)


def test_no_function_is_left_out():
    """A function of the library may be for WebGPU alone, but then a test must have run it there."""
    compiled = {
        function
        for name, source in (formulas() | covering_twins()).items()
        for function in functions_in(name, source)
    }
    for name, source in saved("wgsl").items():
        compiled.update(functions_in(name, source, "webgpu/"))
    functions = {
        (path, name)
        for place, paths in written().items()
        if place != "webgpu/"
        for name, path in paths.items()
    }
    left_out = [f"{path}: {name}" for path, name in sorted(functions - compiled)]
    assert not left_out, "no test reaches\n" + "\n".join(left_out)
