"""The optimisers whose steps are entries of the table. Only their state is kept here."""

from collections.abc import Callable
from typing import Any, ClassVar

from .._core import Tensor, call
from .._grad_mode import enable_grad, no_grad
from ..errors import InvalidValueError, ShapeError
from .optimizer import Group, Optimizer, Params

State = dict[str, Any]


def _settings(arguments: dict[str, Any]) -> Group:
    """The settings among the `locals()` of a constructor."""
    return {k: v for k, v in arguments.items() if k not in ("self", "params", "__class__")}


def _numbers(group: Group, *names: str) -> dict[str, float]:
    """A setting may also be a tensor of one element."""
    return {name: float(group[name]) for name in names}


def _kept(state: State, name: str, param: Any) -> Any:
    """The tensor of that name, which starts as zeros."""
    if state.get(name) is None:
        state[name] = call("zeros_like", param)
    return state[name]


def _kind_of(tensor: Tensor) -> tuple[object, ...]:
    return tensor.dtype, tensor.device, tensor.shape


def _next_step(state: State) -> int:
    return int(state.get("step", 0)) + 1


def _count(state: State, step: int) -> None:
    """As in PyTorch, the count is a float32 tensor; past 2^24, that could not go on counting."""
    state["step"] = call("full", (), float(step)) if step < 1 << 24 else step


class _Fused(Optimizer):
    """A step is one pass over each parameter, whatever `foreach` and `fused` say."""

    _mark: ClassVar[str]  # a setting that the groups of the other kinds lack

    def _update(self, param: Any, grad: Any, state: State, group: Group) -> None:
        raise NotImplementedError

    def _check_group(self, group: Group) -> None:
        for name in "capturable", "differentiable":
            if group.get(name):
                raise InvalidValueError(f"{type(self).__name__}: {name}=True is not supported")
        # The entry holds the rules, so it is given a step of a tensor without elements.
        self._update(call("empty", 0), call("empty", 0), {}, group)

    def _restore_group(self, saved: Group, group: Group) -> Group:
        name = type(self).__name__
        if self._mark not in saved:
            raise InvalidValueError(f"the state has no {self._mark}, so it is not that of {name}")
        # How the other device ran its steps has no bearing on their results.
        uncaptured = {"capturable": False} if "capturable" in saved else {}
        return super()._restore_group(saved, group) | uncaptured

    def _check_state(self, param: Any, state: State) -> None:
        for name, value in state.items():
            if name != "step" and isinstance(value, Tensor) and value.shape != param.shape:
                raise ShapeError(
                    f"the saved {name} has the shape {list(value.shape)}, but its parameter has "
                    f"{list(param.shape)}"
                )

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = None
        if closure is not None:
            with enable_grad():
                loss = closure()
        with no_grad():
            for group in self.param_groups:
                for param in group["params"]:
                    if (grad := param.grad) is None:
                        continue
                    state = self.state.get(param, {})
                    self._update(param, grad, state, group)
                    if state:
                        self.state[param] = state
        return loss


class SGD(_Fused):
    """Stochastic gradient descent, with or without momentum."""

    _mark = "dampening"

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float | Tensor = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(params, _settings(locals()))

    def _update(self, param: Any, grad: Any, state: State, group: Group) -> None:
        buffer = state.get("momentum_buffer") if group["momentum"] != 0 else None
        first_step = group["momentum"] != 0 and buffer is None
        if first_step:
            buffer = call("zeros_like", param)
        call(
            "sgd_step",
            param,
            grad,
            buffer,
            **_numbers(group, "lr", "momentum", "dampening", "weight_decay"),
            nesterov=bool(group["nesterov"]),
            maximize=bool(group["maximize"]),
            first_step=first_step,
        )
        if first_step:
            state["momentum_buffer"] = buffer


class Adam(_Fused):
    """Adam, or AMSGrad. Weight decay joins the gradient, unless it is decoupled."""

    _mark = "betas"

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1e-3,
        betas: tuple[float | Tensor, float | Tensor] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        super().__init__(params, _settings(locals()))

    def _update(self, param: Any, grad: Any, state: State, group: Group) -> None:
        beta1, beta2 = group["betas"]
        step = _next_step(state)
        call(
            "adamw_step" if group["decoupled_weight_decay"] else "adam_step",
            param,
            grad,
            _kept(state, "exp_avg", param),
            _kept(state, "exp_avg_sq", param),
            step,
            **_numbers(group, "lr", "eps", "weight_decay"),
            beta1=float(beta1),
            beta2=float(beta2),
            maximize=bool(group["maximize"]),
            max_exp_avg_sq=_kept(state, "max_exp_avg_sq", param) if group["amsgrad"] else None,
        )
        _count(state, step)


class AdamW(Adam):
    """Adam with weight decay that shrinks the parameters themselves."""

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1e-3,
        betas: tuple[float | Tensor, float | Tensor] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(params, **_settings(locals()), decoupled_weight_decay=True)

    def _restore_group(self, saved: Group, group: Group) -> Group:
        return super()._restore_group(saved, group) | {"decoupled_weight_decay": True}


class RMSprop(_Fused):
    """Divides the gradient by the root of its running mean square."""

    _mark = "centered"

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        super().__init__(params, _settings(locals()))

    def _update(self, param: Any, grad: Any, state: State, group: Group) -> None:
        moves = group["momentum"] > 0
        call(
            "rmsprop_step",
            param,
            grad,
            _kept(state, "square_avg", param),
            **_numbers(group, "lr", "alpha", "eps", "weight_decay", "momentum"),
            maximize=bool(group["maximize"]),
            grad_avg=_kept(state, "grad_avg", param) if group["centered"] else None,
            momentum_buffer=_kept(state, "momentum_buffer", param) if moves else None,
        )
        _count(state, _next_step(state))


class Adagrad(_Fused):
    """Divides the gradient by the root of the sum of its squares so far."""

    _mark = "lr_decay"

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(params, _settings(locals()))
        for group in self.param_groups:
            for param in group["params"]:
                self._start(param, self.state[param], group)

    def _start(self, param: Any, state: State, group: Group) -> None:
        initial = group["initial_accumulator_value"]
        if not initial >= 0:
            raise InvalidValueError(
                f"Adagrad: initial_accumulator_value must not be negative, got {initial}"
            )
        _count(state, 0)
        fill = complex(initial, initial) if param.is_complex() else initial
        state["sum"] = call("full_like", param, fill)

    def _update(self, param: Any, grad: Any, state: State, group: Group) -> None:
        step = _next_step(state)
        # The constructor made the state, and the parameter may have been converted since.
        if not state or (step == 1 and _kind_of(state["sum"]) != _kind_of(param)):
            self._start(param, state, group)
        call(
            "adagrad_step",
            param,
            grad,
            state["sum"],
            step,
            **_numbers(group, "lr", "lr_decay", "weight_decay", "eps"),
            maximize=bool(group["maximize"]),
        )
        _count(state, step)
