"""Every entry of the table, at its examples, beside the CPU. refused.txt lists those that a GPU
refuses, which are then run through the fallback."""

import itertools
import math
from functools import partial
from pathlib import Path

import pytest

import tenon as tn
from tenon.errors import AutogradError, DeviceError, DTypeError

from .examples import all_examples
from .harness import DEVICE, DTYPES, LAYOUTS, assert_close, differentiate, placed, random

EXAMPLES = all_examples()
FORMULAS = {"pointwise", "reduction", "scan"}
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, math.inf, -math.inf, math.nan]


def read_refused():
    """Each name, with the cause that stands above it."""
    causes, cause = {}, None
    for line in Path(__file__).with_name("refused.txt").read_text().splitlines():
        if line.startswith("["):
            cause = line.strip("[]").split()[0 if DEVICE == "webgpu" else -1]
        elif not line.startswith("#") and (cause != "float64" or DEVICE == "webgpu"):
            causes |= dict.fromkeys(line.split(), cause)
    return causes


REFUSED = read_refused()


def compare(example, tensors, layout, gradients=True):
    """Returns False if the CPU refuses these tensors too."""

    def run(device, gradients):
        inputs = [placed(x, layout, device) for x in tensors]
        return differentiate(partial(example, device), inputs, gradients)

    try:
        expected = run("cpu", gradients)
    except AutogradError:
        return gradients and compare(example, tensors, layout, gradients=False)
    except tn.TenonError as error:
        with pytest.raises((type(error), DeviceError, DTypeError)):
            run(DEVICE, gradients)
        return False
    found = run(DEVICE, gradients)
    for part, role in enumerate(["result", "gradient"]):
        for at, (got, wanted) in enumerate(zip(found[part], expected[part], strict=True)):
            what = f"{example.text}: {role} {at}, {layout}, of {[x.shape for x in tensors]}"
            assert (got is None) == (wanted is None), what
            if got is None:
                continue
            assert got.device.type == DEVICE or not got.ndim or not example.can_be_placed, what
            if "empty" in example.name.lower():  # its elements are not set
                got, wanted = tn.zeros_like(got), tn.zeros_like(wanted)
            assert_close(got, wanted.to_dense(), what=what)
    return True


def held(tensor):
    return tensor.float() if tensor.dtype == tn.float64 and DEVICE == "webgpu" else tensor


def refusal_of(example):
    """Checks the example, and gives the cause if the device refuses it."""
    tensors = [held(x) for x in example.tensors]
    if any(x.dtype not in DTYPES for x in tensors):
        return "complex"
    try:
        for layout in LAYOUTS:
            compare(example, tensors, layout)
        return None
    except (DeviceError, DTypeError) as error:
        lacking = str(error).partition(f"{DEVICE} has no ")[2]
        for cause in "float64", "complex", "sparse", "packed":
            if lacking.startswith(cause):
                return cause
        if "set_cpu_fallback" not in str(error):
            raise
    tn.set_cpu_fallback(True)
    try:
        compare(example, tensors, "scattered")
    except (DeviceError, DTypeError) as error:
        if f"{DEVICE} has no " not in str(error):
            raise
    finally:
        tn.set_cpu_fallback(False)
    return "kernel"


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(name):
    causes = [(refusal_of(example), example) for example in EXAMPLES[name]]
    if any(cause is None for cause, _ in causes):  # then an example may ask for a dtype by itself
        causes = [(cause, each) for cause, each in causes if cause and not each.asks_for(cause)]
    found = {cause for cause, _ in causes}
    assert REFUSED[name] in found if name in REFUSED else not found, found


def test_only_entries_that_exist_are_listed():
    assert set(REFUSED) <= set(EXAMPLES)


def test_no_formula_lacks_a_kernel():
    listed = (name for name, cause in REFUSED.items() if cause == "kernel")
    assert not [name for name in listed if all(e.kinds <= FORMULAS for e in EXAMPLES[name])]


def real_examples(kinds):
    """For each entry that is of these kinds alone, its first example without complex numbers."""
    for name, examples in EXAMPLES.items():
        usable = (e for e in examples if e.tensors and not any(x.is_complex() for x in e.tensors))
        example = next((e for e in usable if e.kinds <= kinds), None)
        if example and name not in REFUSED:
            yield pytest.param(example, id=name)


def repeated(tensor, rows):
    """Rows that differ a little, along a new first axis."""
    whole = held(tensor).expand(rows, *tensor.shape)
    return (
        whole * random(*whole.shape, low=0.9, high=1).to(whole.dtype)
        if (whole.is_floating_point())
        else whole
    )


@pytest.mark.parametrize("example", list(real_examples({"pointwise"})))
def test_pointwise_entries_on_other_shapes_and_values(example):
    first, *rest = tn.broadcast_tensors(*map(held, example.tensors))
    compare(example, [repeated(first, 67), *rest], "scattered")
    compare(example, [repeated(first, 0), *rest], "contiguous")

    floats = [at for at, x in enumerate(example.tensors) if x.is_floating_point()][:3]
    grid = tn.tensor(list(itertools.product(SPECIAL, repeat=len(floats))))
    inputs = [x.flatten()[0].expand(len(grid)) for x in (first, *rest)]
    for column, at in enumerate(floats):
        inputs[at] = grid[:, column]
    compare(example, inputs, "contiguous", gradients=False)

    for dtype in tn.int8, tn.int64:
        inputs = [
            x
            if x.dtype == tn.bool
            else random(67, dtype=dtype, low=1, high=7, seed=at) * (1 - 2 * at)
            for at, x in enumerate(random(67, dtype=x.dtype) for x in (first, *rest))
        ]
        if example.keeps_integers:
            compare(example, inputs, "contiguous")


@pytest.mark.parametrize("example", list(real_examples({"reduction", "scan"})))
def test_folds_on_other_shapes(example):
    for copies in 0, 67:
        longer = [held(x).repeat([1] * (x.ndim - 1) + [copies]) for x in example.tensors]
        if "prod" in example.name.lower():  # which would overflow
            longer = [x ** (1 / 67) if x.is_floating_point() else x for x in longer]
        compare(example, longer, "scattered")
