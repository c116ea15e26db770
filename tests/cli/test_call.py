"""How `tenon call` reads its arguments and prints its results."""

import shlex

import numpy as np
import pytest


def array_of(result):
    def number(item):
        if isinstance(item, list):
            return [number(inner) for inner in item]
        if isinstance(item, dict):
            parts = item.get("complex")
            return complex(*number(parts)) if parts else float(item["float"])
        return item

    return np.array(number(result["tensor"]), result["dtype"]).reshape(result["shape"])


def f32(values):
    return np.array(values, np.float32)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("add [1.0,2] 10 alpha=-2", f32([-19, -18])),
        ("add 1 -2.5", f32(-1.5)),
        ("add ' [ [1, 2] , [3, 4], ] ' '(10,)'", np.array([[11, 12], [13, 14]])),
        ("abs -.5", f32(0.5)),
        ("neg [-inf,NaN,1e3,pi]", f32([np.inf, np.nan, -1000, -np.pi])),
        ("neg -inf", f32(np.inf)),
        ("neg 9007199254740993", np.array(-9007199254740993)),
        ("mul '[1+2j, -3j, (1 - 1j)]' -2j", np.array([4 - 2j, -6, -2 - 2j], np.complex64)),
        ("logical_not [true,False]", np.array([False, True])),
        ("neg []", f32([])),
        ("neg [[],[]]", f32([[], []])),
        ("neg 'tensor([0.1], float64)'", np.array([-0.1])),
        ("neg 'tensor(-128, dtype=torch.int8)'", np.array(-128, np.int8)),
        ("to [1,2] f16", np.array([1, 2], np.float16)),
        ("to [1,2] cpu double", np.array([1.0, 2.0])),
        ("zeros 2 1 dtype=u8", np.zeros((2, 1), np.uint8)),
        ("zeros 2,1", f32([[0], [0]])),
        ("reshape [1,2] 1 -1", np.array([[1, 2]])),
        ("sum [[1,2],[3,4]] dim=0,1 keepdim=True", np.array([[10]])),
        ("sum [[1,2],[3,4]] axis=-1", np.array([3, 7])),
        ("sum [[1,2],[3,4]] dim=None", np.array(10)),
        ("sum 'tensor([[1,2],[3,4]], names=[a,b])' dim=a", np.array([4, 6])),
        ("sum 'tensor([[1,2],[3,4]], names=(none,\"b\"))' '[0, b]'", np.array(10)),
        ("clamp [1,5] none 3", np.array([1, 3])),
        ("max [1,5] [3,0]", np.array([3, 5])),
        ("max [1.0,5] 2.5", f32([2.5, 5])),
        ("where [true,false] 1 2.5", f32([1, 2.5])),
        ("cat [[1,2],[3]]", np.array([1, 2, 3])),
        ("cat [1,2] [3]", np.array([1, 2, 3])),
        ("stack [1,2] [3,4] 1", np.array([[1, 3], [2, 4]])),
        ("stack [1,2]", np.array([1, 2])),
        ("einsum 'ij,jk->ik' [[1,2]] [[3],[4]]", np.array([[11]])),
        ("einsum '\"ij -> ji\"' [[1,2]]", np.array([[1], [2]])),
        ("mse_loss [1.0] [3.0] reduction=none", f32([4])),
        ("div [-3] 2 rounding_mode=floor", np.array([-2])),
        ("div [-3] 2 \"rounding_mode='trunc'\"", np.array([-1])),
        ("div [-3] 2 rounding_mode=None", f32([-1.5])),
        ("pad [1,2] 1,0 constant 9", np.array([9, 1, 2])),
        ("linalg.norm [[3.0,4]] fro", f32(5)),
        ("linalg.norm [3.0,-4] inf", f32(4)),
        ("add_ [1,2] 1", np.array([2, 3])),
    ],
)
def test_arguments_are_read_by_the_types_of_the_parameters(tenon, line, expected):
    (result,) = tenon.json("call", *shlex.split(line))["results"]
    np.testing.assert_array_equal(array_of(result), expected, strict=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[1, 2", "expected ',' or ']' at the end"),
        ("[1,,2]", 'expected a value at ",2]"'),
        ("[1] 2", 'expected no more at "2"'),
        ("[1 2 3]", "expected commas between the numbers"),
        ("[[1], [2, 3]]", "of one length and depth"),
        ("[1, [2]]", "of one length and depth"),
        ("[1, two]", "must be numbers"),
        ("", "expected a value"),
        ("'1", "a quote is not closed"),
        ("one", "expected a number, a list or a .npy file"),
        ("f32[2]", "only 'tenon infer' takes a tensor without data"),
        ("9223372036854775808", "overflows 64 bits"),
        ("tensor([256], u8)", "uint8 cannot hold 256"),
        ("tensor([0.5], int32)", "int32 cannot hold 0.5"),
        ("tensor([nan], int64)", "int64 cannot hold nan"),
        ("tensor([1j], f32)", "float32 cannot hold 0+1j"),
        ("tensor([1], f33)", "expected a dtype"),
        ("tensor([1], names=[1])", "each name must be a word or none"),
        ("[" * 17 + "]" * 17, "at most 16 axes"),
        pytest.param("[" * 100_000, "nest more than 32 deep", id="deep"),
    ],
)
def test_text_that_is_no_value_is_misuse(tenon, text, message):
    refusal = tenon.refusal(2, "call", "neg", text)
    assert refusal.startswith("tenon: cannot read input") and message in refusal


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("add [1,2] [1,2,3]", "add: cannot broadcast"),
        ("add 1", "other is missing"),
        ("add 1 2 3", "at most 2 positional"),
        ("add 1 2 alpa=3", "no keyword 'alpa'"),
        ("add 1 2 alpha=[1]", "alpha must be"),
        ("gelu 1.0 approximate=tnh", 'must be "none" or "tanh"'),
        ("softmax [1,2] 0", "For floats, write"),
        ("sum [1] dim=time", "time"),
    ],
)
def test_what_the_library_refuses_is_a_failure(tenon, line, message):
    assert message in tenon.refusal(1, "call", *shlex.split(line))


def test_results_print_as_in_pytorch(tenon):
    assert tenon("call", "div", "[1,2]", "4") == "tensor([0.2500, 0.5000])"
    assert tenon("call", "equal", "[1]", "[1]") == "True"
    assert tenon("call", "split", "[1,2,3]", "2") == "tensor([1, 2])\ntensor([3])"
    assert tenon("call", "sort", "[[1,5],[7,2]]").splitlines() == [
        "values: tensor([[1, 5],",
        "                [2, 7]])",
        "indices: tensor([[0, 1],",
        "                 [1, 0]])",
    ]


def test_a_printed_tensor_can_be_given_back(tenon):
    printed = tenon("call", "clone", "tensor([[1.5-2j], [-3j]], c128, names=[row, none])")
    assert "names=" in printed and tenon("call", "clone", printed) == printed


def test_json_names_the_results_and_spells_every_number(tenon):
    values, indices = tenon.json("call", "max", "tensor([[1,5]], names=[a,b])", "b")["results"]
    assert (values["name"], values["names"], values["tensor"]) == ("values", ["a"], [5])
    assert (indices["name"], indices["spec"]) == ("indices", "i64[a=1]")
    (quotient,) = tenon.json("call", "div", "[0,1,-1]", "0")["results"]
    assert quotient["tensor"] == [{"float": "nan"}, {"float": "inf"}, {"float": "-inf"}]
    (number,) = tenon.json("call", "clone", "1+infj")["results"]
    assert number["tensor"] == {"complex": [1, {"float": "inf"}]}
    assert tenon.json("call", "equal", "1", "2") == {"results": [{"value": False}]}


def test_a_seed_repeats_random_numbers(tenon):
    first = tenon("call", "randn", "4", "--seed", "7")
    assert first == tenon("--seed=7", "call", "randn", "4")
    assert first != tenon("call", "randn", "4", "--seed", "8")
    assert tenon("call", "randn", "4") != tenon("call", "randn", "4")
