"""What tenon.mindspore does that MindSpore cannot judge. `make conformance` compares the
results."""

import copy
import inspect
import math
import pickle
import subprocess
import sys

import pytest

import tenon as tn
from tenon import mindspore as ms
from tenon import ones
from tenon.errors import ArgumentError, DTypeError

NAMES = sorted(set(ms.__all__) - {"ops"})


def entry(name):
    return tn.schema(f"mindspore::{name}")["overloads"][0]


def params(name):
    return {each["name"]: each for each in entry(name)["params"]}


def from_json(value):
    if isinstance(value, list):
        return [from_json(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "tensor" in value:
        return tn.tensor(from_json(value["tensor"]), dtype=getattr(tn, value["dtype"]))
    if "complex" in value:
        return complex(*value["complex"])
    return getattr(tn, value["dtype"]) if "dtype" in value else float(value["float"])


def example(name):
    return {key: from_json(value) for key, value in entry(name)["examples"][0]["args"].items()}


def test_every_operator_is_a_function_and_a_primitive():
    assert len(NAMES) == 403
    assert all(issubclass(getattr(ms.ops, name), ms.ops.Primitive) for name in NAMES)
    assert not hasattr(ms.ops, "softmax")


@pytest.mark.parametrize("name", NAMES)
def test_mistakes_are_refused_by_the_dialects_own_names(name):
    full, given = f"mindspore::{name}", example(name)
    for key, param in params(name).items():
        wrong = tn.Generator() if "generator" not in param["tags"] else 1
        with pytest.raises(ArgumentError, match=f"^{full}: {key} must be .*, got a generator"):
            tn.call(full, **given | {key: wrong})
        if "default" not in param:
            with pytest.raises(ArgumentError, match=f"^{full}: {key} is missing"):
                tn.call(full, **{other: given[other] for other in given if other != key})
        if "choices" in param:
            listed = ".*".join(f'"{choice}"' for choice in param["choices"])
            with pytest.raises(tn.TenonError, match=f'^{full}: {key} must be {listed}, got "odd"'):
                tn.call(full, **given | {key: "odd"})


def test_the_schema_carries_conversions_groups_writes_and_views():
    assert {"tensor", "float"} <= {*params("Add")["other"]["tags"]}
    assert [each.get("dtype_group") for each in params("AddExt").values()] == [0, 0, None]
    assert params("ReduceSum")["axis"]["accepts"] == ["tensor"]
    assert params("AvgPool")["strides"]["handler"] == "pair"
    assert params("AvgPool")["pad_mode"]["handler"] == "caseless"
    assert [each.get("init") for each in params("Softmax").values()] == [None, True]
    assert "none" in params("Dense")["bias"]["tags"]
    assert params("Assign")["variable"]["written"]
    assert [entry(name)["cases"][0]["view"] for name in ("Reshape", "Tile")] == [True, False]


@pytest.mark.parametrize("name", [name for name in NAMES if entry(name)["cases"][0]["view"]])
def test_a_view_sees_a_later_write(name):
    given = example(name) | ({"strides": [1, 1], "end": [2, 3]} if name == "StridedSlice" else {})
    made = getattr(ms, name)(**given)
    next(iter(given.values())).fill_(-7)
    assert (made[0] if isinstance(made, tuple) else made).unique().tolist() == [-7]


def test_a_primitive_takes_its_settings_first():
    x = tn.tensor([[1.0, 2.0], [4.0, 8.0]])
    total = ms.ops.ReduceSum(True)
    assert total(x, 0).tolist() == total(axis=0, x=x).tolist() == [[5, 10]]
    assert repr(total) == "ReduceSum(keep_dims=True, skip_mode=False)"
    assert str(inspect.signature(ms.ops.Argmax)) == "(axis=-1, output_type=tenon.int32)"
    for clone in copy.deepcopy(total), pickle.loads(pickle.dumps(total)):
        assert clone(x, 1).tolist() == [[3], [12]]
    with pytest.raises(ArgumentError, match=r"ReduceSum: .*'dim'; its settings are \(keep_dims"):
        ms.ops.ReduceSum(dim=0)
    with pytest.raises(ArgumentError, match=r"Cummax: missing .* 'axis'"):
        ms.ops.Cummax()
    with pytest.raises(ArgumentError, match="ReduceSum: a call takes at most 2 inputs"):
        total(x, 0, False)


def test_out_may_be_an_argument_and_a_misspelt_name_has_its_alias():
    x = tn.tensor([[1.0], [3.0]])
    assert ms.EluGrad(dout=x, out=x - 1.5).tolist() == [[0.5], [3]]
    for key in "runnning_var", "running_var":
        running = {"running_mean": tn.zeros(1), key: tn.zeros(1)}
        ms.BatchNormExt(x, **running, training=True, momentum=0.5)
        assert [each.item() for each in running.values()] == [1, 1]


def test_axis_names_pass_through():
    x = tn.rand(4, 3, 2).named("batch", "time", "width")
    scale = tn.ones(2)
    for result in (
        *(ms.Add(1, x), ms.TanhGrad(x, x), ms.Softmax(x, "time"), ms.CumSum(x, "time", True)),
        *(ms.ReduceProd(x, ["time"], True), ms.LayerNorm(x, scale, scale, "width", "width")[0]),
        *(ms.Dropout(x)[0], ms.DCT(x, axis="time"), ms.Transpose(x, [0, 1, 2])),
    ):
        assert result.names == x.names
    assert ms.Gather(x, tn.tensor([0]).named("pick"), "time").names == ("batch", "pick", "width")


def test_shapes_are_inferred_from_symbols():
    assert str(tn.infer("mindspore::AvgPool", "f32[n,3,8,8]", 2, 2)) == "f32[n,3,4,4]"
    assert str(tn.infer("mindspore::Flatten", "f32[n,3,8]")) == "f32[n,24]"


def test_overflow_is_seen_after_numpy_has_run():
    script = """
import numpy as np, tenon as tn
ms, word = tn.mindspore, tn.zeros(8, dtype=tn.int32)
ms.NPUClearFloatStatusV2(word)
x = tn.tensor([1.0, 3e38])
x + 1
print(ms.NPUGetFloatStatusV2(word)[0].item())
x + x
np.ones(3) * 2
print(ms.NPUGetFloatStatusV2(word)[0].item())
ms.NPUClearFloatStatusV2(word)
ms.BatchNorm(tn.tensor([[0.0], [1e4]]).half(), *tn.ones(4, 1).half(), True)
print(ms.NPUGetFloatStatusV2(word)[0].item())
"""
    found = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert found.stdout.split() == [b"0", b"1", b"1"]


def test_a_written_argument_is_never_promoted():
    with pytest.raises(DTypeError, match="variable is written to, so it cannot be promoted"):
        ms.Assign(tn.ones(2, dtype=tn.int32), 0.5)


def test_nearest_resizing_keeps_large_integers_exact():
    large = [2**53 + 1, 2**63 - 1]
    resized = ms.ResizeNearestNeighbor(tn.tensor([[[large]]]), [1, 4])
    assert resized.flatten().tolist() == [large[0], large[0], large[1], large[1]]
    summed = ms.ResizeNearestNeighborGrad(tn.tensor([[[[2**53, 1, 2, 3]]]]), [1, 2])
    assert summed.flatten().tolist() == [2**53 + 1, 5]


def test_a_square_root_by_pow_does_not_depend_on_the_exponents_rank():
    roots = ms.Pow(tn.tensor([-math.inf, -0.0]), 0.5).tolist()
    assert [str(root) for root in roots] == ["inf", "0.0"]


def test_half_precision_is_rounded_only_at_the_end():
    dy, x = tn.tensor([[300.0], [-300.0]]).half(), tn.full((2, 1), -300.0).half()
    assert ms.PReLUGrad(dy, x, tn.ones(1).half())[1].tolist() == [0]
    weight, labels = tn.tensor([1e5, 1.0]), tn.tensor([0])
    logits = tn.full((1, 2), -2.0).half()
    assert ms.NLLLoss(logits, labels, weight)[0].item() == 2
    assert ms.NLLLossGrad(logits, tn.ones(()).half(), labels, weight, weight[0]).tolist() == [
        [-1, 0]
    ]
    ends = tn.tensor([[-100.0], [100.0]]).bfloat16()
    assert ms.LinSpace(*ends, 201)[0, 101:104].tolist() == [1, 2, 3]


def test_an_update_that_overlaps_its_cache_acts_as_if_copied():
    zeros, rows = tn.tensor([0, 0]), tn.tensor([0, 1])
    for write in (
        lambda cache, update: ms.KVCacheScatterUpdate(cache, zeros, update, 1),
        lambda cache, update: ms.DecoderKVCache(cache, update, zeros, rows, zeros, zeros, zeros),
        lambda cache, update: ms.PromptKVCache(cache, update, zeros, rows, zeros, zeros, zeros),
    ):
        whole = tn.arange(3.0).view(3, 1, 1)
        assert write(whole[1:], whole[:2]).flatten().tolist() == [0, 1]


def track_batch(mean, variance):
    ms.BatchNorm(tn.eye(2), ones(2), ones(2), mean, variance, True)


def track_factors(r, c):
    ms.ApplyCamePart2(tn.eye(2), *3 * ones(2, 2), ones(()), r, c, 0.5)


def cache_token(keys, values):
    caches = (each[None, None, None] for each in (keys, values))
    ms.ReshapeAndCache(*tn.zeros(2, 1, 1, 2), *caches, tn.tensor([0]))


@pytest.mark.parametrize("write", [track_batch, track_factors, cache_token])
def test_nothing_is_written_unless_everything_can_be(write):
    first = ones(2)
    tracked = [] if write is track_batch else [ones(2, requires_grad=True)]
    for second in (first, ones(1).expand(2), *tracked):
        with pytest.raises(tn.errors.TenonError, match=r"different tensors|cannot write"):
            write(first, second)
        assert first.tolist() == [1, 1]
    write(first, ones(2))
    assert first.tolist() != [1, 1]


def int8s(*shape):
    return ones(*shape, dtype=tn.int8)


def decode_at(position, tokens):
    at = tn.tensor([position])
    return ms.DecoderKVCache(ones(1, 3, 1), ones(1, tokens, 1), at, at, at, at, at)


REFUSALS = {
    "overflows int64": lambda: ms.ScalarPow(10, 19),
    "overflow": lambda: ms.ScalarFloorDiv(-(2**63), -1),
    "must not be negative": lambda: ms.ScatterNd(tn.tensor([[-1]]), ones(1), [3]),
    "scale must be floating": lambda: ms.BatchNormGrad(
        *ones(2, 2, 1), ones(1, dtype=tn.int32), *ones(3, 1)
    ),
    "positions must be": lambda: ms.ApplyRotaryPosEmb(
        *ones(2, 2, 2, 2), *ones(2, 2, 2), tn.tensor([[0], [1]])
    ),
    "offset needs a scale of its own shape": lambda: ms.WeightQuantBatchMatmul(
        ones(1, 4), int8s(4, 1), ones(2, 1), ones(4, 1), antiquant_group_size=2
    ),
    "does not broadcast": lambda: ms.QuantBatchMatmul(*int8s(2, 1, 1), ones(2)),
    "smooth_scales must broadcast": lambda: ms.DynamicQuantExt(ones(2, 1), ones(3)),
    "an expert for each count": lambda: ms.FFNExt(ones(2, 1), *ones(2, 3, 1, 1), [2]),
    "beyond the rows": lambda: ms.GroupedMatmul(
        [ones(1, 1)], [ones(1, 1, 1)], group_list=tn.tensor([2**32 + 1]), split_item=3, group_type=0
    ),
    "reshape must end with": lambda: ms.MatmulSplitOut2(*ones(2, 2, 2), [2, 999]),
    "positions in a plane": lambda: ms.MaxPoolGradWithIndices(
        ones(1, 1, 2, 2), ones(1, 1, 1, 1), tn.tensor([[[[9]]]]), 2
    ),
    "across the end": lambda: decode_at(2, tokens=2),
    "more tokens than cache": lambda: decode_at(0, tokens=4),
    "a batch of 1": lambda: ms.FusedInferAttentionScore(
        ones(1, 2, 1), [ones(1, 2, 1)], [ones(1, 2, 1)], attn_mask=ones(7, 2, 2, dtype=tn.bool)
    ),
    "as wide": lambda: ms.MoeFinalizeRouting(
        ones(1, 3), ones(1, 1), expanded_row_idx=tn.tensor([0])
    ),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_an_argument_that_would_be_misread_is_refused(message):
    with pytest.raises(tn.errors.TenonError, match=message):
        REFUSALS[message]()
