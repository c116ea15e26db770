"""Comparing a GPU with the CPU, which is itself held to PyTorch.

TENON_TEST_DEVICE names the device, "webgpu" by default. It is a failure if that is absent.
"""

import os

import numpy as np

import tenon as tn

DEVICE = os.environ.get("TENON_TEST_DEVICE", "webgpu")
FLOATS = [tn.float32, tn.float16, tn.bfloat16] + [tn.float64] * (DEVICE == "cuda")
INTEGERS = [tn.uint8, tn.int8, tn.int16, tn.int32, tn.int64]
DTYPES = [tn.bool, *INTEGERS, *FLOATS]
LAYOUTS = ("contiguous", "scattered")

# PyTorch's defaults, relative and absolute. Other dtypes must be equal.
TOLERANCES = {
    tn.float16: (1e-3, 1e-5),
    tn.bfloat16: (1.6e-2, 1e-5),
    tn.float32: (1.3e-6, 1e-5),
    tn.float64: (1e-7, 1e-7),
}


def random(*shape, dtype=tn.float32, low=None, high=None, seed=0):
    """A tensor on the CPU: normal floats or small integers, or uniform from `low` up to `high`."""
    generator = np.random.default_rng([seed, *shape])
    if dtype == tn.bool:
        values = generator.integers(0, 2, shape)
    elif not dtype.is_floating_point:
        low = (0 if dtype == tn.uint8 else -9) if low is None else low
        values = generator.integers(low, 10 if high is None else high, shape)
    elif low is None:
        values = generator.standard_normal(shape)
    else:
        values = generator.uniform(low, high, shape)
    return tn.from_numpy(np.asarray(values)).to(dtype)


def placed(tensor, layout="contiguous", device=DEVICE):
    """A copy on `device`. A scattered one has an offset, gaps, and its axes in reverse order."""
    if layout == "contiguous":
        return tensor.to(device, copy=True)
    strides, count = [], 2
    for size in tensor.shape:
        strides.append(count)
        count *= size + 1
    room = tn.full([count + 3], 1, dtype=tensor.dtype)
    room.as_strided(tensor.shape, strides, 3).copy_(tensor)
    return room.to(device).as_strided(tensor.shape, strides, 3)


def values_of(tensor):
    tensor = tensor.detach().cpu()
    return (tensor.double() if tensor.is_floating_point() else tensor).numpy()


def assert_close(actual, expected, *, terms=1, what=""):
    """With `terms`, each element is a sum of so many, and may be off by the root of that many
    roundings of numbers as large as the typical element."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), what
    got, wanted = values_of(actual), values_of(expected)
    if expected.dtype not in TOLERANCES:
        np.testing.assert_array_equal(got, wanted, err_msg=what)
        return
    relative, absolute = TOLERANCES[expected.dtype]
    finite = wanted[np.isfinite(wanted)]
    if terms > 1 and finite.size:
        summed_in = tn.float64 if expected.dtype == tn.float64 else tn.float32
        absolute += terms**0.5 * tn.finfo(summed_in).eps * float(np.sqrt(np.mean(finite**2)))
    np.testing.assert_allclose(got, wanted, rtol=relative, atol=absolute, err_msg=what)


def differentiate(function, inputs, gradients):
    """The results, and if asked, the gradients of a weighted sum of them."""
    leaves = [x.requires_grad_() for x in inputs if gradients and x.is_floating_point()]
    tn.manual_seed(0)
    results = function(*inputs)
    results = [results] if isinstance(results, tn.Tensor) else [r for r in results if r is not None]
    tracked = [r for r in results if r.requires_grad]
    if not tracked:
        return results, []
    weights = [random(*r.shape, dtype=r.dtype, seed=7).to(r.device) for r in tracked]
    return results, tn.autograd.grad(tracked, leaves, weights, allow_unused=True)


def assert_matches_cpu(function, *inputs, layouts=LAYOUTS, gradients=True, terms=1):
    """`function` takes tensors, and gives one or several. Its results, and its gradients for each
    floating input, must be on the device and be the CPU's, in each layout and with no fallback."""
    expected, expected_grads = differentiate(function, [x.clone() for x in inputs], gradients)
    for layout in layouts:
        fallbacks = tn.cpu_fallback_count()
        actual, grads = differentiate(function, [placed(x, layout) for x in inputs], gradients)
        assert tn.cpu_fallback_count() == fallbacks
        pairs = zip([*actual, *grads], [*expected, *expected_grads], strict=True)
        for at, (got, wanted) in enumerate(pairs):
            what = f"result {at}" if at < len(actual) else f"gradient {at - len(actual)}"
            assert (got is None) == (wanted is None), what
            if got is not None:
                assert got.device.type == DEVICE, what
                assert_close(got, wanted, terms=terms, what=f"{what}, {layout}")
