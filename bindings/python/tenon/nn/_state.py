"""Loading a state dict into a tree of modules."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from .._core import Tensor
from .._creation import from_dlpack
from .._grad_mode import no_grad
from .._named import strided
from ..errors import ArgumentError, InvalidValueError

if TYPE_CHECKING:
    from ._module import Module

EXTRA_STATE = "_extra_state"


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not self.missing_keys and not self.unexpected_keys:
            return "<All keys matched successfully>"
        missing, unexpected = self
        return f"IncompatibleKeys(missing_keys={missing}, unexpected_keys={unexpected})"


def _obstacle(target: Tensor, source: Tensor, assign: bool) -> str | None:
    if source.shape != target.shape:
        return f"size mismatch: expected {list(target.shape)}, got {list(source.shape)}"
    if source.layout != strided:
        return f"expected a strided tensor, got {source.layout}"
    if any(a and b and a != b for a, b in zip(target.names, source.names, strict=True)):
        return f"expected the axis names {target.names}, got {source.names}"
    if assign:
        can_track = source.dtype.is_floating_point or source.dtype.is_complex
        return f"cannot learn {source.dtype}" if target.requires_grad and not can_track else None
    if target.device.type == "meta" and source.device.type != "meta":
        return "the module is on meta; pass assign=True, or call to_empty first"
    if source.device.type == "meta" and target.device.type != "meta":
        return "the value is on meta, and has no elements"
    if source.dtype.is_complex and not target.dtype.is_complex:
        return f"expected a real tensor, got {source.dtype}"
    return None


def load_tensor(target: Tensor, value: object, options: dict[str, Any]) -> str | None:
    """Gives `target` the `value`, or says why it cannot."""
    if not hasattr(value, "__dlpack__"):
        return f"expected a tensor, got {type(value).__name__}"
    source = value if isinstance(value, Tensor) else from_dlpack(value)
    assign = options["assign_to_params_buffers"]
    obstacle = _obstacle(target, source, assign)
    if obstacle or options["only_check"]:
        return obstacle
    if assign:
        names = (own or given for own, given in zip(target.names, source.names, strict=True))
        target.data = source.detach().named(*names) if any(target.names) else source
    else:
        with no_grad():
            target.copy_(source)
    return None


def _visit(
    module: "Module",
    state: dict[str, Any],
    prefix: str,
    options: dict[str, Any],
    findings: tuple[list[str], list[str], list[str]],
) -> None:
    module._load_from_state_dict(state, prefix, dict(options), True, *findings)
    shares: dict[str, dict[str, Any]] = {}
    for key, value in state.items():
        if key.startswith(prefix):
            shares.setdefault(key[len(prefix) :].partition(".")[0], {})[key] = value
    for name, child in module._modules.items():
        if child is not None:
            _visit(child, shares.get(name, {}), f"{prefix}{name}.", options, findings)


def load(
    module: "Module", state: Mapping[str, Any], strict: bool, assign: bool
) -> IncompatibleKeys:
    """Goes over the tree twice, so that a state dict which is refused changes nothing."""
    if not isinstance(state, Mapping):
        raise ArgumentError(f"load_state_dict: expected a mapping, got {type(state).__name__}")
    for key in state:
        if not isinstance(key, str):
            raise ArgumentError(f"load_state_dict: keys must be strings, got {key!r}")
    for only_check in (True, False):
        keys = IncompatibleKeys([], [])
        problems: list[str] = []
        options = {"assign_to_params_buffers": assign, "only_check": only_check}
        _visit(module, dict(state), "", options, (*keys, problems))
        for kind, names in zip(("Missing", "Unexpected"), keys, strict=True):
            if strict and names:
                listed = ", ".join(f'"{name}"' for name in names)
                problems.append(f"{kind} key(s) in state_dict: {listed}")
        if problems:
            heading = f"load_state_dict: the state does not fit {type(module).__name__}:"
            raise InvalidValueError("\n  ".join([heading, *problems]))
    return keys
