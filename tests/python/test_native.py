import ctypes
from pathlib import Path

import numpy as np
import pytest

import tenon as tn
from tenon.autograd import gradcheck, gradgradcheck
from tenon.errors import ArgumentError, AutogradError, DefinitionError

pytestmark = pytest.mark.usefixtures("no_leak")


def leaf(*values):
    return tn.tensor(values, dtype=tn.float64, requires_grad=True)


def test_a_numpy_function_becomes_an_operator():
    sine = tn.define_native(
        "## The sine.\nop my::sine(x: Tensor, *, rate: float = 1) -> Tensor { dtypes floating }",
        lambda x, rate: tn.from_numpy(np.sin(rate * x.numpy())),
        backward=lambda call, grad: grad * call.args[1] * (call.args[1] * call.args[0]).cos(),
        saves=["x"],
    )
    x = leaf(0.5, 2.0)
    assert sine(x, rate=2).tolist() == np.sin([1.0, 4.0]).tolist()
    assert gradcheck(lambda x: sine(x, rate=2), x)
    assert gradgradcheck(tn.define("op my::later(x: Tensor) -> Tensor = x * my::sine(x)"), x)
    assert sine(tn.ones(2, 3).named("a", "b").t()).names == ("b", "a")
    assert sine(tn.ones(100000)).shape == (100000,)
    assert "The sine." in sine.__doc__
    assert tn.schema("my::sine")["overloads"][0]["cases"][0]["differentiable"] == ["x"]


def test_arguments_of_every_type_arrive():
    seen = []
    record = tn.define_native(
        """op my::record(a: Tensor[], b: int[], c: float[], d: str = "x", e: Scalar = 1,
                         f: DType? = none, g: bool = true, h: Tensor? = none) -> Tensor""",
        lambda a, *rest: seen.append((len(a), *rest)) or a[0],
    )
    x = tn.ones(2)
    record([x, x], 3, [4, 5], e=2j, f=tn.int8).zero_()
    assert seen == [(2, (3,), (4.0, 5.0), "x", 2j, tn.int8, True, None)]
    assert x.tolist() == [1, 1]


def test_shapes_come_from_tensors_without_data():
    def both(parts, weight):
        whole = tn.cat(parts)
        return whole * weight, whole.argmax()

    def backward(call, grad, index_grad):
        assert (index_grad, call.wanted) == (None, (True, True))
        parts, weight = call.args
        return list((grad * weight).split([len(p) for p in parts])), grad * tn.cat(parts)

    text = "op my::both(parts: Tensor[], weight: Tensor) -> (values: Tensor, top: Tensor)"
    op = tn.define_native(text, both, shape=both, backward=backward)
    assert op([leaf(1.0), leaf(5.0, 2.0)], leaf(2.0)).top.item() == 1
    assert gradgradcheck(lambda a, b, w: op([a, b], w), (leaf(1.0), leaf(5.0, 2.0), leaf(2.0)))
    assert str(tn.infer("my::both", ["f32[n]", "f32[n]"], "f32[]")[0].shape[0]) == "2*n"


def test_the_text_may_have_helpers_cases_and_some_of_the_gradients():
    seen = []

    def backward(call, grad):
        seen.append(call.wanted)
        return grad * call.args[1]

    product = tn.define_native(
        """
        private op twice(x: Tensor) -> Tensor = x + x
        op my_product(x: Tensor, y: Tensor, doubled: bool = false) -> Tensor {
          inplace
          case doubled { kind composite  forward twice(x * y) }
          backward  y: grad * x
          example   my_product([2.0], [3.0]) -> [6.0]
        }""",
        lambda x, y, doubled: x * y,
        backward=backward,
    )
    x, y = leaf(2.0), leaf(3.0)
    assert [g.item() for g in tn.autograd.grad(product(x, y, True), (x, y))] == [6, 4]
    assert [g.item() for g in tn.autograd.grad(product(x, y), (x, y))] == [3, 2]
    assert seen == [(True, False, False)]
    assert gradgradcheck(lambda x, y: tn.call("my_product_", x * x, y), (x, y))


def test_a_gradient_through_numpy_refuses_a_second_order():
    square = tn.define_native(
        "op my::square(x: Tensor) -> Tensor",
        lambda x: x * x,
        backward=lambda call, grad: grad * tn.from_numpy(2 * call.args[0].detach().numpy()),
    )
    x = leaf(3.0)
    (first,) = tn.autograd.grad(square(x) + x * x, x, create_graph=True)
    assert first.item() == 12
    with pytest.raises(AutogradError, match="cannot be differentiated twice"):
        first.backward()


def test_failures_reach_the_caller():
    def define(forward, **others):
        return tn.define_native("op my::bad(x: Tensor, y: Tensor) -> Tensor", forward, **others)

    x = leaf(1.0)
    with pytest.raises(ZeroDivisionError):
        define(lambda x, y: 1 / 0)(x, x)
    with pytest.raises(ZeroDivisionError):
        tn.define("op my::outer(x: Tensor) -> Tensor = my::bad(x, x)")(x)
    with pytest.raises(ArgumentError, match="my::bad: forward must return a tensor, got ndarray"):
        define(lambda x, y: x.numpy())(x, x)
    with pytest.raises(RuntimeError, match=r"should be f64\[1\] on cpu, but forward gave f32\[1\]"):
        define(lambda x, y: x.float())(x, x)
    with pytest.raises(AutogradError, match="gave 1 gradients for 2 arguments"):
        define(tn.add, backward=lambda call, grad: grad)(x, x).backward()
    with pytest.raises(ArgumentError, match="gradient 1 must be a tensor or None, got int"):
        define(tn.add, backward=lambda call, grad: (grad, 1))(x, x).backward()
    with pytest.raises(ArgumentError, match="shape must be a function"):
        define(tn.add, shape=3)
    with pytest.raises(DefinitionError, match="saves has 'z'"):
        define(tn.add, backward=tn.add, saves="z")


def test_a_foreign_function_interface_needs_no_glue():
    lines = Path("/proc/self/maps").read_text().splitlines()
    library = ctypes.CDLL(next(line.split(None, 5)[5] for line in lines if "libtenon.so" in line))
    callback = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)

    class Invocation(ctypes.Structure):
        _fields_ = (("counts", ctypes.c_int32 * 3), ("args", ctypes.c_void_p),
                    ("results", ctypes.POINTER(ctypes.c_void_p)))  # fmt: skip

    class Native(ctypes.Structure):
        _fields_ = (("field_count", ctypes.c_uint32), ("forward", callback),
                    ("others", ctypes.c_void_p * 4), ("context", ctypes.c_void_p),
                    ("unscoped", ctypes.c_bool))  # fmt: skip

    def fill(call, context):
        result = ctypes.c_void_p(Invocation.from_address(call).results[0])
        library.tn_tensor_data(result)[0] = context

    library.tn_tensor_data.restype = ctypes.POINTER(ctypes.c_float)
    native = Native(7, callback(fill), context=42)
    library.tn_define_native(b"op my::answer(x: Tensor) -> Tensor", ctypes.byref(native), None)
    assert tn.call("my::answer", tn.zeros(1)).item() == 42
