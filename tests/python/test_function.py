"""What tests/conformance/functions.py cannot compare with PyTorch: lifetimes, threads, messages."""

import gc
import math
import threading
import traceback
import weakref

import numpy as np
import pytest

import tenon as tn
from tenon.autograd import Function, GradcheckError, gradcheck, gradgradcheck
from tenon.autograd.function import once_differentiable
from tenon.errors import ArgumentError, AutogradError

pytestmark = pytest.mark.usefixtures("no_leak")


def leaf(*values):
    return tn.tensor(values, dtype=tn.float64, requires_grad=True)


def function(**methods):
    return type("Own", (Function,), {name: staticmethod(f) for name, f in methods.items()}).apply


class Exp(Function):
    @staticmethod
    def forward(ctx, x):
        result = x.exp()
        ctx.save_for_backward(result)
        return result

    @staticmethod
    def backward(ctx, grad):
        return grad * ctx.saved_tensors[0]


class Sine(Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return tn.from_numpy(np.sin(x.detach().numpy()))

    @staticmethod
    @once_differentiable
    def backward(ctx, grad):
        return grad * tn.from_numpy(np.cos(ctx.saved_tensors[0].detach().numpy()))


def test_a_context_goes_with_its_graph_and_needs_no_collector():
    contexts = []

    def forward(ctx, x):
        contexts.append(weakref.ref(ctx))
        ctx.result = result = x.exp()
        ctx.save_for_backward(x, result)
        return result

    gc.disable()
    try:
        x = leaf(1.0)
        y = function(forward=forward, backward=lambda ctx, grad: grad * ctx.result)(x)
        (grad,) = tn.autograd.grad(y, x, create_graph=True)
        del y
        assert contexts[0]() is not None
        del grad
        assert contexts[0]() is None
    finally:
        gc.enable()


def test_saved_tensors_are_freed_by_the_backward_pass():
    x = tn.ones(1000, requires_grad=True)
    loss = Exp.apply(x).sum()
    before = tn.live_bytes()
    tn.autograd.grad(loss, x)
    assert before - tn.live_bytes() == 4000


def test_a_long_chain_is_freed_without_recursion():
    y = x = leaf(1.0)
    step = function(forward=lambda ctx, x: setattr(ctx, "x", x) or x * 1, backward=lambda c, g: g)
    for _ in range(30000):
        y = step(y)
    y.backward()
    assert x.grad.item() == 1


@pytest.mark.parametrize("exception", [LookupError("mine"), KeyboardInterrupt(), StopIteration()])
def test_an_exception_reaches_the_caller_as_itself(exception):
    def fail(ctx, grad):
        raise exception

    def nested(ctx, grad):
        with tn.enable_grad():
            function(forward=lambda ctx, x: x * 1, backward=fail)(leaf(1.0)).backward()

    x = leaf(1.0)
    with pytest.raises(type(exception)) as caught:
        (function(forward=lambda ctx, x: x * 1, backward=nested)(x) + x).backward()
    assert caught.value is exception
    assert traceback.extract_tb(caught.tb)[-1].name == "fail"
    assert x.grad is None
    assert tn.is_grad_enabled()
    with pytest.raises(type(exception)):
        function(forward=fail)(x)
    assert tn.is_grad_enabled()
    exception.__traceback__ = None


def test_endless_nesting_is_refused():
    def backward(ctx, grad):
        with tn.enable_grad():
            apply(leaf(1.0)).backward()

    apply = function(forward=lambda ctx, x: x * 1, backward=backward)
    with pytest.raises(RuntimeError, match="callbacks nest over 100 deep"):
        apply(leaf(1.0)).backward()


def test_threads_share_one_step():
    x = leaf(0.0)
    meeting = threading.Barrier(3, timeout=30)

    def backward(ctx, grad):
        meeting.wait()
        return Exp.backward(ctx, grad)

    y = function(forward=Exp.forward, backward=backward)(x)

    def train():
        for _ in range(20):
            y.backward(retain_graph=True)
            Exp.apply(x).backward()

    threads = [threading.Thread(target=train) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert x.grad.item() == 120


def test_a_gradient_from_outside_the_graph_is_never_taken_for_a_constant():
    x = leaf(0.5)
    (first,) = tn.autograd.grad(Sine.apply(x) + x * x, x, create_graph=True)
    assert first.item() == pytest.approx(math.cos(0.5) + 1)
    with pytest.raises(AutogradError, match=r"SineBackward: .* cannot be differentiated twice"):
        tn.autograd.grad(first, x)


def test_results_that_overlap_cannot_be_written_to():
    def forward(ctx, x):
        whole = x * 2
        return whole[:2], whole[1:3], whole[3:]

    first, second, apart = function(forward=forward)(leaf(1.0, 2.0, 3.0, 4.0))
    with pytest.raises(AutogradError, match="comes from OwnBackward, and shares its memory"):
        first.mul_(2)
    assert apart.mul_(2).tolist() == [16]
    with pytest.raises(AutogradError, match="has since been overwritten in place; clone it"):
        second.sum()


def test_a_result_that_is_kept_as_an_attribute_is_checked_before_a_higher_order():
    def forward(ctx, x):
        ctx.result = x.exp()
        return ctx.result

    x = leaf(1.0)
    y = function(forward=forward, backward=lambda ctx, grad: grad * ctx.result)(x).neg_()
    with pytest.raises(AutogradError, match="overwritten in place"):
        tn.autograd.grad(y, x, create_graph=True)


def test_axis_names_reach_the_gradient():
    x = tn.ones(2, 3).named("batch", "time").requires_grad_()
    y = Exp.apply(x)
    y.sum().backward()
    assert y.names == x.grad.names == ("batch", "time")


@pytest.mark.parametrize(
    "name", ["jvp", "vmap", "generate_vmap_rule", "clear_saved_tensors_on_access"]
)
def test_what_is_not_supported_is_refused_by_name(name):
    with pytest.raises(NotImplementedError, match=f"Own.{name} is not supported"):
        type("Own", (Function,), {name: True})


def test_misuse_is_explained():
    with pytest.raises(AutogradError, match=r"call Exp\.apply"):
        Exp()
    with pytest.raises(AutogradError, match="only while the backward runs"):
        function(forward=lambda ctx, x: ctx.saved_tensors)(leaf(1.0))
    with pytest.raises(NotImplementedError, match="save_for_forward"):
        function(forward=lambda ctx, x: ctx.save_for_forward(x))(leaf(1.0))
    with pytest.raises(ArgumentError, match="keyword-only weight cannot have a gradient"):
        function(forward=lambda ctx, *, weight: weight * 2)(weight=leaf(1.0))
    with pytest.raises(AutogradError, match="Own: backward gave 2 gradients for 1 arguments"):
        function(forward=lambda ctx, x: x * 2, backward=lambda c, g: (g, g))(leaf(1.0)).backward()


def test_a_graph_may_outlive_the_interpreter(run_python):
    program = """
import tenon as tn
class Twice(tn.autograd.Function):
    forward = staticmethod(lambda ctx, x: x * 2)
kept = Twice.apply(tn.ones(2, requires_grad=True))
print(kept)
"""
    assert run_python(program) == "tensor([2., 2.], grad_fn=<TwiceBackward>)"


def test_gradcheck_finds_a_wrong_gradient_and_leaves_its_inputs_be():
    x, weight = leaf(0.5, -1.0), leaf(2.0)
    loss = (x * x).sum()
    assert gradcheck(lambda x, n, _: (Sine.apply(x) * weight * n, "word"), (x, 3, weight))
    assert gradgradcheck(Exp.apply, x)
    wrong = function(forward=Exp.forward, backward=lambda ctx, grad: grad)
    with pytest.raises(GradcheckError, match="output 0 with respect to input 1 is"):
        gradcheck(lambda a, b: a + wrong(b), (weight, x))
    assert (x.tolist(), x.grad) == ([0.5, -1.0], None)
    loss.backward()


def test_gradcheck_finds_a_gradient_that_varies_or_needs_zeros():
    noisy = function(forward=lambda c, x: x * 1, backward=lambda c, g: g + 1e-8 * tn.rand(1))
    with pytest.raises(GradcheckError, match="nondet_tol"):
        gradcheck(noisy, leaf(1.0))
    assert gradcheck(noisy, leaf(1.0), nondet_tol=1e-7)

    def forward(ctx, x):
        ctx.set_materialize_grads(False)
        return x * 1, x * 1

    both = function(forward=forward, backward=lambda ctx, a, b: a + b)
    assert gradcheck(both, leaf(1.0), check_undefined_grad=False)
    with pytest.raises(TypeError):
        gradcheck(both, leaf(1.0))
    with pytest.raises(NotImplementedError, match="check_forward_ad"):
        gradcheck(both, leaf(1.0), check_forward_ad=True)
    with pytest.warns(UserWarning, match="input 0 is tenon.float32"):
        gradcheck(tn.neg, tn.zeros(1, requires_grad=True))
