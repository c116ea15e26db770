"""cuBLASLt and cuDNN are used where they are there, and done without where they are not."""

import pytest

from .stand_in import outcome
from .toolkit import cuda_library

START = "from tests.gpu.stand_in.library_cases import *\n"
KINDS = [("product", "CUBLASLT", "cublasLt"), ("convolution", "CUDNN", "cudnn")]
each_kind = pytest.mark.parametrize(("kind", "variable", "stem"), KINDS)


@each_kind
def test_the_library_takes_the_work_and_the_real_one_takes_its_descriptors(kind, variable, stem):
    code = f"""{START}
cases = {kind}s()
assert count("{kind}s") == cases, count("{kind}s")
assert count("real_calls") > cases
asked = count("{kind}_heuristics")
{kind}s([tn.float32])
print(count("{kind}_heuristics") - asked, "asked again")
"""
    assert outcome(code, **{f"TENON_STAND_IN_REAL_{variable}": cuda_library(stem)}) == (
        "0 asked again"
    )


@each_kind
@pytest.mark.parametrize("way", ["absent", "finds no algorithm", "refuses the call"])
def test_tenons_own_kernels_serve_otherwise(kind, variable, stem, way):
    variables = {
        "absent": {f"TENON_{variable}_LIBRARY": "none"},
        "finds no algorithm": {"TENON_STAND_IN_DECLINES": 1},
        "refuses the call": {"TENON_STAND_IN_DECLINES": 2},
    }[way]
    assert outcome(f'{START}{kind}s([tn.float64])\nprint(count("{kind}s"))', **variables) == "0"


@each_kind
def test_a_library_that_is_named_must_load(kind, variable, stem):
    message = outcome(f"{START}{kind}s()", **{f"TENON_{variable}_LIBRARY": "/absent.so"})
    assert f"TENON_{variable}_LIBRARY must name its file" in message
