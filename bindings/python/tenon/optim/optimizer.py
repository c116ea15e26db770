"""What every optimiser has: groups of parameters with their settings, and state by parameter."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from .._core import Tensor
from ..errors import ArgumentError, InvalidValueError

Group = dict[str, Any]
Params = Iterable[Any] | Iterable[Group]  # tensors, pairs of a name and a tensor, or groups


def _restored(value: Any, param: Any) -> Any:
    """A copy of saved state, with its tensors where `param` is and in its dtype."""
    if isinstance(value, Tensor):
        dtype = param.dtype if param.is_floating_point() else value.dtype
        return value.detach().to(param.device, dtype, copy=True)
    if isinstance(value, dict):
        return {
            key: copy.deepcopy(item) if key == "step" else _restored(item, param)
            for key, item in value.items()
        }
    if type(value) in (list, tuple):
        return type(value)(_restored(item, param) for item in value)
    return value


def _check_parameter(param: Any) -> None:
    if not isinstance(param, Tensor):
        raise ArgumentError(f"an optimiser takes tensors, got {type(param).__name__}")
    if not param.is_leaf:
        raise InvalidValueError("cannot optimise a tensor that is not a leaf")


class Optimizer:
    """The base of all optimisers. A subclass passes its default settings, and defines `step`."""

    def __init__(self, params: Params, defaults: Group) -> None:
        if isinstance(params, Tensor | set):
            raise ArgumentError(
                f"params must be a sequence of tensors or of dicts, got a {type(params).__name__}"
            )
        self.defaults = defaults
        self.state: defaultdict[Any, Any] = defaultdict(dict)
        self.param_groups: list[Group] = []
        groups: list[Any] = list(params)
        if not groups:
            raise InvalidValueError("params is empty")
        for group in groups if isinstance(groups[0], dict) else [{"params": groups}]:
            self.add_param_group(group)

    def _check_group(self, group: Group) -> None:
        """Refuses settings that a step would."""

    def add_param_group(self, param_group: Group) -> None:
        """Adds `param_group["params"]`, whose other keys replace the defaults."""
        if not isinstance(param_group, dict):
            raise ArgumentError(f"a group must be a dict, got {type(param_group).__name__}")
        given = param_group["params"]
        if isinstance(given, set):
            raise ArgumentError("params must have an order, but is a set")
        items = [given] if isinstance(given, Tensor) else list(given)
        names = [item[0] for item in items if isinstance(item, tuple)]
        params = [item[1] if isinstance(item, tuple) else item for item in items]
        for param in params:
            _check_parameter(param)
        others = self.param_groups
        if len(names) not in (0, len(params)) or (
            params and others and bool(names) != ("param_names" in others[0])
        ):
            raise InvalidValueError("either all parameters must have names, or none")
        if len(set(params)) != len(params):
            raise InvalidValueError("a parameter appears twice in one group")
        if any(not set(params).isdisjoint(other["params"]) for other in others):
            raise InvalidValueError("a parameter appears in more than one group")
        self._check_group(self.defaults | param_group)
        param_group["params"] = params
        if names:
            param_group["param_names"] = names
        for key, value in self.defaults.items():
            param_group.setdefault(key, value)
        others.append(param_group)

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Clears the gradients, or fills them with zeros."""
        for group in self.param_groups:
            for param in group["params"]:
                if set_to_none:
                    param.grad = None
                elif param.grad is not None:
                    param.grad = param.grad.detach().zero_()

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Updates the parameters. `closure` first computes the gradients, and gives the loss."""
        raise NotImplementedError

    def state_dict(self) -> dict[str, Any]:
        """The state and the groups, in PyTorch's layout: each parameter is replaced by its number.

        The tensors are the optimiser's own, not copies."""
        numbers: dict[Any, int] = {}
        groups = [
            group | {"params": [numbers.setdefault(p, len(numbers)) for p in group["params"]]}
            for group in self.param_groups
        ]
        state = {numbers[k] if isinstance(k, Tensor) else k: v for k, v in self.state.items()}
        return {"state": state, "param_groups": groups}

    def _restore_group(self, saved: Group, group: Group) -> Group:
        names = {"param_names": group["param_names"]} if "param_names" in group else {}
        return self.defaults | names | copy.deepcopy(saved) | {"params": group["params"]}

    def _check_state(self, param: Any, state: dict[str, Any]) -> None:
        """Refuses state that does not fit `param`."""

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Takes a copy of what `state_dict` gave, here or in PyTorch. A failure changes nothing."""
        saved_groups = state_dict["param_groups"]
        saved_sizes = [len(group["params"]) for group in saved_groups]
        sizes = [len(group["params"]) for group in self.param_groups]
        if saved_sizes != sizes:
            raise InvalidValueError(
                f"the saved groups have {saved_sizes} parameters, but the optimiser's have {sizes}"
            )
        params: dict[Any, Any] = {}
        groups = []
        for saved, group in zip(saved_groups, self.param_groups, strict=True):
            params.update(zip(saved["params"], group["params"], strict=True))
            groups.append(self._restore_group(saved, group))
            self._check_group(groups[-1])
        state: defaultdict[Any, Any] = defaultdict(dict)
        for key, value in state_dict["state"].items():
            if key in params:
                state[params[key]] = _restored(value, params[key])
                self._check_state(params[key], state[params[key]])
            else:
                state[key] = copy.deepcopy(value)
        self.state, self.param_groups = state, groups

    def __repr__(self) -> str:
        lines = [f"{type(self).__name__} ("]
        for number, group in enumerate(self.param_groups):
            lines += [""] * (number > 0) + [f"Parameter Group {number}"]
            lines += [f"    {key}: {group[key]}" for key in sorted(group) if key != "params"]
        return "\n".join([*lines, ")"])
