"""Copies and casts, on a GPU and to and from it."""

import numpy as np
import pytest

import tenon as tn

from .harness import DEVICE, DTYPES, LAYOUTS, assert_close, assert_matches_cpu, placed, random


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("shape", [(), (1,), (7,), (3, 0), (5, 3, 67)], ids=str)
def test_a_tensor_comes_back_as_it_went(dtype, shape):
    x = random(*shape, dtype=dtype)
    for layout in LAYOUTS:
        assert tn.equal(placed(x, layout).cpu(), x)
        assert tn.equal(placed(x, layout, "cpu").to(DEVICE).cpu(), x)


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_every_cast_is_the_cpus(source):
    x = random(37, dtype=source, low=0, high=100)
    for target in DTYPES:
        assert tn.equal(x.to(DEVICE).to(target).cpu(), x.to(target)), target


@pytest.mark.parametrize("dtype", [tn.float16, tn.bfloat16], ids=str)
def test_16_bit_floats_widen_and_round_as_on_the_cpu(dtype):
    every = tn.arange(-(2**15), 2**15).to(tn.int16).view(dtype)
    wide = every.float()
    np.testing.assert_array_equal(every.to(DEVICE).float().cpu().numpy(), wide.numpy())
    ties = ((wide[:-1].double() + wide[1:].double()) / 2).float()
    near = tn.cat([(ties.view(tn.int32) + step).view(tn.float32) for step in (-1, 0, 1)])
    x = tn.cat([wide, near, tn.tensor([65519.9, 65520.0, 3.4e38, 1e-30])])
    rounded = x.to(DEVICE).to(dtype).cpu()
    np.testing.assert_array_equal(rounded.float().numpy(), x.to(dtype).float().numpy())


@pytest.mark.parametrize("dtype", [tn.uint8, tn.float16, tn.float32, tn.int64], ids=str)
def test_a_write_to_a_part_leaves_its_neighbours(dtype):
    x, patch = random(5, 13, dtype=dtype), random(5, dtype=dtype, seed=1)

    def overwrite(target, source):
        target[1, 1:6].copy_(source)
        target[2:4, 3:8].copy_(source)
        target[:, 11].fill_(3)
        return target

    expected = overwrite(x.clone(), patch)
    assert_close(overwrite(x.to(DEVICE), patch.to(DEVICE)), expected)
    assert_close(overwrite(x.to(DEVICE), patch), expected)
    assert_close(overwrite(x.clone(), patch.to(DEVICE)), expected)


def test_an_overlapping_source_acts_as_if_copied_first():
    assert_matches_cpu(lambda x: x[1:].copy_(x[:-1]), random(3000), gradients=False)


def test_float64_is_cast_on_its_way():
    x = random(9, dtype=tn.float64)
    there = x.to(DEVICE, tn.float32)
    assert tn.equal(there.to("cpu", tn.float64), x.float().double())


def test_gradients_pass_between_devices():
    x = random(4).requires_grad_()
    (x.to(DEVICE) * 3).cpu().sum().backward()
    assert x.grad.device.type == "cpu"
    assert x.grad.tolist() == [3.0] * 4
