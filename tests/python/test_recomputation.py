"""Hooks on gradients, and tenon.utils.checkpoint against the same function without it."""

import gc
import weakref

import pytest

import tenon as tn
import tenon.nn.functional as F
from tenon.utils.checkpoint import checkpoint, checkpoint_sequential


def directly(function, *args, **kwargs):
    return function(*args, **kwargs)


class Cube(tn.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x**3

    @staticmethod
    def backward(ctx, grad):
        return 3 * ctx.saved_tensors[0] ** 2 * grad


def writes_to_views(x, w):
    y = (x @ w).exp().clone()
    y[1:3].mul_(x[:2].sin())
    return y.t()[::2].tanh()


def attends(x, w):
    heads = (x @ w).view(1, 2, 4, 3)
    return F.scaled_dot_product_attention(heads, heads, heads, dropout_p=0.3, is_causal=True)


def differentiates(x, w):
    (slope,) = tn.autograd.grad((x @ w).sin().sum(), x, create_graph=True)
    return slope * x


FUNCTIONS = {
    "dropout": lambda x, w: F.dropout(F.gelu(x @ w), 0.5),
    "own generator": lambda x, w: (x * tn.rand(4, 6, generator=GENERATOR)).sin() @ w,
    "batch norm": lambda x, w: F.batch_norm(x @ w, MEAN, VARIANCE, training=True).tanh(),
    "function": lambda x, w: Cube.apply(x @ w),
    "identity": lambda x, w: x + w.sum(),
    "nested": lambda x, w: checkpoint(attends, x.sin(), w).cos(),
    "views": writes_to_views,
    "attention": attends,
    "inner pass": differentiates,
}
GENERATOR = tn.Generator()
MEAN, VARIANCE = tn.zeros(6), tn.ones(6)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_and_gradients_keep_their_bits(name):
    found = []
    for apply in (directly, checkpoint):
        tn.manual_seed(3)
        GENERATOR.manual_seed(4)
        x, w = tn.randn(4, 6, requires_grad=True), tn.randn(6, 6, requires_grad=True)
        y = apply(FUNCTIONS[name], x.flip(0)[:, :], w=w)
        slopes = tn.autograd.grad(y.square().sum(), (x, w), create_graph=True)
        (slopes[0].square().sum() + y.sum()).backward()
        found.append([y, *slopes, x.grad, w.grad, tn.rand(3), tn.rand(3, generator=GENERATOR)])
    assert all(map(tn.equal, *found))


def test_arguments_and_results_may_be_anything():
    x, w = tn.tensor([1.0, 2.0], requires_grad=True), tn.tensor(3.0, requires_grad=True)

    def function(label, items, *, power):
        return {"label": label, "parts": [(items[0] * w) ** power, items[0].exp()]}

    result = checkpoint(function, "a", [x], power=2, use_reentrant=False)
    assert result["label"] == "a"
    result["parts"][0].sum().backward()
    assert (x.grad.tolist(), w.grad.item()) == ([18.0, 36.0], 30.0)


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_a_sequence_keeps_one_tensor_for_each_part(device):
    x = tn.ones(1024, requires_grad=True, device=device)
    before = tn.memory_stats(device).live_bytes
    y = checkpoint_sequential([tn.sin] * 16, 4, x)
    # The inputs of the second and third parts, four in the last, and the result.
    assert tn.memory_stats(device).live_bytes - before == 7 * x.nbytes
    y.sum().backward()
    assert x.grad.shape == x.shape


def test_the_function_goes_with_the_graph():
    class Layer:
        def __call__(self, x):
            return x.sin()

    layer = Layer()
    alive = weakref.ref(layer)
    y = checkpoint(layer, tn.ones(2, requires_grad=True))
    del layer
    assert alive()
    y.sum().backward()
    assert not alive()


def test_failures_reach_the_caller():
    x = tn.ones(2, requires_grad=True)
    runs = iter([1, 0])
    y = checkpoint(lambda x: x.sin() * (1 / next(runs)), x)
    with pytest.raises(ZeroDivisionError):
        y.sum().backward()
    with pytest.raises(KeyError):
        checkpoint(lambda x: {}[x.ndim], x)
    with pytest.raises(TypeError, match="context_fn is not supported"):
        checkpoint(tn.sin, x, context_fn=None)
    with pytest.raises(ValueError, match="segments must be from 1 to 2, got 3"):
        checkpoint_sequential([tn.sin, tn.cos], 3, x)


def test_a_segment_does_not_run_again_on_other_weights():
    x, weight = (tn.ones(2, requires_grad=True) for _ in range(2))
    y = checkpoint(lambda x: (x * weight).sin(), x).sum()
    weight.data = tn.zeros(2)
    with pytest.raises(RuntimeError, match="given other elements"):
        tn.autograd.grad(y, x)


@pytest.mark.parametrize("hooked", ["weight", "bias"])
def test_a_leaf_that_a_hook_resizes_gets_no_gradient(hooked):
    layer = tn.nn.Linear(2, 2)
    other = tn.ones(4, 3, 5).permute(2, 0, 1)
    with (
        getattr(layer, hooked).register_hook(lambda _: setattr(layer.bias, "data", other)),
        layer.bias.register_hook(lambda grad: grad),
        pytest.raises(RuntimeError, match=r"became f32\[5,4,3\]|in place since it was used"),
    ):
        layer(tn.ones(2)).sum().backward()
    assert layer.weight.grad is layer.bias.grad is None


def test_a_hook_sees_and_replaces_a_gradient():
    x = tn.tensor([1.0, 2.0], requires_grad=True).named("item").detach().requires_grad_()
    seen = []
    with x.register_hook(seen.append), x.register_hook(lambda grad: -grad) as handle:
        checkpoint(lambda: x * x * x).sum().backward()
    handle.remove()
    (x * 2).sum().backward()
    assert [(grad.tolist(), grad.names) for grad in seen] == [([3.0, 12.0], ("item",))]
    assert x.grad.tolist() == [-1.0, -10.0]


def test_a_hook_goes_with_its_tensor():
    def hook(grad):
        pass

    alive = weakref.ref(hook)
    tn.ones(2, requires_grad=True).sin().register_hook(hook)
    del hook
    gc.collect()
    assert not alive()


@pytest.mark.parametrize(
    ("hook", "error", "words"),
    [
        (lambda grad: 1, TypeError, "the result of a hook: expected a tensor or None"),
        (lambda grad: grad.double(), RuntimeError, r"is f32\[2\] on cpu, but it gave f64\[2\]"),
        (lambda grad: {}["key"], KeyError, "key"),
        (None, TypeError, "expected a callable"),
    ],
)
def test_mistakes_in_hooks_are_named(hook, error, words):
    x = tn.ones(2, requires_grad=True)
    with pytest.raises(error, match=words), x.register_hook(hook):
        x.sum().backward()
    assert x.grad is None
