"""Kernels that WebGPU never runs, for want of float64, get their turn on the stand-in."""

from .stand_in import outcome

TESTS = [
    "tests/gpu/test_random.py::test_uniform_numbers_are_exactly_the_cpus",
    "tests/gpu/test_random.py::test_normal_and_exponential_numbers",
    "tests/gpu/test_random.py::test_the_gradient_of_a_gamma_variable",
]


def test_kernels_for_float64_alone():
    printed = outcome(f"import pytest\nprint(int(pytest.main({['-q', *TESTS]})))")
    assert printed.endswith("\n0"), printed
    assert "skipped" not in printed
