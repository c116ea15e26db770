"""Gradients and grad modes, as Python reaches them."""

import threading

import pytest

import tenon as tn

pytestmark = pytest.mark.usefixtures("no_leak")


def leaf(*values):
    return tn.tensor(values, dtype=tn.float64, requires_grad=True)


def test_backward_accumulates_until_cleared():
    x = leaf(1, 2)
    assert x.grad is None
    for _ in range(2):
        (x * x).sum().backward()
    assert x.grad.tolist() == [4, 8]
    x.grad = None
    (x * x).backward(tn.tensor([1, 10], dtype=tn.float64))
    assert x.grad.tolist() == [2, 40]


def test_grad_can_be_assigned_and_updated():
    x = leaf(1, 2)
    x.grad = tn.ones(2, dtype=tn.float64)
    x.grad *= 3
    assert x.grad.tolist() == [3, 3]
    with pytest.raises(RuntimeError, match="grad"):
        x.grad = tn.ones(3, dtype=tn.float64)
    with pytest.raises(TypeError, match="grad"):
        x.grad = 1


def test_leaves_and_their_results():
    x = tn.ones(2)
    assert x.requires_grad_() is x
    y = x * 2
    assert (x.is_leaf, x.grad_fn, y.is_leaf, y.grad_fn.name()) == (True, None, False, "mul")
    y.retain_grad()
    (y * 3).sum().backward()
    assert y.grad.tolist() == [3, 3]
    with pytest.raises(RuntimeError, match="leaf"):
        y.requires_grad = False
    with pytest.raises(TypeError, match="bool"):
        x.requires_grad = "no"
    x.requires_grad = False
    assert not (x * 2).requires_grad


def test_a_graph_is_freed_unless_retained():
    x = leaf(3)
    y = x * x
    y.backward(retain_graph=True)
    y.backward()
    with pytest.raises(RuntimeError, match="retain_graph"):
        y.backward()
    assert x.grad.tolist() == [12]


def test_inputs_limit_what_is_accumulated():
    x, y = leaf(2), leaf(5)
    (x * y).backward(inputs=[x])
    assert (x.grad.tolist(), y.grad) == ([5], None)
    with pytest.raises(RuntimeError, match="empty"):
        (x * y).backward(inputs=[])


def test_backward_of_several_outputs():
    x = leaf(1, 2)
    tn.autograd.backward([x.sum(), x * x], [None, tn.ones(2, dtype=tn.float64)])
    assert x.grad.tolist() == [3, 5]
    with pytest.raises(RuntimeError, match="1 gradients for 2 outputs"):
        tn.autograd.backward([x.sum(), x.sum()], [None])
    with pytest.raises(TypeError, match="expected a tensor"):
        tn.autograd.backward([1.0])


def test_grad_of_second_order():
    x = leaf(2)
    (first,) = tn.autograd.grad(x**3, x, create_graph=True)
    (second,) = tn.autograd.grad(first, x)
    assert (first.item(), second.item(), x.grad) == (12, 12, None)


def test_unused_inputs():
    x, unused = leaf(2), leaf(1, 1)
    with pytest.raises(RuntimeError, match="allow_unused"):
        tn.autograd.grad(x * 2, [x, unused])
    assert tn.autograd.grad(x * 2, [x, unused], allow_unused=True)[1] is None
    assert tn.autograd.grad(x * 2, [x, unused], materialize_grads=True)[1].tolist() == [0, 0]


def test_gradient_descent_finds_a_minimum():
    x = leaf(0, 0)
    for _ in range(60):
        ((x - tn.tensor([1, -2])) ** 2).sum().backward()
        with tn.no_grad():
            x -= 0.25 * x.grad
        x.grad.zero_()
    assert x.tolist() == pytest.approx([1, -2])


def test_modes_nest_and_are_restored_after_an_exception():
    x = leaf(1)
    off = tn.no_grad()
    with pytest.raises(KeyError), off:
        with off, tn.enable_grad():
            assert (x * 2).requires_grad
        assert not (x * 2).requires_grad
        raise KeyError
    assert tn.is_grad_enabled()


def test_set_grad_enabled_is_a_function_and_a_context_manager():
    tn.set_grad_enabled(False)
    outside = tn.is_grad_enabled()
    with tn.set_grad_enabled(True):
        inside = tn.is_grad_enabled()
    after = tn.is_grad_enabled()
    tn.set_grad_enabled(True)
    assert (outside, inside, after) == (False, True, False)


@pytest.mark.parametrize(
    "make", [lambda: tn.no_grad, tn.no_grad, lambda: tn.set_grad_enabled(False)]
)
def test_modes_decorate_functions(make):
    @make()
    def probe(function):
        return function, tn.is_grad_enabled()

    assert (probe(function=1), probe.__name__, tn.is_grad_enabled()) == ((1, False), "probe", True)


def test_a_decorated_generator_keeps_its_mode_to_itself():
    @tn.no_grad()
    def probe():
        received = yield tn.is_grad_enabled()
        try:
            yield received, tn.is_grad_enabled()
        except KeyError:
            yield "caught", tn.is_grad_enabled()

    generator = probe()
    assert (next(generator), tn.is_grad_enabled()) == (False, True)
    assert generator.send(7) == (7, False)
    assert generator.throw(KeyError()) == ("caught", False)
    assert list(generator) == []


def test_the_mode_belongs_to_one_thread():
    seen = []
    with tn.no_grad():
        thread = threading.Thread(target=lambda: seen.append(tn.is_grad_enabled()))
        thread.start()
        thread.join()
    assert seen == [True]


def test_a_pointwise_gradient_is_written_over_the_one_that_came_in():
    x = tn.rand(1000, requires_grad=True)
    total = (x.sin().cos().exp() * tn.rand(1000)).sum()
    before = tn.memory_stats("cpu").live_bytes
    tn.reset_peak_memory_stats("cpu")
    tn.autograd.grad(total, x, retain_graph=True)
    assert tn.memory_stats("cpu").peak_bytes - before < 2 * x.nbytes


@pytest.mark.parametrize("keeper", ["caller", "retain_grad", "hook", "inputs", "sibling"])
def test_a_gradient_that_somebody_else_holds_is_not_written_over(keeper):
    x, bias = leaf(1.0, 2.0), leaf(0.0, 0.0)
    square = x * x
    upstream, seen = tn.tensor([1.0, 10.0], dtype=x.dtype), []
    if keeper == "caller":
        square.backward(upstream)
        seen.append(upstream)
    elif keeper == "inputs":
        x.grad, of_square = tn.autograd.grad(square * 1, (x, square), upstream)
        seen.append(of_square)
    elif keeper == "sibling":
        ((bias + square) * 1).backward(upstream)
        seen.append(bias.grad)
    else:
        square.retain_grad() if keeper == "retain_grad" else square.register_hook(seen.append)
        (square * 1).backward(upstream)
        seen = seen or [square.grad]
    assert seen.pop().tolist() == [1.0, 10.0]
    assert x.grad.tolist() == [2.0, 40.0]


def test_gradients_of_parts_add_up_in_one_tensor():
    x = tn.zeros(50, 4, requires_grad=True)
    parts = [x[i] * i for i in range(50)] + [x[::7, 1:3], x.narrow(1, -1, 1), x[-1], x[9:3]]
    upstream = tn.ones(50, 4)
    outputs = [sum(part.sum() for part in parts), x + 0]
    before = tn.memory_stats("cpu").live_bytes
    tn.reset_peak_memory_stats("cpu")
    tn.autograd.backward(outputs, [None, upstream])
    assert tn.memory_stats("cpu").peak_bytes - before < 2 * x.nbytes
    expected = [
        [1 + i + (i % 7 == 0 and j in (1, 2)) + (j == 3) + (i == 49) for j in range(4)]
        for i in range(50)
    ]
    assert x.grad.tolist() == expected
    assert upstream.tolist() == [[1] * 4] * 50
