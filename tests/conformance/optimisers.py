"""tn.optim, and so the steps of the table, must follow torch.optim, step after step. So must its
schedules, and the clipping of gradients."""

import inspect
import itertools
import math
import tempfile
import warnings
from functools import partial
from pathlib import Path

import torch

import tenon as tn

from .crossing import Side, describe_call
from .judging import agreement, judge
from .runner import Job
from .tally import require

STEPS = 20


def combinations(base, **choices):
    """`base` with every combination of the `choices` on and off."""
    for count in range(len(choices) + 1):
        for chosen in itertools.combinations(choices.items(), count):
            yield base | dict(chosen)


COMMON = {"weight_decay": 0.3, "maximize": True}
ADAM = [
    {},
    {"lr": 0.0},
    {"betas": (0.0, 0.0), "eps": 0.01},
    {"lr": torch.tensor(0.25), "betas": (torch.tensor(0.5), torch.tensor(0.75))},
    *combinations({"lr": 0.02, "betas": (0.5, 0.75), "eps": 0.1}, amsgrad=True, **COMMON),
    {"lr": -1.0},
    {"betas": (0.9, 1.0)},
    {"eps": -1.0},
]
SETTINGS = {
    "SGD": [
        {},
        *combinations({"lr": 0.05}, momentum=0.9, dampening=0.25, nesterov=True, **COMMON),
        {"momentum": -1},
        {"weight_decay": -1},
    ],
    "Adam": [*ADAM, {"lr": 0.1, "weight_decay": 0.3, "decoupled_weight_decay": True}],
    "AdamW": [*ADAM, {"lr": 0.05, "weight_decay": 0.0}],
    "RMSprop": [
        {},
        {"alpha": 0.0, "eps": 0.01},
        *combinations({"alpha": 0.8, "eps": 0.05}, momentum=0.5, centered=True, **COMMON),
        {"alpha": -1},
    ],
    "Adagrad": [
        {},
        *combinations({"lr": 0.1, "eps": 0.1}, lr_decay=0.2, initial_accumulator_value=2, **COMMON),
        {"lr_decay": -1},
        {"initial_accumulator_value": -1},
    ],
}
FULLEST = {
    "SGD": {"momentum": 0.9, "dampening": 0.25},
    "Adam": {"amsgrad": True},
    "AdamW": {"amsgrad": True},
    "RMSprop": {"momentum": 0.5, "centered": True},
    "Adagrad": {"lr_decay": 0.2},
}


def jobs(selection):
    for kind in SETTINGS:
        if selection.wants(f"optim.{kind}", f"{kind.lower()}_step"):
            yield Job(f"optim.{kind}", partial(check_optimiser, kind, selection.dtypes))
    if selection.wants("optim.lr_scheduler"):
        yield Job("optim.lr_scheduler", check_schedules)
    if selection.wants("nn.utils.clip_grad", "total_norm", "clip_by_norm_", "clip_by_value_"):
        yield Job("nn.utils.clip_grad", partial(check_clipping, selection.dtypes))


def sample(dtype, steps=STEPS):
    """Parameters in several layouts, and their gradients at each step. One skips some steps."""
    shapes = (), (67,), (9, 5), (0, 3), (4,)
    params = [torch.randn(shape, dtype=dtype) for shape in shapes]
    params[2] = params[2].T.contiguous().T
    grads = [[torch.randn(shape, dtype=dtype) for shape in shapes] for _ in range(steps)]
    for skipping in grads[::3]:
        skipping[-1] = None
    return [param.requires_grad_() for param in params], grads


def take_steps(optimiser, params, grads):
    for step in grads:
        for param, grad in zip(params, step, strict=True):
            param.grad = grad
        optimiser.step()


def sorted_state(optimiser):
    state = optimiser.state_dict()["state"]
    return [[number, sorted(state[number].items())] for number in sorted(state)]


def train(kind, params, grads, settings, side):
    params = side.receive(params)
    optimiser = getattr(side.library.optim, kind)(params, **side.receive(settings))
    take_steps(optimiser, params, side.receive(grads))
    return params, sorted_state(optimiser)


def train_in_groups(kind, params, grads, side):
    params, grads = side.receive(params), side.receive(grads)
    groups = [{"params": params[:2], "lr": 0.05}, {"params": params[2], "weight_decay": 0.5}]
    optimiser = getattr(side.library.optim, kind)(groups, lr=0.01, **FULLEST[kind])
    take_steps(optimiser, params, grads[:5])
    optimiser.add_param_group({"params": params[3:], "maximize": True})
    optimiser.param_groups[0]["lr"] = 0.1
    take_steps(optimiser, params, grads[5:])
    layout = [sorted(group.items()) for group in optimiser.state_dict()["param_groups"]]
    return params, sorted_state(optimiser), layout, repr(optimiser)


def resume(kind, params, grads, side):
    """PyTorch takes the first steps and saves, and the side goes on from that file."""
    early = [param.detach().clone().requires_grad_() for param in params]
    optimiser = getattr(torch.optim, kind)(early, lr=0.05, **FULLEST[kind])
    take_steps(optimiser, early, grads[:7])
    with tempfile.TemporaryDirectory() as folder:
        torch.save({"params": early, "optimiser": optimiser.state_dict()}, Path(folder) / "run.pt")
        saved = side.library.load(Path(folder) / "run.pt")
    optimiser = getattr(side.library.optim, kind)(saved["params"])
    optimiser.load_state_dict(saved["optimiser"])
    take_steps(optimiser, saved["params"], side.receive(grads[7:]))
    return [param.detach() for param in saved["params"]], sorted_state(optimiser)


def check_narrow(kind, dtype, settings):
    """PyTorch rounds after each of its passes, so a 16-bit step is held to its float32 one. Both
    start from the state that three steps leave."""
    params, grads = sample(dtype, 4)
    side = Side(tn)
    ours = side.receive(params)
    optimiser = getattr(tn.optim, kind)(ours, **settings)
    take_steps(optimiser, ours, side.receive(grads[:3]))
    wide = [side.to_torch(param).float().requires_grad_() for param in ours]
    reference = getattr(torch.optim, kind)(wide, **settings)
    for param, twin in zip(ours, wide, strict=True):
        for name, value in optimiser.state[param].items():
            reference.state[twin][name] = side.to_torch(value).to(torch.float32, copy=True)
    take_steps(optimiser, ours[:3], side.receive([grads[3][:3]]))
    take_steps(reference, wide[:3], [[grad.float() for grad in grads[3][:3]]])
    for param, twin in zip(ours[:3], wide, strict=False):
        require(agreement(side.to_torch(param), twin.detach().to(dtype)).all(), "the step differs")


def same_signature(ours, theirs):
    def shown(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    require(shown(ours) == shown(theirs), f"takes {shown(ours)}, expected {shown(theirs)}")


def check_optimiser(kind, dtypes, tally):
    classes = getattr(tn.optim, kind), getattr(torch.optim, kind)
    tally.check("signature", None, "", same_signature, *classes)
    for dtype in dtypes:
        if dtype in (torch.float16, torch.bfloat16):
            settings = {"lr": 0.1, "weight_decay": 0.3, **FULLEST[kind]}
            tally.check(
                "step", dtype, describe_call([], settings), check_narrow, kind, dtype, settings
            )
        elif dtype.is_floating_point or dtype.is_complex:
            for settings in SETTINGS[kind]:
                program = partial(train, kind, *sample(dtype), settings)
                tally.check("steps", dtype, describe_call([], settings), judge, program)
            tally.check("groups", dtype, "", judge, partial(train_in_groups, kind, *sample(dtype)))
    large = torch.randn(300, 300, requires_grad=True)
    grads = [[torch.randn(300, 300)] for _ in range(STEPS)]
    program = partial(train, kind, [large], grads, FULLEST[kind])
    tally.check("steps", large.dtype, "on several threads", judge, program)
    program = partial(resume, kind, *sample(torch.float64))
    tally.check("resuming", torch.float64, "from torch.save", judge, program)


def warm_up_and_decay(lr, o):
    parts = lr.LinearLR(o, 0.1, 1, 3), lr.ExponentialLR(o, 0.5), lr.CosineAnnealingLR(o, 9)
    return [lr.SequentialLR(o, [*parts, lr.StepLR(o, 2)], [3, 6, 15])]


SCHEDULES = {
    "LambdaLR": lambda lr, o: [lr.LambdaLR(o, lambda epoch: 1 / (2 + epoch))],
    "LambdaLR by group": lambda lr, o: [lr.LambdaLR(o, [math.sqrt, lambda epoch: 0.5**epoch])],
    "StepLR": lambda lr, o: [lr.StepLR(o, 4, 0.5)],
    "MultiStepLR": lambda lr, o: [lr.MultiStepLR(o, [12, 0, 3, 3], 0.5)],
    "ExponentialLR": lambda lr, o: [lr.ExponentialLR(o, 0.9)],
    "LinearLR": lambda lr, o: [lr.LinearLR(o)],
    "LinearLR to zero": lambda lr, o: [lr.LinearLR(o, 0.7, 0, 13)],
    "CosineAnnealingLR": lambda lr, o: [lr.CosineAnnealingLR(o, 7, 0.01)],
    "two at once": lambda lr, o: [lr.CosineAnnealingLR(o, 11), lr.StepLR(o, 3, 0.5)],
    "SequentialLR": warm_up_and_decay,
}


def follow(make, library, stop_at):
    """The rates of each epoch. At `stop_at`, new objects take over from saved state."""

    def start():
        groups = [{"params": library.zeros(1), "lr": lr} for lr in (0.5, 2.0)]
        optimiser = library.optim.SGD(groups)
        return [optimiser, *make(library.optim.lr_scheduler, optimiser)]

    objects, rates = start(), []
    for epoch in range(30):
        if epoch == stop_at:
            states, objects = [old.state_dict() for old in objects], start()
            for new, state in zip(objects, states, strict=True):
                new.load_state_dict(state)
        rates += [group["lr"] for group in objects[0].param_groups] + objects[-1].get_last_lr()
        for each in objects:
            each.step()
    return rates


def same_rates(make, stop_at):
    with warnings.catch_warnings(action="ignore"):
        pairs = zip(follow(make, tn, stop_at), follow(make, torch, None), strict=True)
    for at, (ours, theirs) in enumerate(pairs):
        close = math.isclose(ours, theirs, rel_tol=1e-12, abs_tol=1e-15)
        require(close, f"epoch {at // 4} has the rate {ours}, expected {theirs}")


def check_schedules(tally):
    for name in tn.optim.lr_scheduler.__all__:
        classes = (getattr(library.optim.lr_scheduler, name) for library in (tn, torch))
        tally.check("signature", None, name, same_signature, *classes)
    for (name, make), stop_at in itertools.product(SCHEDULES.items(), (None, 4, 8)):
        tally.check("rates", None, f"{name}, resumed at {stop_at}", same_rates, make, stop_at)


def clip(name, params, grads, args, side):
    params = side.receive(params)
    for param, grad in zip(params, side.receive(grads), strict=True):
        param.grad = grad
    return getattr(side.library.nn.utils, name)(iter(params), *args)


def measure(tensors, order, side):
    return side.library.nn.utils.get_total_norm(side.receive(tensors), order)


def check_clipping(dtypes, tally):
    for name in "clip_grad_norm_", "clip_grad_value_", "clip_grads_with_norm_", "get_total_norm":
        functions = (getattr(library.nn.utils, name) for library in (tn, torch))
        tally.check("signature", None, name, same_signature, *functions)
    orders = 2, 1, 3.5, 0.5, 0, math.inf, "inf", -math.inf
    calls = [("clip_grad_norm_", (bound, p)) for bound in (0, 0.75, 1e9) for p in orders]
    calls += [("clip_grad_value_", (bound,)) for bound in (0, 0.75, math.inf)]
    for dtype in (dtype for dtype in dtypes if dtype.is_floating_point or dtype.is_complex):
        params, (grads,) = sample(dtype, 1)
        del params[3], grads[3]
        for name, args in calls:
            tally.check(name, dtype, str(args), judge, partial(clip, name, params, grads, args))
        for tensors, order in itertools.product((params, params[1], []), orders):
            case = describe_call([tensors, order], {})
            tally.check("get_total_norm", dtype, case, judge, partial(measure, tensors, order))
        for bad, refusing in itertools.product((math.nan, math.inf), (False, True)):
            grads[1][5] = bad
            program = partial(clip, "clip_grad_norm_", params, grads, (1, 2, refusing))
            tally.check("clip_grad_norm_", dtype, f"of {bad}, {refusing}", judge, program)
    mixed = [torch.randn(3, dtype=dtype) for dtype in (torch.float32, torch.float64)]
    mixed[0] = mixed[0].round()
    tally.check("get_total_norm", None, "of two dtypes", judge, partial(measure, mixed, 1))
