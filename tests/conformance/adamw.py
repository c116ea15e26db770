"""adamw_step must follow torch.optim.AdamW, step after step."""

import itertools
from functools import partial

import torch

import tenon as tn

from .crossing import describe_call
from .judging import judge
from .runner import Job

STEPS = 12
SETTINGS = (
    {},
    {"lr": 0.05, "weight_decay": 0.0},
    {"lr": 0.02, "beta1": 0.5, "beta2": 0.75, "eps": 0.1, "weight_decay": 0.3},
    {"lr": 0.0},
    {"beta1": 0.0, "beta2": 0.0},
)


def jobs(selection):
    if selection.wants("adamw_step"):
        yield Job("adamw_step", partial(check_adamw, selection.dtypes))


def train_in_torch(param, grads, beta1=0.9, beta2=0.999, **settings):
    optimiser = torch.optim.AdamW([param], betas=(beta1, beta2), **settings)
    for grad in grads:
        param.grad = grad
        optimiser.step()
    return param, optimiser.state[param]["exp_avg"], optimiser.state[param]["exp_avg_sq"]


def train_in_tenon(param, grads, **settings):
    exp_avg, exp_avg_sq = (tn.zeros(param.shape, dtype=param.dtype) for _ in range(2))
    with tn.no_grad():
        for step, grad in enumerate(grads, 1):
            tn.call("adamw_step", param, grad, exp_avg, exp_avg_sq, step, **settings)
    return param, exp_avg, exp_avg_sq


def train(param, grads, settings, side):
    trainer = train_in_torch if side.library is torch else train_in_tenon
    return trainer(side.receive(param), side.receive(grads), **settings)


def check_adamw(dtypes, tally):
    dtypes = [dtype for dtype in dtypes if dtype in (torch.float32, torch.float64)]
    for dtype, settings in itertools.product(dtypes, SETTINGS):
        for param in torch.randn(()), torch.randn(67), torch.randn(9, 5).T, torch.randn(300, 300):
            param = param.to(dtype).requires_grad_()
            grads = [torch.randn(param.shape, dtype=dtype) for _ in range(STEPS)]
            program = partial(train, param, grads, settings)
            tally.check("steps", dtype, describe_call([param], settings), judge, program)
