"""tn.optim: its objects, resuming, and memory. tests/conformance compares it with PyTorch."""

import copy
import subprocess
import sys

import pytest

import tenon as tn
from tenon.errors import ArgumentError, DTypeError, InvalidValueError, ShapeError

KINDS = {
    "SGD": {"lr": 0.05, "momentum": 0.9, "dampening": 0.1},
    "Adam": {"lr": 0.05, "amsgrad": True},
    "AdamW": {"lr": 0.05},
    "RMSprop": {"momentum": 0.5, "centered": True},
    "Adagrad": {"lr": 0.2, "lr_decay": 0.1},
}

TRAINING = f"""
import sys
import tenon as tn

F = tn.nn.functional

def start(kind, seed):
    tn.manual_seed(seed)
    weights = [tn.randn(shape, requires_grad=True) for shape in ((50, 64), (64, 64), (64,))]
    optimiser = getattr(tn.optim, kind)(weights, **{KINDS!r}[kind])
    return weights, optimiser, tn.optim.lr_scheduler.CosineAnnealingLR(optimiser, 2000)

def train(weights, optimiser, schedule, steps):
    table, weight, bias = weights
    for _ in range(steps):
        tokens = tn.randint(50, (32,))
        hidden = F.dropout(F.gelu(F.linear(F.embedding(tokens, table), weight, bias)))
        optimiser.zero_grad()
        F.cross_entropy(F.linear(hidden, table), tokens).backward()
        tn.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        schedule.step()
"""


def run(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def leaf(*values, grad=None, dtype=tn.float64):
    param = tn.tensor(values, dtype=dtype, requires_grad=True)
    param.grad = None if grad is None else tn.full_like(param, grad)
    return param


def test_optim_is_loaded_on_first_use():
    script = "import sys, tenon; print('tenon.optim' in sys.modules, tenon.optim.SGD.__name__)"
    assert run(script).split() == ["False", "SGD"]


def test_a_run_resumes_bit_for_bit_in_a_fresh_process(tmp_path):
    saving = """
for kind in sys.argv[2:]:
    weights, optimiser, schedule = start(kind, 1)
    train(weights, optimiser, schedule, 5)
    state = {"optimiser": optimiser.state_dict(), "schedule": schedule.state_dict()}
    tn.save(state | {"weights": weights, "random": tn.get_rng_state()}, f"{sys.argv[1]}/{kind}")
    train(weights, optimiser, schedule, 7)
    print([weight.tolist() for weight in weights])
"""
    resuming = """
for kind in sys.argv[2:]:
    weights, optimiser, schedule = start(kind, 99)
    saved = tn.load(f"{sys.argv[1]}/{kind}")
    for weight, value in zip(weights, saved["weights"]):
        weight.detach().copy_(value.detach())
    optimiser.load_state_dict(saved["optimiser"])
    schedule.load_state_dict(saved["schedule"])
    tn.set_rng_state(saved["random"])
    train(weights, optimiser, schedule, 7)
    print([weight.tolist() for weight in weights])
"""
    whole, resumed = (run(TRAINING + part, tmp_path, *KINDS) for part in (saving, resuming))
    assert len(set(whole.splitlines())) == len(KINDS)
    assert "nan" not in whole
    assert bool(whole == resumed)  # pytest would take long to show the difference


def test_memory_is_flat_over_a_thousand_steps():
    """With the collector off, so that a cycle counts as a leak."""
    measuring = """
import gc, resource
gc.disable()
tn.set_num_threads(1)
objects = start("AdamW", 1)
for steps in 50, 1000:
    train(*objects, steps)
    with open("/proc/self/statm") as file:
        resident = int(file.read().split()[1]) * resource.getpagesize()
    print(tn.live_bytes(), tn.cached_bytes(), sys.getallocatedblocks(), resident)
"""
    before, after = (
        list(map(int, line.split())) for line in run(TRAINING + measuring).splitlines()
    )
    print("live, cached, Python blocks, resident:", before, after)
    assert after[:2] == before[:2]
    assert after[2] - before[2] < 250
    assert after[3] - before[3] <= 64 * 1024


def test_a_closure_runs_with_gradients_and_gives_the_loss():
    param = leaf(3.0)
    optimiser = tn.optim.SGD([param], lr=0.25)

    def closure():
        loss = param.square().sum()
        loss.backward()
        return loss

    with tn.no_grad():
        assert optimiser.step(closure).item() == 9
    assert param.item() == 1.5
    optimiser.zero_grad(set_to_none=False)
    assert param.grad.item() == 0
    optimiser.zero_grad()
    assert param.grad is None


def test_a_subclass_gets_groups_and_state():
    class Signs(tn.optim.Optimizer):
        def __init__(self, params, lr=0.5):
            super().__init__(params, {"lr": lr})

        @tn.no_grad()
        def step(self):
            for group in self.param_groups:
                for param in group["params"]:
                    self.state[param].setdefault("seen", []).append(param.grad.clone())
                    param.sub_(param.grad.sign(), alpha=group["lr"])

    a, b = leaf(1.0, grad=7), leaf(1.0, grad=-7)
    optimiser = Signs([{"params": [("a", a)]}, {"params": [("b", b)], "lr": 2}])
    optimiser.step()
    assert (a.item(), b.item()) == (0.5, 3)
    saved = optimiser.state_dict()
    assert saved["param_groups"][1] == {"params": [1], "param_names": ["b"], "lr": 2}
    narrow = leaf(0.0, dtype=tn.float32)
    other = Signs([{"params": leaf(0.0)}, {"params": narrow}])
    other.load_state_dict(saved)
    (seen,) = other.state[narrow]["seen"]
    assert (seen.item(), seen.dtype, other.param_groups[1]["lr"]) == (-7, tn.float32, 2)


@pytest.mark.parametrize("kind", KINDS)
def test_loaded_and_copied_state_is_independent(kind):
    first = getattr(tn.optim, kind)([leaf(1.0, 2.0, grad=0.5)], **KINDS[kind])
    first.step()
    twin = copy.deepcopy(first)
    other = getattr(tn.optim, kind)([leaf(1.0, 2.0, grad=3)])
    other.load_state_dict(first.state_dict())
    other.step()
    assert repr(first.state_dict()) == repr(twin.state_dict()) != repr(other.state_dict())


def test_state_that_does_not_fit_changes_nothing():
    source = tn.optim.Adam([leaf(1.0, 2.0, grad=1)], lr=0.5)
    source.step()
    for target, error, words in [
        (tn.optim.Adam([leaf(1.0)]), ShapeError, r"exp_avg has the shape \[2\]"),
        (tn.optim.Adam([leaf(1.0), leaf(1.0)]), InvalidValueError, r"have \[1\] parameters"),
        (tn.optim.SGD([leaf(1.0, 2.0)]), InvalidValueError, "not that of SGD"),
    ]:
        with pytest.raises(error, match=words):
            target.load_state_dict(source.state_dict())
        assert (target.state, target.param_groups[0]["lr"]) == ({}, 1e-3)


def test_bad_groups_are_refused():
    param = leaf(1.0)
    for params, error, words in [
        (param, ArgumentError, "got a Tensor"),
        ({param}, ArgumentError, "got a set"),
        ([], InvalidValueError, "empty"),
        ([1.0], ArgumentError, "got float"),
        ([param * 2], InvalidValueError, "not a leaf"),
        ([param, param], InvalidValueError, "twice"),
        ([{"params": param}, {"params": param}], InvalidValueError, "more than one group"),
        ([("a", param), leaf(2.0)], InvalidValueError, "names"),
        ([{"params": param, "lr": -1}], InvalidValueError, "lr must not be negative"),
        ([{"params": param, "capturable": True}], InvalidValueError, "capturable=True"),
        ([{"params": param, "differentiable": True}], InvalidValueError, "differentiable=True"),
    ]:
        with pytest.raises(error, match=words):
            tn.optim.Adam(params)


def test_foreach_and_fused_change_nothing():
    params = [leaf(1.0, grad=0.3) for _ in range(3)]
    for param, hint in zip(params, ({}, {"foreach": True}, {"fused": True}), strict=True):
        tn.optim.AdamW([param], **hint).step()
    assert len({param.item() for param in params} - {1.0}) == 1


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_adagrad_serves_a_module_that_is_converted_before_its_first_step(device):
    layer = tn.nn.Linear(1, 1, bias=False, device=device)
    optimiser = tn.optim.Adagrad(layer.parameters(), lr=1, initial_accumulator_value=9, eps=0)
    layer.load_state_dict({"weight": tn.ones(1, 1).double()}, assign=True)
    layer(tn.tensor([4.0]).double()).backward()
    optimiser.step()
    assert layer.weight.item() == pytest.approx(1 - 4 / 5, abs=1e-12)


def test_a_refused_step_is_not_counted():
    param = leaf(1.0, grad=1)
    optimiser = tn.optim.Adam([param], lr=0.5, eps=0)
    optimiser.param_groups[0]["weight_decay"] = -1
    with pytest.raises(InvalidValueError, match="weight_decay"):
        optimiser.step()
    optimiser.param_groups[0]["weight_decay"] = 0
    optimiser.step()
    assert (param.item(), optimiser.state[param]["step"].item()) == (pytest.approx(0.5), 1)


def test_steps_are_counted_past_what_float32_holds():
    param = leaf(1.0, grad=1)
    optimiser = tn.optim.Adagrad([param])
    optimiser.state[param]["step"] = tn.tensor(2.0**24 - 1)
    for _ in range(3):
        optimiser.step()
    assert optimiser.state[param]["step"] == 2**24 + 2


def test_sequences_of_schedules_nest():
    lr = tn.optim.lr_scheduler
    optimiser = tn.optim.SGD([leaf(1.0)], lr=8)
    inner = [lr.LinearLR(optimiser, 0.5, 1, 4), lr.ExponentialLR(optimiser, 0.5)]
    outer = [lr.SequentialLR(optimiser, inner, [3]), lr.StepLR(optimiser, 2, 0.25)]
    schedule, rates = lr.SequentialLR(optimiser, outer, [6]), []
    for _ in range(9):
        rates += schedule.get_last_lr()
        schedule.step()
    assert rates == pytest.approx([4, 5, 6, 8, 4, 2, 8, 8, 2])


def test_a_step_spoils_a_graph_that_saved_the_parameter():
    param = leaf(1.0, grad=1, dtype=tn.complex64)
    loss = param.square().real.sum()
    tn.optim.SGD([param]).step()
    with pytest.raises(RuntimeError, match="overwritten"):
        loss.backward()


def test_the_entries_check_their_optional_state():
    param, grad = tn.ones(2, dtype=tn.float16), tn.ones(2, dtype=tn.float16)
    with pytest.raises(InvalidValueError, match="a momentum needs a momentum_buffer"):
        tn.sgd_step(param, grad, momentum=0.5)
    with pytest.raises(ShapeError, match="grad_avg must have the shape of param"):
        tn.rmsprop_step(param, grad, tn.zeros(2), grad_avg=tn.zeros(1))
    with pytest.raises(DTypeError, match="momentum_buffer must have the dtype of param"):
        tn.sgd_step(param, grad, tn.zeros(2, dtype=tn.float64))
    with pytest.raises(InvalidValueError, match="must not overlap"):
        tn.adam_step(param, grad, tn.zeros(2), same := tn.zeros(2), 1, max_exp_avg_sq=same)
    assert param.tolist() == [1, 1]


def test_an_infinite_parameter_without_decay_does_not_become_nan():
    param = leaf(float("-inf"), grad=1)
    for kind, settings in KINDS.items():
        getattr(tn.optim, kind)([param], **settings, weight_decay=0).step()
    assert param.item() == float("-inf")


def test_half_gradients_are_clipped_although_their_norm_overflows():
    param = tn.zeros(16, dtype=tn.float16)
    param.grad = tn.full_like(param, 32768)
    assert tn.nn.utils.clip_grad_norm_(param, 1).item() == float("inf")
    assert param.grad.tolist() == [0.25] * 16
    tn.nn.utils.clip_grad_value_(param, 1e9)
    assert param.grad.tolist() == [0.25] * 16
