"""The same autograd.Function classes must do the same in both libraries, failures included.

A scenario takes a library, and gives what it saw, nested in any way.
"""

import torch

import tenon as tn

from .runner import Job
from .tally import require

SCENARIOS = {}
ERROR_KINDS = NotImplementedError, ZeroDivisionError, TypeError, RuntimeError


def jobs(selection):
    if selection.wants("functions"):
        yield Job("functions", check_scenarios)


def check_scenarios(tally):
    for name, run in SCENARIOS.items():
        tally.check("Function", None, name, compare, run)


def compare(run):
    actual, expected = (plain(run(library)) for library in (tn, torch))
    require_same(actual, expected, "result")


def require_same(actual, expected, place):
    if type(actual) is type(expected) in (tuple, list) and len(actual) == len(expected):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            require_same(*pair, f"{place}[{index}]")
    require(actual == expected, f"{place} is {actual}, expected {expected}")


def scenario(run):
    SCENARIOS[run.__name__] = run
    return run


def plain(value):
    if isinstance(value, tn.Tensor | torch.Tensor):
        numbers = [complex(x) for x in value.detach().reshape(-1).tolist()]
        rounded = [(round(x.real, 9), round(x.imag, 9)) for x in numbers]
        dtype = str(value.dtype).partition(".")[2]
        return dtype, tuple(value.shape), rounded, value.requires_grad, value.is_leaf
    return type(value)(map(plain, value)) if type(value) in (tuple, list) else value


def attempt(action):
    """What `action` gives, or the built-in kind of its exception."""
    try:
        return plain(action())
    except ERROR_KINDS as error:
        return next(kind.__name__ for kind in ERROR_KINDS if isinstance(error, kind))


def fails(action):
    return isinstance(attempt(action), str)


def leaf(lib, *values):
    return lib.tensor(values or [0.5, -1.25, 2.0], dtype=lib.float64, requires_grad=True)


def function(lib, **methods):
    members = {name: staticmethod(m) if callable(m) else m for name, m in methods.items()}
    return type("Own", (lib.autograd.Function,), members).apply


def saving(compute):
    """A forward that saves its tensors, and then its result."""

    def forward(ctx, *args):
        result = compute(*args)
        ctx.save_for_backward(*args, result)
        return result

    return forward


def exp(lib):
    return function(
        lib, forward=saving(lambda x: x.exp()), backward=lambda ctx, g: g * ctx.saved_tensors[1]
    )


def cube(lib):
    return function(
        lib,
        forward=saving(lambda x: x**3),
        backward=lambda ctx, g: 3 * g * ctx.saved_tensors[0] ** 2,
    )


def orders(lib, apply, x):
    seen = [apply(x)]
    for _ in range(3):
        seen += lib.autograd.grad(seen[-1].sin().sum(), x, create_graph=True)
    return seen


@scenario
def higher_orders_through_saved_inputs_and_results(lib):
    return [
        orders(lib, apply, leaf(lib, 0.3, -0.4))
        for own in (exp(lib), cube(lib))
        for apply in (own, lambda x, own=own: own(x * 2), lambda x, own=own: own(own(x)[1:]))
    ]


@scenario
def higher_orders_through_attributes(lib):
    def forward(ctx, x):
        ctx.x, ctx.result = x, x * x.exp()
        return ctx.result

    apply = function(lib, forward=forward, backward=lambda c, g: g * (c.result + c.result / c.x))
    return orders(lib, apply, leaf(lib, 0.3, -0.4))


@scenario
def what_forward_and_backward_see(lib):
    seen = []

    def forward(ctx, x, scale, other, nothing):
        seen.append([ctx.needs_input_grad, lib.is_grad_enabled(), x, x * 2, scale, nothing])
        ctx.save_for_backward(x, None, other, x + 1)
        return x * scale + other

    def backward(ctx, grad):
        seen.append([ctx.needs_input_grad, lib.is_grad_enabled(), grad, ctx.saved_tensors])
        return grad * 3, None, grad, None

    apply = function(lib, forward=forward, backward=backward)
    for x in (leaf(lib), leaf(lib) * 2):
        for create_graph in (False, True):
            y = apply(x, 3, lib.ones(3, dtype=lib.float64), None)
            seen.append([y.grad_fn.name(), lib.autograd.grad(y.sum(), x, None, None, create_graph)])
    with lib.no_grad():
        seen.append(apply(leaf(lib), 3, leaf(lib), "word"))
    return seen, apply(leaf(lib).detach(), 3, leaf(lib).detach(), None)


@scenario
def keywords_and_defaults(lib):
    seen = []

    def compute(x, shift=0.5, scale=2):
        return (x + shift) * scale

    def forward(ctx, x, shift=0.5, scale=2):
        setup_context(ctx, (), None)
        return compute(x, shift, scale)

    def setup_context(ctx, inputs, output):
        seen.append([ctx.needs_input_grad, inputs, output])

    def backward(ctx, grad):
        return tuple(grad if needed else None for needed in ctx.needs_input_grad)

    for style in ({"forward": forward}, {"forward": compute, "setup_context": setup_context}):
        apply = function(lib, backward=backward, **style)
        for keywords in ({}, {"shift": leaf(lib)}, {"scale": leaf(lib), "shift": 1}):
            x = leaf(lib)
            y = apply(x, **keywords)
            y.sum().backward()
            seen.append([y, x.grad, [getattr(v, "grad", None) for v in keywords.values()]])
        seen += [apply(x=leaf(lib)), attempt(lambda apply=apply: apply(leaf(lib), other=1))]
    return seen


@scenario
def several_results_of_any_kind(lib):
    seen = []

    def forward(ctx, x, materialize):
        ctx.set_materialize_grads(materialize)
        constant = x + 1
        ctx.mark_non_differentiable(constant)
        return x * 2, "word", x.argsort(), constant, (x * 3).float(), None, [x * 4]

    def backward(ctx, *grads):
        seen.append(grads)
        return grads[0] * 2, None

    for materialize in (True, False):
        x = leaf(lib)
        results = function(lib, forward=forward, backward=backward)(x, materialize)
        results[0].sum().backward()
        seen.append([results, x.grad])
    return seen


@scenario
def tuples_and_lists_as_results(lib):
    results = lambda x: (x * 2,), lambda x: (), lambda x: [x * 2], lambda x: 7
    return [function(lib, forward=lambda ctx, x, f=f: f(x))(leaf(lib)) for f in results]


@scenario
def gradients_of_any_form(lib):
    def run(answer):
        x, y = leaf(lib), leaf(lib, 1.0)
        apply = function(lib, forward=lambda c, x, y, n: x + y, backward=lambda c, g: answer(g))
        apply(x, y, 1).sum().backward()
        return x.grad, y.grad

    answers = [
        lambda g: (g, g, None),
        lambda g: (g, None, None, None),
        lambda g: (None, None, None),
        lambda g: (g.expand(2, 3), g.expand(4, 2, 3), None),
        lambda g: (g.float(), g.long(), None),
        lambda g: (g * 1j, g, None),
        lambda g: (g, g),
        lambda g: g,
        lambda g: None,
        lambda g: [g, g, None],
        lambda g: (g, g, None, g),
        lambda g: (g, g, g),
        lambda g: (g[:2], g, None),
        lambda g: (g[:1], g, None),
        lambda g: (g, g.sum(), None),
        lambda g: (2.0, g, None),
        lambda g: (g.to("meta"), g, None),
        lambda g: 1 / 0,
    ]
    return ["fails" if fails(lambda a=a: run(a)) else run(a) for a in answers]


@scenario
def complex_gradients(lib):
    def run(answer):
        z = lib.tensor([1 + 2j, -1j], dtype=lib.complex128, requires_grad=True)
        apply = function(lib, forward=lambda c, z: z * 2j, backward=lambda c, g: answer(g))
        return lib.autograd.grad(apply(z).abs().sum(), z)

    return run(lambda g: g * -2j), run(lambda g: g.real)


@scenario
def saved_tensors_are_freed_and_checked(lib):
    x = leaf(lib)
    loss = exp(lib)(x).sum()
    seen = [attempt(lambda r=retain: loss.backward(retain_graph=r)) for retain in (True, False) * 2]
    for own in (exp(lib), cube(lib)):
        for changed in range(2):
            tensors = [x * 1]
            tensors.append(own(tensors[0]))
            tensors[changed].mul_(2)
            seen.append(attempt(tensors[1].sum().backward))
    unread = function(lib, forward=saving(lambda x: x * 2), backward=lambda ctx, g: g * 2)
    loss = unread(x).neg_().sum()
    return seen, attempt(loss.backward), attempt(loss.backward), x.grad


@scenario
def inputs_and_views_as_results(lib):
    def run(view, use):
        x = leaf(lib)
        middle = x * 2
        apply = function(lib, forward=lambda c, x: view(x), backward=lambda c, g: -g.reshape(3))
        y = apply(middle)
        use(middle, y).sum().backward()
        return y is middle, y, x.grad

    views = lambda x: x, lambda x: x.view_as(x), lambda x: x.view(1, 3)
    uses = [
        lambda x, y: y,
        lambda x, y: x * y,
        lambda x, y: y.mul_(2),
        lambda x, y: y[0].mul_(2),
        lambda x, y: x.mul_(2) + y,
        lambda x, y: y.clone().mul_(2),
    ]
    return [attempt(lambda v=view, u=use: run(v, u)) for view in views for use in uses]


@scenario
def inputs_as_results_that_are_not_recorded(lib):
    def forward(ctx, x, other, constant):
        if constant:
            ctx.mark_non_differentiable(x)
        return x, other

    apply = function(lib, forward=forward)
    x, other = leaf(lib), lib.ones(2)
    return [
        [(y is x, y is other, y) for y in apply(first, other, constant)]
        for first in (x, x.detach())
        for constant in (False, True)
    ]


@scenario
def one_result_twice(lib):
    x = leaf(lib)
    apply = function(lib, forward=lambda c, x: (x * 2,) * 2, backward=lambda c, a, b: 2 * (a + b))
    a, b = apply(x)
    return lib.autograd.grad((a * 3 + b * b).sum(), x)


@scenario
def arguments_changed_in_place(lib):
    def forward(ctx, x, other):
        ctx.mark_dirty(x)
        ctx.save_for_backward(x.add_(other).exp_())
        return x

    apply = function(lib, forward=forward, backward=lambda c, g: (g * c.saved_tensors[0],) * 2)

    def whole(x):
        middle = x * 0.5
        return middle * (apply(middle, x) is middle)

    def part(x):
        base = x * 0.5
        other_view = base[1:]
        apply(base[:2], x[1:])
        return base.sum() + other_view

    def into_constant(x):
        base = lib.ones(4, dtype=lib.float64)
        apply(base[1:], x)
        return base

    seen = [orders(lib, use, leaf(lib, 0.1, -0.2, 0.3)) for use in (whole, part, into_constant)]
    with lib.no_grad():
        x = leaf(lib)
        seen.append([apply(x, x) is x, x])
    return seen, attempt(lambda: apply(leaf(lib), 1)), attempt(lambda: apply(leaf(lib)[1:], 1))


@scenario
def a_dirty_argument_spoils_what_saved_it(lib):
    def forward(ctx, x, returned):
        ctx.mark_dirty(x)
        x.detach().numpy()[:] *= 2
        return x if returned else x * 1

    apply = function(lib, forward=forward, backward=lambda c, g: (g * 2, None))
    middle = leaf(lib) * 1
    loss = middle.sin().sum()
    return apply(middle, True), attempt(loss.backward), attempt(lambda: apply(middle, False))


@scenario
def once_differentiable(lib):
    @lib.autograd.function.once_differentiable
    def backward(ctx, grad):
        return grad * ctx.saved_tensors[1] * (1 + lib.is_grad_enabled())

    x = leaf(lib)
    y = function(lib, forward=saving(lambda x: x.exp()), backward=backward)(x)
    (first,) = lib.autograd.grad(y.sin().sum(), x, create_graph=True)
    return first, attempt(first.sum().backward), lib.autograd.grad(y.sum(), x)


@scenario
def recomputation(lib):
    def forward(ctx, block, x):
        ctx.block = block
        ctx.save_for_backward(x)
        return block(x)

    def backward(ctx, grad):
        x = ctx.saved_tensors[0].detach().requires_grad_()
        with lib.enable_grad():
            lib.autograd.backward(ctx.block(x), grad)
        return None, x.grad

    checkpoint = function(lib, forward=forward, backward=backward)
    x, weight = leaf(lib), leaf(lib, 0.7)

    def inner(x):
        return (x * weight).tanh()

    y = checkpoint(lambda x: checkpoint(inner, x.sin()) * weight, x * weight)
    (y * weight).sum().backward()
    return y, x.grad, weight.grad


@scenario
def gradient_of_a_saved_input_within_the_backward(lib):
    def backward(ctx, grad):
        x, _ = ctx.saved_tensors
        with lib.enable_grad():
            y = x.sin()
        return lib.autograd.grad(y, x, grad, create_graph=lib.is_grad_enabled())

    apply = function(lib, forward=saving(lambda x: x.sin()), backward=backward)
    x = leaf(lib)
    return orders(lib, lambda x: apply(x * 2), x), lib.autograd.grad(apply(x * 2).sum(), x)


@scenario
def other_spellings_of_backward(lib):
    def run(**methods):
        x = leaf(lib)
        return lib.autograd.grad(function(lib, forward=lambda c, x: x * 2, **methods)(x).sum(), x)

    def twice(ctx, grad):
        return grad * 2

    return (
        run(vjp=twice),
        run(backward=lambda ctx, grads: grads.pop() * 2, boxed_grads_call=True),
        attempt(lambda: run(vjp=twice, backward=twice)),
        attempt(run),
        attempt(lambda: function(lib)(leaf(lib))),
    )


@scenario
def misuse_of_the_context(lib):
    uses = [
        lambda ctx, x: ctx.save_for_backward(2.0),
        lambda ctx, x: ctx.save_for_backward([x]),
        lambda ctx, x: ctx.mark_dirty(2.0),
        lambda ctx, x: ctx.mark_non_differentiable(2.0),
        lambda ctx, x: ctx.set_materialize_grads(1),
    ]
    applies = [function(lib, forward=lambda c, x, u=u: u(c, x) or x * 2) for u in uses]
    return [fails(lambda apply=apply: apply(leaf(lib))) for apply in applies]


@scenario
def the_meta_device(lib):
    x = lib.ones(2, 3, device="meta", requires_grad=True)
    cube(lib)(x).sum().backward()
    return tuple(x.grad.shape), x.grad.device.type


@scenario
def verdicts_of_gradcheck(lib):
    def with_backward(backward):
        return function(lib, forward=saving(lambda x: x**3), backward=backward)

    def slope(x):
        return 3 * x.conj() ** 2

    functions = [
        with_backward(lambda ctx, g: g * slope(ctx.saved_tensors[0])),
        with_backward(lambda ctx, g: g * slope(ctx.saved_tensors[0].conj())),
        with_backward(lambda ctx, g: g * slope(ctx.saved_tensors[0].detach())),
        with_backward(lambda ctx, g: g * slope(ctx.saved_tensors[0]) * 1.01),
        with_backward(lambda ctx, g: g.flip(0) * slope(ctx.saved_tensors[0])),
        lambda x: (x * x.abs(), x.sum(), x),
    ]
    z = lib.tensor([1 + 2j, 0.5 - 1j], dtype=lib.complex128, requires_grad=True)
    checks = lib.autograd.gradcheck, lib.autograd.gradgradcheck
    verdicts = [
        check(f, x, raise_exception=False, fast_mode=fast)
        for f in functions
        for x in (leaf(lib), z)
        for check in checks
        for fast in (False, True)
    ]
    verdicts.append(checks[0](lambda x: (x.abs(), x.sum() * 1j, x.abs().argsort()), z))
    return verdicts, attempt(lambda: checks[0](lambda x: x.detach() * 2, leaf(lib)))
