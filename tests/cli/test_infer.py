"""`tenon infer`: specs in, and specs out."""

import shlex

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("matmul f32[batch,seq=128,d=64] f32[d=64,h=256]", "f32[batch,seq=128,h=256]"),
        ("add 'f16[ batch, 1 ]' 'f32[4]'", "f32[batch,4]"),
        ("mul i32[n] 0.5", "f32[n]"),
        ("add f32[n,2] [1,2]", "f32[n,2]"),
        ("sum f32[batch,time,8] dim=time", "f32[batch,8]"),
        ("permute f32[a,b] b a", "f32[b,a]"),
        ("reshape f32[b,t,64] [b*t,64]", "f32[b*t,64]"),
        ("view f32[b,t,64] b t 8 -1", "f32[b,t,8,8]"),
        ("cat f32[n,3] f32[n,4] dim=1", "f32[n,7]"),
        ("cat '[f32[n,3], f32[n,4]]' 1", "f32[n,7]"),
        ("einsum bij,bjk f32[b,2,3] f32[b,3,4]", "f32[2,4]"),
        ("conv2d f32[n,3,32,32] f32[8,3,3,3] stride=2 padding=1", "f32[n,8,16,16]"),
        ("max f32[b,t] t", "values: f32[b]\nindices: i64[b]"),
        ("nonzero bool[5]", "i64[?,1]"),
        ("ones 1000000 1000000 dtype=bf16", "bf16[1000000,1000000]"),
    ],
)
def test_the_spec_of_each_result_is_printed(tenon, line, expected):
    assert tenon("infer", *shlex.split(line)) == expected


def test_clashing_names_are_a_failure_that_shows_both(tenon):
    message = tenon.refusal(1, "infer", "add", "f32[batch=8,time=8]", "f32[time=8,batch=8]")
    assert "axis batch" in message and "axis time" in message


@pytest.mark.parametrize("spec", ["f33[2]", "f32[2", "f32", "f32[-1]"])
def test_a_malformed_spec_is_misuse(tenon, spec):
    assert f"cannot read input from '{spec}'" in tenon.refusal(2, "infer", "neg", spec)


def test_a_file_serves_as_its_spec(tenon):
    np.save("weight.npy", np.zeros((5, 3)))
    assert tenon("infer", "linear", "f64[n,3]", "weight.npy") == "f64[n,5]"


def test_json_has_numbers_for_known_sizes_and_text_for_others(tenon):
    (result,) = tenon.json("infer", "neg", "i8[batch,d=3,?]")["results"]
    assert result == {
        "spec": "i8[batch,d=3,?]",
        "dtype": "int8",
        "shape": ["batch", 3, "?"],
        "names": ["batch", "d", None],
    }
