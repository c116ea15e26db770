"""`tenon emit --target wgsl` gives one valid module, whose kernels compute the operator."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import wgpu

PROGRAM = Path(os.environ.get("TENON_PROGRAM", Path(__file__).parents[2] / "build/tenon"))


@pytest.fixture(scope="module")
def device():
    adapter = wgpu.gpu.request_adapter_sync()
    return adapter.request_device_sync(required_features=["shader-int64"])


def emitted(*words):
    return subprocess.check_output([PROGRAM, "emit", *words, "--target", "wgsl"], text=True)


@pytest.mark.parametrize(
    "name", ["add", "gelu", "where", "floor_divide", "bitwise_and", "mean", "any", "cumsum"]
)
def test_the_source_is_valid(device, name):
    source = emitted(name)
    assert "fn main_0(" in source
    device.create_shader_module(code=source)


def test_a_users_formula_can_be_run_from_its_source(device, tmp_path):
    (tmp_path / "my.ops").write_text("op hump(x: Tensor) -> Tensor = x * (1 - x)")
    module = device.create_shader_module(code=emitted("hump", "--ops", tmp_path / "my.ops"))
    pipeline = device.create_compute_pipeline(
        layout="auto", compute={"module": module, "entry_point": "main_0"}
    )
    x = np.linspace(-1, 2, 100, dtype=np.float32)
    given = np.array([1, len(x), 0, 0, 0, 0, 0, 0], np.int64)  # one group, and the items
    buffers = [
        device.create_buffer_with_data(data=data, usage=usage)
        for data, usage in [(given, "UNIFORM"), (x, "STORAGE"), (x * 0, "STORAGE|COPY_SRC")]
    ]
    entries = [{"binding": at, "resource": {"buffer": each}} for at, each in enumerate(buffers)]
    encoder = device.create_command_encoder()
    run = encoder.begin_compute_pass()
    run.set_pipeline(pipeline)
    layout = pipeline.get_bind_group_layout(0)
    run.set_bind_group(0, device.create_bind_group(layout=layout, entries=entries))
    run.dispatch_workgroups(1)
    run.end()
    device.queue.submit([encoder.finish()])
    found = np.frombuffer(device.queue.read_buffer(buffers[2]), np.float32)
    np.testing.assert_array_equal(found, x * (1 - x))
