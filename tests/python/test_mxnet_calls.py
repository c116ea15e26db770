"""What every operator of the dialect takes beyond typed arguments."""

import threading

import numpy as np
import pytest

import tenon as tn
from tenon.mxnet import _calling, autograd, nd

tn.define("""
op mxnet::echo_ints(value: int[] = [7]) -> int[] = value
op mxnet::echo_floats(value: float[]) -> Tensor = cat([full([1], x) for x in value])
op mxnet::echo_int(value: int?) -> int = value ?? -99
op mxnet::echo_float(value: float) -> float = value
op mxnet::echo_bool(value: bool) -> bool = value
op mxnet::echo_word(value: enum("a", "none")?) -> int = value == none ? 0 : value == "a" ? 1 : 2
op mxnet::echo_made(ctx: Device? = none, dtype: DType = float32) -> Tensor =
  zeros([1], dtype=dtype, device=ctx)
op mxnet::echo_axis(data: Tensor, axis: Dim) -> int = data.shape[axis]
op mxnet::echo_mode(*, training: bool = false) -> bool {
  kind     composite
  forward  training
  alias    mode_echo
}
""")


def echo(kind, *args, **kwargs):
    result = tn.call(f"mxnet::echo_{kind}", *args, **kwargs)
    return result.tolist() if kind == "floats" else list(result) if kind == "ints" else result


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        *(("ints", text, [3, -4]) for text in ["(3, -4)", "[3,-4]", "(3L, -4L)", " ( 3 -4 ,)\r\n"]),
        *(("ints", text, [3]) for text in ["3", "(3,)", "[3L]", 3]),
        *(("ints", text, []) for text in ["()", "[ ]"]),
        *(("ints", text, [7]) for text in ["None", None]),
        ("floats", "(0.5, 2, -2.5e-1)", [0.5, 2, -0.25]),
        ("floats", "0.5", [0.5]),
        ("int", "-12L", -12),
        ("int", "9007199254740993", 9007199254740993),
        ("int", " None ", -99),
        ("float", "1e-05", 1e-5),
        ("float", "-inf", -np.inf),
        ("float", "3L", 3.0),
        *(("bool", text, True) for text in ["True", "true", "TRUE", "1", 1]),
        *(("bool", text, False) for text in ["False", "false", "0", 0]),
        ("word", "None", 0),
        ("word", "a", 1),
        ("word", "none", 2),
    ],
)
def test_text_gives_the_value_that_it_spells(kind, text, expected):
    assert echo(kind, text) == expected


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        *(("ints", text) for text in ["(3, x)", "(3,,4)", "(3]", "(1.5,)", "", "(", "(None, 1)"]),
        *(("int", text) for text in ["1.5", "3LL", "9" * 20, "1" * 500, "(1,)"]),
        *(("float", text) for text in ["1,5", "None", "0.5x"]),
        *(("bool", text) for text in ["yes", "2", 2]),
        ("word", "b"),
    ],
)
def test_other_text_is_refused_by_the_name_of_its_parameter(kind, text):
    with pytest.raises(tn.TenonError, match=f"^mxnet::echo_{kind}: .*value must be"):
        echo(kind, text)


def test_dtypes_and_contexts_go_by_their_names():
    assert echo("made", "cpu(0)", "float16").dtype is tn.float16
    assert echo("made", "").device == echo("made", "cpu_pinned(1)").device == tn.ones(1).device
    with pytest.raises(tn.TenonError, match=r"gpu\(0\)"):
        echo("made", "gpu(0)")
    with pytest.raises(tn.TenonError, match="dtype must be"):
        echo("made", dtype="float33")


def test_an_axis_is_a_number_in_text_or_a_name():
    x = tn.ones(2, 3).named("batch", "time")
    assert echo("axis", x, "1") == echo("axis", x, "time") == 3


def test_the_core_takes_no_text():
    with pytest.raises(tn.errors.ArgumentError):
        tn.add(tn.ones(1), tn.ones(1), alpha="2")


def test_an_alias_stays_in_its_dialect():
    assert tn.call("mxnet::mode_echo") is False
    with pytest.raises(ValueError, match="no operator named"):
        tn.call("mode_echo")


def test_the_mode_is_the_default_of_training_in_its_own_thread():
    mode = _calling.like_mxnet("mxnet::echo_mode", tn._core.find_function("mxnet::echo_mode"))
    seen = []
    with tn.no_grad(), autograd.record():
        assert mode(name="any")
        assert tn.is_grad_enabled()
        assert not mode(training=False)
        with autograd.pause():
            assert not mode()
            assert not tn.is_grad_enabled()
        thread = threading.Thread(target=lambda: seen.append(mode()))
        thread.start()
        thread.join()
    assert seen == [False]
    assert not mode()


@pytest.mark.parametrize("dtype", [np.float16, np.dtype("float16"), "float16", tn.float16])
def test_a_dtype_may_be_numpys(dtype):
    assert nd.Cast(tn.ones(1), dtype=dtype).dtype is tn.float16


def test_a_new_array_takes_its_shape_and_dtype_from_out():
    out = tn.zeros(2, 3, dtype=tn.int32)
    assert nd._ones(out=out) is out
    assert out.tolist() == [[1] * 3] * 2
    assert nd._full(value=7, out=out).tolist() == [[7] * 3] * 2
    assert nd._zeros((2, 3), out=out).tolist() == [[0] * 3] * 2
    wide = nd.random_uniform(2, 3, out=tn.zeros(50, dtype=tn.float64))
    assert wide.shape == (50,)
    assert ((wide >= 2) & (wide < 3) & (wide != wide.float())).all()


def test_a_prefix_is_also_a_namespace():
    assert nd.contrib.quadratic is nd._contrib_quadratic
    assert nd.linalg.gemm2 is nd._linalg_gemm2


@pytest.mark.parametrize(
    ("given", "dtype"),
    [
        (np.float16, tn.float16),
        (np.dtype("int32"), tn.int32),
        (np.bool_, tn.bool),
        (np.longlong, tn.int64),
        (float, tn.float64),
    ],
)
def test_a_dtype_is_whatever_numpy_takes_by_name_or_in_order(given, dtype):
    assert nd.cast(tn.ones(1), given).dtype is nd.cast(tn.ones(1), dtype=given).dtype is dtype


def test_a_result_is_no_view_of_an_argument_however_that_is_given():
    x = tn.ones(2, 2)
    results = nd.flatten(x), nd.flatten(data=x), nd.add_n([x]), *nd.split(x, num_outputs=2)
    for result in results:
        result.zero_()
    assert x.sum() == 4


def test_a_backward_in_nd_has_a_gradient_of_its_own():
    square = tn.define_native(
        "op squared_by_nd(x: Tensor) -> Tensor",
        nd.square,
        backward=lambda call, grad: nd.elemwise_mul(grad, 2 * call.args[0]),
    )
    x = tn.tensor([3.0], requires_grad=True)
    (slope,) = tn.autograd.grad(square(x).sum(), x, create_graph=True)
    assert tn.autograd.grad(slope.sum(), x)[0].tolist() == [2]
