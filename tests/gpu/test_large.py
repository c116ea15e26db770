"""Tensors beyond WebGPU's 65,535 workgroups along an axis, and its 128 MiB in a binding."""

import numpy as np

import tenon as tn

from .harness import DEVICE

COUNT = 2**25 + 2**20 + 3  # of float32, over 128 MiB


def test_a_tensor_may_outgrow_a_binding_and_a_row_of_workgroups():
    host = np.arange(COUNT, dtype=np.int32)
    x = tn.from_numpy(host).to(DEVICE)
    assert x.sum().item() == COUNT * (COUNT - 1) // 2
    x.mul_(3)
    assert np.array_equal(x.cpu().numpy(), host * 3)
    assert (x[5 :: COUNT - 9] + 1).tolist() == [16, 3 * (COUNT - 4) + 1]
