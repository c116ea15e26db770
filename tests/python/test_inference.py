"""tenon.infer, specs and symbolic sizes."""

import pickle
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tenon as tn
from tenon.errors import AutogradError, DeviceError, InvalidValueError, ShapeError

F = tn.nn.functional
b, t, c = map(tn.symbol, "btc")


def test_a_product_keeps_symbols_and_names():
    spec = tn.infer("matmul", "f32[batch,seq=128,d=64]", tn.Spec("f32[d=64,h=256]"))
    assert str(spec) == "f32[batch,seq=128,h=256]"
    assert (spec.dtype, spec.ndim, spec.names) == (tn.float32, 3, ("batch", "seq", "h"))
    assert spec.shape == (tn.symbol("batch"), 128, 256)
    assert spec == tn.Spec("float32[ batch, seq = 128, h = 256 ]") != tn.Spec("f32[batch,128,256]")
    assert spec.substitute(batch=2) == "f32[batch=2,seq=128,h=256]"
    assert pickle.loads(pickle.dumps(spec)) == spec


def test_a_sum_of_other_axes_names_both():
    with pytest.raises(ShapeError, match="axis batch is not axis time"):
        tn.infer(tn.add, "f32[batch=8,time=8]", "f32[time=8,batch=8]")


def test_results_have_the_structure_of_the_call():
    best = tn.infer(tn.max, "f16[n,5]", dim=1)
    assert (best.values, best.indices) == ("f16[n]", "i64[n]")
    assert tn.infer("chunk", "f32[n,6]", 2, 1) == ("f32[n,3]", "f32[n,3]")
    assert tn.infer(tn.cat, ["f32[n,2]", "f64[n,3]"], dim=1) == "f64[n,5]"
    assert tn.infer(tn.einsum, "ij,jk->ik", "f32[m,k]", "f32[k,n]") == "f32[m,n]"
    assert tn.infer(tn.Tensor.reshape, "f32[b,t,4]", b * t, -1) == "f32[b*t,4]"


def test_a_defined_operator_is_inferred_whichever_arm_it_would_take():
    head = tn.define(
        "op inferred_head(x: Tensor) -> Tensor = x.shape[0] > 8 ? narrow(x, 0, 0, 8) : x"
    )
    assert tn.infer(head, "f32[n,3]") == "f32[n=min(n,8),3]"
    tn.define("op inferred_pick(x: Tensor) -> Tensor = item(sum(x)) > 0 ? x : cat([x, x])")
    assert tn.infer("inferred_pick", "f32[4,3]") == "f32[?,3]"
    fold = tn.define("op inferred_fold(x: Tensor) -> Tensor = x.shape[0] > 8 ? sum(x, [0]) : x")
    with pytest.raises(ShapeError, match="number of axes depends on"):
        tn.infer(fold, "f32[n,3]")
    step = tn.define(
        "op inferred_step(x: Tensor) -> Tensor {\n kind composite\n"
        " case x.shape[0] > 8 { forward sum(x) }\n forward x\n}"
    )
    with pytest.raises(ShapeError, match="which case applies depends on"):
        tn.infer(step, "f32[n]")


def test_out_takes_the_sizes_of_the_result():
    assert tn.infer("neg", "f32[n]", out="f32[5]").shape == (tn.symbol("n"),)
    assert tn.infer("cumsum", "f32[n]", 0, out="f32[5]").shape == (tn.symbol("n"),)


def test_real_tensors_and_generators_are_left_alone():
    x = tn.ones(2, 3, requires_grad=True)
    state = tn.get_rng_state().tolist()
    assert tn.infer("normal_", x) == "f32[2,3]"
    assert tn.infer("unsqueeze_", x, 0) == "f32[1,2,3]"
    assert tn.infer(lambda: x.zero_() + tn.randn(1 << 40, 1, 1)) == f"f32[{1 << 40},2,3]"
    assert x.tolist() == [[1, 1, 1], [1, 1, 1]]
    assert tn.get_rng_state().tolist() == state


def test_a_function_is_inferred_with_its_real_weights():
    weight = tn.ones(192, 64)

    def attend(x):
        batch, length, width = x.shape
        q, k, v = F.linear(x, weight).view(batch, length, 3, 8, -1).permute(2, 0, 3, 1, 4)
        mask = tn.arange(length)[:, None] < tn.arange(length)
        scores = (q @ k.mT * width**-0.5).masked_fill_(mask, -tn.inf)
        mixed = (scores.softmax(-1) @ v).transpose(1, 2).reshape(batch * length, -1)
        mixed.unsqueeze_(0)
        return {"scores": scores, "mixed": mixed}

    specs = tn.infer(attend, "f32[b,t,64]")
    assert specs["scores"].shape == (b, 8, t, t)
    assert specs["mixed"].shape == (1, b * t, 64)


def test_other_threads_and_later_calls_still_run():
    results = []

    def spawn():
        thread = threading.Thread(target=lambda: results.append(tn.ones(2).sum().item()))
        thread.start()
        thread.join()
        raise KeyError

    with pytest.raises(KeyError):
        tn.infer(spawn)
    assert results == [2] == [tn.ones(2).sum().item()]


def test_model_code_runs_on_symbols_in_both_directions():
    x = tn.from_spec("f32[b,t,c]", requires_grad=True)
    heads = x.view(b, t, 4, c // 4).transpose(1, 2)
    assert heads.shape == (b, 4, t, c // 4)
    back = (heads @ heads.mT / (c // 4) ** 0.5 @ heads).transpose(1, 2).contiguous().view(b, t, c)
    assert back.reshape(b * t, -1).shape == (b * t, c)
    (back[:, -1].sum() / t).backward()
    assert tn.Spec(x.grad) == "f32[b,t,c]"
    assert (x.numel(), x.size(1), x.stride()) == (b * t * c, t, (t * c, c, 1))
    assert "size=(b, t, c)" in repr(x)
    assert tn.arange(t, t + b, device="meta").shape == (b,)
    assert F.avg_pool2d(x, x.shape[1:]).shape == (b, 1, 1)


@pytest.mark.parametrize(
    "branch",
    [
        *(lambda: t > 4, lambda: t == b, lambda: t != 1, lambda: bool(t % 2), lambda: min(t, 8)),
        *(lambda: range(t), lambda: float(t), lambda: tn.symbol("?") == tn.symbol("?")),
        *(lambda: len(tn.from_spec("f32[t]")), lambda: list(tn.from_spec("f32[t]"))),
        lambda: tn.infer(lambda x: bool(tn.equal(x, x)), "f32[3]"),
    ],
)
def test_an_undecidable_branch_is_an_error(branch):
    with pytest.raises(ShapeError):
        branch()


def test_a_decidable_branch_is_taken():
    assert t > 0
    assert t // 2 < t <= t * b
    assert (2 * t) % 2 == 0
    assert t != t + 1
    assert tn.sym_min(t, 8) <= 8 <= tn.sym_max(t, 8)
    assert isinstance(t - t, int)


def test_unknown_sizes_flow_on():
    x = tn.from_spec("f32[n,4]")
    kept = x[x[:, 0] > 0]
    assert kept.shape[0].is_unknown
    assert tn.Spec(kept @ tn.from_spec("f32[4,k]")).shape[1] == tn.symbol("k")
    assert tn.Spec(kept.sum(0)) == "f32[4]"
    for call in (kept.unbind, kept.squeeze):
        with pytest.raises(ShapeError, match=r"number of (results|axes)"):
            call()


def test_symbols_never_reach_data():
    x = tn.ones(4)
    for call in (
        lambda: x * t,
        lambda: x[:t],
        lambda: x[t],
        lambda: tn.zeros(t),
        lambda: x.tril(t),
    ):
        with pytest.raises(tn.TenonError):
            call()
    with pytest.raises(DeviceError):
        x.add(1, alpha=t**0.5)


def test_bad_text_gets_its_column():
    with pytest.raises(InvalidValueError, match=r"column 7 of \"f32\[2,,3\]\""):
        tn.infer("relu", "f32[2,,3]")


bounds = st.none() | st.integers(-7, 7)


@given(bounds, bounds, st.integers(1, 3))
def test_a_slice_of_a_symbol_is_right_for_every_size(start, stop, step):
    spec = tn.infer(lambda x: x[start:stop:step], "f32[n]")
    for size in range(1, 12):
        assert spec.substitute(n=size).shape == (len(range(size)[start:stop:step]),)


@given(st.integers(1, 4), st.integers(1, 3), st.integers(0, 2), st.booleans())
def test_windows_over_a_symbol_are_right_for_every_size(kernel, stride, padding, ceil_mode):
    padding = min(padding, kernel // 2)
    weight = tn.ones(1, 1, kernel)
    layers = (
        lambda x: F.max_pool1d(x, kernel, stride, padding, ceil_mode=ceil_mode),
        lambda x: F.avg_pool1d(x, kernel, stride, padding, ceil_mode),
        lambda x: F.conv1d(F.conv1d(x, weight, stride=stride, padding=2), weight, padding="same"),
        lambda x: F.conv_transpose1d(x, weight, None, stride, padding, stride - 1),
    )
    for layer in layers:
        spec = tn.infer(layer, "f32[1,1,n]")
        for size in range(kernel + 1, kernel + 8):
            assert spec.substitute(n=size).shape == layer(tn.ones(1, 1, size)).shape


def test_a_function_may_export_its_real_tensors():
    table = tn.tensor([[1.0, 2.0], [3.0, 4.0]]).T

    def export():
        return table.numpy().tolist(), pickle.dumps(table), np.from_dlpack(table, copy=True)

    listed, pickled, copied = tn.infer(export)
    assert listed == pickle.loads(pickled).tolist() == copied.tolist() == [[1, 3], [2, 4]]


def test_no_backward_pass_runs_within_a_function():
    weight = tn.ones(2, requires_grad=True)
    with pytest.raises(AutogradError, match="meta device instead"):
        tn.infer(weight.sum().backward)
    assert weight.grad is None


def test_other_text_with_brackets_is_no_spec():
    assert tn.infer(lambda x, token: (x, token), " f32 [n]", "[CLS]") == ("f32[n]", "[CLS]")
