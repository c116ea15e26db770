"""A software renderer has tiles of its own, so those for hardware are tested in another process."""

import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
TESTS = [
    "test_products.py::test_few_rows_meet_a_weight_in_either_order",
    "test_products.py::test_long_depths_are_split_and_summed_accurately",
    "test_products.py::test_a_large_result_has_whole_and_partial_tiles",
    "test_products.py::test_nan_and_infinity_reach_only_their_own_row_and_column",
    "test_convolution.py::test_dense_and_depthwise_filters_take_either_format",
]


def test_the_tiles_for_hardware_give_the_same_results():
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *(FOLDER / test for test in TESTS)],
        env=os.environ | {"TENON_GPU_TILES": "hardware"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
