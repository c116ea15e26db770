"""What a GPU refuses, the fallback through the CPU, and life in a process."""

import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tenon as tn
from tenon.errors import DeviceError, DTypeError

from .harness import DEVICE, assert_close, placed, random

GPU = getattr(tn, DEVICE)


@pytest.fixture
def fallback():
    tn.set_cpu_fallback(True)
    yield
    tn.set_cpu_fallback(False)


def run_python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", "import tenon as tn\n" + code],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_device_is_there():
    assert GPU.is_available()
    assert GPU.get_device_name()
    x = tn.ones(2, device=f"{DEVICE}:0")
    assert x.device == tn.device(DEVICE, 0)
    assert x.to(f"{DEVICE}:0") is x
    assert repr(x) == f"tensor([1., 1.], device='{DEVICE}')"
    with pytest.raises(DeviceError, match="one device of each kind"):
        x.to(f"{DEVICE}:1")


@pytest.mark.parametrize(
    ("device", "variable", "value", "cause"),
    [
        ("webgpu", "TENON_WGPU_LIBRARY", "/nowhere/lib.so", "cannot load wgpu-native 27"),
        ("webgpu", "TENON_WGPU_LIBRARY", "libm.so.6", "has no function wgpuGetVersion"),
        ("cuda", "TENON_CUDA_LIBRARY", "/nowhere/lib.so", "cannot load"),
    ]
    + [("webgpu", "VK_ICD_FILENAMES", "/nowhere.json", "no Vulkan driver")] * (DEVICE == "webgpu"),
)
def test_an_absent_device_is_a_clear_error(device, variable, value, cause):
    code = f"""
try:
    tn.ones(2).to("{device}")
except tn.errors.DeviceError as error:
    print(error, tn.{device}.is_available(), tn.ones(2).sum().item())
"""
    output = run_python(code, **{variable: value})
    assert output.startswith(f"to: {device} is not available: ")
    assert cause in output
    assert output.endswith(" False 2.0\n")


def test_dtypes_and_layouts_that_it_lacks_are_refused():
    x = random(4, 32).to(DEVICE)
    for dtype in [tn.complex64] + [tn.float64] * (DEVICE == "webgpu"):
        name = str(dtype).removeprefix("tenon.")
        for attempt in x.to, tn.ones(2).to(DEVICE).sum, lambda dtype: x.view(dtype) + 1:
            with pytest.raises(DTypeError, match=f"{DEVICE} has no {name}"):
                attempt(dtype=dtype)
    with pytest.raises(DeviceError, match="expected a tensor on cpu"):
        x.numpy()
    with pytest.raises((BufferError, DeviceError)):
        np.from_dlpack(x)


def test_layouts_that_it_lacks_are_refused_even_with_the_fallback(fallback):
    x = random(4, 32)
    for attempt in lambda x: tn.pack_weight(x, "int8"), tn.Tensor.to_sparse_csr:
        with pytest.raises(DeviceError, match=f"{DEVICE} has no"):
            attempt(x.to(DEVICE))
        with pytest.raises(tn.TenonError, match=r"strided|has no sparse"):
            attempt(x).to(DEVICE)


def test_tensors_on_two_devices_are_refused():
    with pytest.raises(DeviceError, match=f"other is on cpu, but an earlier tensor is on {DEVICE}"):
        tn.ones(2, device=DEVICE) + tn.ones(2)


@pytest.mark.parametrize("dtype", [tn.float32, tn.float64])
def test_a_cpu_number_gets_its_gradients_on_the_cpu(dtype):
    def gradients(device):
        x = random(5).to(device).requires_grad_()
        number = tn.tensor(0.5, dtype=dtype, requires_grad=True)
        loss = (x * number.exp()).square().sum()
        (slope,) = tn.autograd.grad(loss, number, create_graph=True)
        return slope, *tn.autograd.grad(slope, [number, x])

    found = gradients(DEVICE)
    assert [(each.device.type, each.dtype) for each in found[:2]] == [("cpu", dtype)] * 2
    for got, wanted in zip(found, gradients("cpu"), strict=True):
        assert_close(got.float(), wanted.float())


def test_a_gradient_comes_back_from_a_dtype_that_it_lacks():
    x = tn.ones(3, device=DEVICE, requires_grad=True)
    (x.to("cpu", tn.float64) * 2).sum().backward()
    (x.to("cpu", tn.complex64) * (3 + 1j)).real.sum().backward()
    assert (x.grad.device.type, x.grad.tolist()) == (DEVICE, [5.0] * 3)


def test_gradcheck_says_that_it_needs_the_cpu():
    with pytest.raises(DeviceError, match=f"^gradcheck: input 0 must be on cpu, got {DEVICE}"):
        tn.autograd.gradcheck(tn.sin, tn.ones(2, device=DEVICE, requires_grad=True))


def test_an_operator_without_a_kernel_is_refused_by_name():
    before = tn.cpu_fallback_count()
    with pytest.raises(DeviceError, match=rf"^linalg\.det: .*no kernel .* {DEVICE}.*fallback"):
        tn.linalg.det(random(3, 3).to(DEVICE))
    assert tn.cpu_fallback_count() == before


def test_the_fallback_runs_it_and_is_counted(fallback):
    def with_gradient(x):
        y = tn.linalg.det(x.requires_grad_())
        return y, *tn.autograd.grad(y, x)

    before = tn.cpu_fallback_count()
    tn.linalg.det(random(3, 3).to(DEVICE))
    assert tn.cpu_fallback_count() > before
    found = with_gradient(placed(random(3, 3), "scattered"))
    for got, wanted in zip(found, with_gradient(random(3, 3)), strict=True):
        assert got.device.type == DEVICE
        assert_close(got, wanted)


def test_a_callback_runs_only_as_a_fallback():
    cube = tn.define_native(
        "op gpu_cube(x: Tensor) -> Tensor",
        lambda x: tn.from_numpy(x.numpy() ** 3),
        backward=lambda call, grad: 3 * call.args[0] ** 2 * grad,
    )
    x = placed(random(2, 3), "scattered").requires_grad_()
    with pytest.raises(DeviceError, match=r"^gpu_cube: .*no kernel"):
        cube(x)
    tn.set_cpu_fallback(True)
    try:
        y = cube(x)
    finally:
        tn.set_cpu_fallback(False)
    y.sum().backward()
    assert_close(y, random(2, 3) ** 3)
    assert_close(x.grad, 3 * random(2, 3) ** 2)


def test_a_function_gets_zeros_for_an_unused_result():
    class Twice(tn.autograd.Function):
        @staticmethod
        def forward(context, x):
            return x * 2, x * 3

        @staticmethod
        def backward(context, first, second):
            return first * 2 + second * 3

    x = tn.ones(5, device=DEVICE, requires_grad=True)
    (x * 7).detach()  # leaves a buffer that is not zero
    Twice.apply(x)[0].sum().backward()
    assert x.grad.tolist() == [2.0] * 5


def test_memory_is_counted_and_comes_back():
    gc.collect()
    before = tn.memory_stats(DEVICE).live_bytes
    x = tn.ones(1000, device=DEVICE)
    total = (x * 2).sum()
    assert tn.memory_stats(DEVICE).live_bytes == before + 4004
    del x
    tn.empty_cache()  # while the work may still be queued
    assert total.item() == 2000
    with pytest.raises(MemoryError, match=DEVICE):
        tn.empty(2**40, device=DEVICE)


def test_threads_share_the_device():
    def work(number):
        x = tn.full([20_000], float(number), device=DEVICE)
        return [(x + step).sum().item() for step in range(10)]

    with ThreadPoolExecutor(4) as pool:
        for number, sums in enumerate(pool.map(work, range(8))):
            assert sums == [20_000.0 * (number + step) for step in range(10)]


def test_a_fork_is_refused_and_an_exit_may_leave_work_queued():
    code = f"""
import os
x = tn.ones(100_000, device="{DEVICE}")
if os.fork() == 0:
    try:
        x + 1
    except tn.errors.DeviceError as error:
        del x
        print(error, tn.ones(2).sum().item(), flush=True)
    os._exit(0)
os.wait()
for _ in range(100):
    x = x.exp()
"""
    expected = f"add: {DEVICE} cannot be used in a fork of the process that opened it 2.0\n"
    assert run_python(code) == expected
