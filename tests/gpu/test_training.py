"""Optimisers, modules, files and whole programs on a GPU."""

import copy
import os
import pickle
import re
import subprocess
from pathlib import Path

import pytest

import tenon as tn

from .harness import DEVICE, DTYPES, assert_close, placed, random

BUILD = Path(os.environ.get("TENON_PROGRAM", Path(__file__).parents[2] / "build/tenon")).parent

OPTIMISERS = [
    ("SGD", {"momentum": 0.9, "nesterov": True, "weight_decay": 0.1}),
    ("Adam", {"amsgrad": True, "maximize": True}),
    ("AdamW", {"weight_decay": 0.1}),
    ("RMSprop", {"centered": True, "momentum": 0.5}),
    ("Adagrad", {"lr_decay": 0.1}),
]


@pytest.mark.parametrize(("name", "settings"), OPTIMISERS, ids=[name for name, _ in OPTIMISERS])
def test_an_optimiser_steps_as_on_the_cpu(name, settings):
    def train(device):
        weight = tn.nn.Parameter(placed(random(7, 9), "scattered", device))
        optimiser = getattr(tn.optim, name)([weight], lr=0.1, **settings)
        for step in range(3):
            weight.grad = random(7, 9, seed=step + 1).to(device)
            tn.nn.utils.clip_grad_norm_([weight], 2.0)
            optimiser.step()
        return weight

    assert_close(train(DEVICE), train("cpu"))


def test_a_module_moves_and_trains():
    nn = tn.nn
    tn.manual_seed(0)
    layers = [nn.Conv2d(2, 5, 3, padding=1, bias=False), nn.BatchNorm2d(5), nn.ReLU()]
    layers += [nn.MaxPool2d(2), nn.Flatten(), nn.Dropout(0.2), nn.Linear(45, 4)]
    model = nn.Sequential(*layers)

    def train(device):
        own = copy.deepcopy(model).to(device)
        optimiser = tn.optim.SGD(own.parameters(), lr=0.05, momentum=0.9)
        tn.manual_seed(1)
        for step in range(3):
            images = random(6, 2, 7, 7, seed=step).to(device)
            labels = random(6, dtype=tn.int64, low=0, high=4).to(device)
            optimiser.zero_grad()
            nn.functional.cross_entropy(own(images), labels).backward()
            optimiser.step()
        return own.state_dict()

    found = train(DEVICE)
    for name, expected in train("cpu").items():
        assert found[name].device.type == DEVICE
        assert_close(found[name], expected, what=name)


@pytest.mark.parametrize("ending", ["safetensors", "npz"])
def test_tensors_are_saved_from_a_gpu_and_loaded_onto_it(tmp_path, ending):
    dtypes = [dtype for dtype in DTYPES if ending != "npz" or dtype != tn.bfloat16]
    tensors = {str(dtype): random(3, 5, dtype=dtype) for dtype in dtypes}
    tensors["long"] = random(1_200_007)
    path = tmp_path / f"saved.{ending}"
    tn.save({name: placed(x, "scattered") for name, x in tensors.items()}, path)
    for name, x in tn.load(path, map_location=DEVICE).items():
        assert x.device.type == DEVICE
        assert tn.equal(x.cpu(), tensors[name])


def test_a_pickle_and_a_copy_stay_on_the_device():
    x = placed(random(3, 4), "scattered")
    for twin in pickle.loads(pickle.dumps(x)), copy.deepcopy(x):
        assert twin.device == x.device
        assert tn.equal(twin, x)


def test_fashion_mnist_trains_and_resumes_as_on_the_cpu(fashion_mnist, tmp_path):
    """The example allows no fallback."""

    def figures(*words):
        program = BUILD / "examples/fashion_mnist"
        output = subprocess.check_output([program, *words, fashion_mnist], text=True)
        return [float(figure) for figure in re.findall(r"(?:loss|accuracy) (\S+)", output)]

    words = "--device", DEVICE, "--checkpoint", tmp_path / "run.safetensors"
    found = figures(*words)
    assert found == pytest.approx(figures(), abs=2e-3)
    assert found[-1] > 0.75
    assert figures(*words) == found[-1:]
