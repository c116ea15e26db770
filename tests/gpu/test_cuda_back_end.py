"""Opening CUDA on each kind of machine, as the stand-in plays it."""

from pathlib import Path

import pytest

import tenon as tn

from .stand_in import STAND_IN, outcome

DOUBLING = "print((tn.tensor([1.0, 2.0]).to('cuda') * 2).tolist())"


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"TENON_CUDA_LIBRARY": "/absent.so"}, "TENON_CUDA_LIBRARY must name its file"),
        ({"TENON_CUDA_LIBRARY": "libm.so.6"}, "has no function cuGetErrorString"),
        ({"TENON_NVRTC_LIBRARY": "/absent.so"}, "cannot load NVRTC"),
        ({"TENON_STAND_IN_DEVICES": 0}, "finds no GPU"),
        ({"TENON_STAND_IN_DRIVER": 11080}, "CUDA 12 or later, got 11.8"),
        ({"TENON_STAND_IN_DRIVER": 12040}, "to the driver's 12, got 13.0"),
        ({"TENON_STAND_IN_ARCHITECTURE": 61}, "at least 7.0, got 6.1"),
        ({"TENON_STAND_IN_ARCHITECTURE": 70}, "no longer compiles for compute capability 7.0"),
    ],
)
def test_what_is_missing_is_named(variables, cause):
    message = outcome(f"assert not tn.cuda.is_available()\n{DOUBLING}", **variables)
    assert "DeviceError" in message
    assert "cuda is not available" in message
    assert cause in message


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"TENON_STAND_IN_DRIVER": 12040, "TENON_STAND_IN_NVRTC": 12},
        {"TENON_STAND_IN_ARCHITECTURE": 140},  # newer than NVRTC, so only PTX runs
    ],
)
def test_each_version_runs(variables):
    assert outcome(DOUBLING, **variables) == "[2.0, 4.0]"


@pytest.mark.parametrize(("driver", "part"), [(13, "cu13"), (12, "cuda_nvrtc")])
def test_nvrtc_is_found_in_its_wheel(tmp_path, driver, part):
    folder = tmp_path / "nvidia" / part / "lib"
    folder.mkdir(parents=True)
    (folder / f"libnvrtc.so.{driver}").symlink_to(STAND_IN)
    found = outcome(
        DOUBLING,
        PYTHONPATH=f"{tmp_path}:{Path(tn.__file__).parents[1]}",
        TENON_NVRTC_LIBRARY="",
        TENON_STAND_IN_DRIVER=1000 * driver,
        TENON_STAND_IN_NVRTC=driver,
    )
    assert found == "[2.0, 4.0]"


def test_spare_memory_is_given_up_before_the_device_is_called_full():
    code = """
tn.ones(2**17, device="cuda")
kept = tn.ones(3 * 2**16, device="cuda")
try:
    tn.ones(2**17, device="cuda")
except MemoryError as error:
    print(error)
print(kept[-1].item())
"""
    complaint, last = outcome(code, TENON_STAND_IN_MEMORY=2**20).splitlines()
    assert "out of memory for 524288 bytes" in complaint
    assert last == "1.0"


def test_any_thread_may_write_and_then_change_its_source():
    code = """
from concurrent.futures import ThreadPoolExecutor

def send(count):
    host = tn.zeros(count)
    sent = [host.fill_(k).to("cuda") for k in range(6)]
    return [x.cpu().mean().item() for x in sent] == list(range(6))

print(all(ThreadPoolExecutor(3).map(send, [1, 2**19, 2**20])))
"""
    assert outcome(code) == "True"
