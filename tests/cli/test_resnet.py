"""What the ResNet example refuses. Conformance compares its results with timm's."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tenon as tn

PROGRAM = Path(os.environ.get("BUILD", "build")).resolve() / "examples/resnet"
INPUT = {
    "input_size": [3, 32, 32],
    "interpolation": "bicubic",
    "crop_pct": 1,
    "mean": [0.5] * 3,
    "std": [0.25] * 3,
}


@pytest.fixture
def refusal(tmp_path):
    tn.save({"conv1.weigth": tn.zeros(4, 3, 7, 7)}, tmp_path / "model.safetensors")
    np.save(tmp_path / "input.npy", np.zeros((1, 3, 32, 32), np.float32))
    np.save(tmp_path / "batch.npy", np.zeros((2, 3, 32, 32), np.float32))
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "png.jpg").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(64))
    (tmp_path / "cut.jpg").write_bytes(b"\xff\xd8\xff\xe0\x00\x10JFIF")

    def run(*words, **changes):
        config = {"architecture": "resnet18", "pretrained_cfg": INPUT} | changes
        (tmp_path / "config.json").write_text(json.dumps(config, indent=2), newline="\r\n")
        done = subprocess.run([PROGRAM, *words], capture_output=True, text=True, cwd=tmp_path)
        assert (done.returncode, done.stdout) == (2 if "usage" in done.stderr else 1, "")
        return done.stderr

    return run


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((".",), "usage: resnet DIR IMAGE.jpg"),
        (("nowhere", "input.npy"), "nowhere/config.json: No such file"),
        ((".", "absent.jpg"), "absent.jpg: No such file"),
        ((".", "empty.jpg"), "empty.jpg: this is empty"),
        ((".", "png.jpg"), "png.jpg: Not a JPEG file"),
        ((".", "cut.jpg"), "cut.jpg: "),
        ((".", "batch.npy"), "expected the sizes [1, 3, height, width]"),
        ((".", "input.npy"), "no tensor named 'conv1.weight'"),
        ((".", "input.npy", "--labels", "config.json"), "has no id2label or label_names"),
        ((".", "input.npy", "--repeat", "3"), "no tensor named 'conv1.weight'"),
        ((".", "input.npy", "--repeat", "3x"), "--repeat takes a count of passes, got '3x'"),
    ],
)
def test_bad_files_are_named(refusal, words, message):
    assert message in refusal(*words)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"architecture": "resnet18d"}, "architecture must be resnet18,"),
        ({"global_pool": "max"}, "global_pool must be avg"),
        ({"model_args": {"act_layer": "silu"}}, "model_args must be empty"),
        ({"pretrained_cfg": {}}, "input_size"),
        ({"pretrained_cfg": INPUT | {"crop_mode": "squash"}}, "crop_mode must be center"),
        ({"pretrained_cfg": INPUT | {"crop_pct": 0}}, "crop_pct must be"),
    ],
)
def test_other_models_are_refused(refusal, changes, message):
    assert message in refusal(".", "input.npy", **changes)
