"""Each constant, struct and function that Tenon declares for a GPU's libraries is the real one."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from ..toolkit import ROOT, cuda_headers, wgpu_headers
from .twins import CUDA_STRUCTS, WGPU_CONSTANTS, WGPU_STRUCTS


def without_comments(path):
    return re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)


def constants_in(header):
    return re.findall(r"\bTNI_(\w+) =", without_comments(header))


def struct_checks(header, structs, our_prefix, real_prefix):
    """Every member of every struct must be accounted for."""
    bodies = re.findall(r"typedef struct (\w+) \{(.*?)\n\}", without_comments(header), re.DOTALL)
    unchecked = {
        (name, member)
        for name, body in bodies
        if not name.endswith("_functions")
        for member in re.findall(r"(\w+)(?:\[\w+\])?[,;]", body)
    }
    pairs = [
        (our_prefix + ours, real_prefix + real, members.split())
        for (ours, *reals), members in structs.items()
        for real in reals
    ]
    for ours, real, _ in pairs:
        yield f"template <> constexpr bool twins<{ours}, {real}> = true;"
    for ours, real, members in pairs:
        yield f"static_assert(sizeof({ours}) == sizeof({real}));"
        yield f"static_assert(alignof({ours}) == alignof({real}));"
        for member, is_renamed, twin in (member.partition("=") for member in members):
            unchecked.discard((ours, member))
            if twin or not is_renamed:
                yield f"SAME_MEMBER({ours}, {member}, {real}, {twin or member});"
    assert not unchecked


def function_checks(listing, table, prefix):
    names = re.findall(r"^FUNCTION\([^,]+, (\w+)", listing.read_text(), re.MULTILINE)
    assert names
    for name in names:
        yield f"static_assert(alike<decltype({table}::{name}), decltype(&{prefix}{name})>());"
        # What a program that calls it by its documented name is linked to.
        yield f"SAME_SYMBOL({prefix}{name.removesuffix('_v2')}, {prefix}{name});"


def webgpu_checks(folder):
    yield '#include <wgpu.h>\n#include "gpu/webgpu/abi.h"'
    yield "template <> constexpr bool twins<uint64_t, WGPUFuture> = sizeof(WGPUFuture) == 8;"
    for name in constants_in(folder / "abi.h"):
        for real in WGPU_CONSTANTS[name.removeprefix("WGPU_")].split():
            yield f"static_assert(+TNI_{name} == +WGPU{real});"
    yield from struct_checks(folder / "abi.h", WGPU_STRUCTS, "tni_wgpu_", "WGPU")
    yield from function_checks(folder / "functions.def", "tni_wgpu_functions", "wgpu")


def cuda_checks(folder):
    for header in "cuda.h", "nvrtc.h", "cublasLt.h", "cudnn.h", "gpu/cuda/abi.h":
        yield f"#include <{header}>"
    for name in constants_in(folder / "abi.h"):
        yield f"static_assert(+TNI_{name} == +{name});"
    yield from struct_checks(folder / "abi.h", CUDA_STRUCTS, "tni_", "")
    for listing in folder.glob("*.def"):
        prefix = {"driver": "cu", "cublaslt": "cublasLt"}.get(listing.stem, listing.stem)
        yield from function_checks(listing, f"tni_{prefix.lower()}_functions", prefix)


def complaints(back_end, sources):
    checks, headers = {
        "webgpu": (webgpu_checks, wgpu_headers),
        "cuda": (cuda_checks, cuda_headers),
    }[back_end]
    text = "\n".join(['#include "alike.hpp"', *checks(sources / "gpu" / back_end)])
    folders = [f"-I{folder}" for folder in (Path(__file__).parent, sources, *headers())]
    command = ["g++", "-xc++", "-std=c++20", "-fsyntax-only", "-w", *folders, "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert bool(done.returncode) == bool(done.stderr)
    lines = text.splitlines()
    faulty = re.findall(r"^<stdin>:(\d+):", done.stderr, re.MULTILINE)
    return done.stderr + "\n".join(lines[int(number) - 1] for number in faulty)


@pytest.mark.parametrize("back_end", ["webgpu", "cuda"])
def test_declarations_match_the_real_headers(back_end):
    found = complaints(back_end, ROOT / "src")
    assert not found, found


def test_mistakes_are_found(tmp_path):
    folder = shutil.copytree(ROOT / "src/gpu/cuda", tmp_path / "gpu/cuda")
    mistakes = [
        ("abi.h", "NO_DEVICE = 100", "NO_DEVICE = 101", "TNI_CUDA_ERROR_NO_DEVICE"),
        ("abi.h", "determinism, math", "math, determinism", "tni_cudnn_candidate, math"),
        ("driver.def", "MemFree_v2", "MemFree", "SAME_SYMBOL(cuMemFree,"),
        ("driver.def", "TotalMem_v2, size_t", "TotalMem_v2, int", "::DeviceTotalMem_v2"),
        ("nvrtc.def", "Version, int *,", "Version,", "::Version"),
    ]
    for name, right, wrong, _ in mistakes:
        (folder / name).write_text((folder / name).read_text().replace(right, wrong))
    found = complaints("cuda", tmp_path)
    assert [sign for *_, sign in mistakes if sign not in found] == []
