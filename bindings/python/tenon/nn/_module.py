"""The base of every layer and model."""

import copy
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

from .. import _core, _named
from .._core import Tensor
from .._grad_mode import no_grad
from .._handles import RemovableHandle
from ..errors import ArgumentError, DTypeError, InvalidValueError
from . import _state
from ._hooks import Hook, Hooks
from ._registry import Registry
from .parameter import Buffer, Parameter

_T = TypeVar("_T")
_Forward = TypeVar("_Forward", covariant=True)

Device = _named.device | str | None
DType = _core.dtype | None

_PARAMETER, _BUFFER, _MODULE = _KINDS = "parameter", "buffer", "module"


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def _present(members: Iterable[tuple[str, _T | None]], once: bool) -> Iterator[tuple[str, _T]]:
    seen: dict[int, _T] = {}  # holds them, so that no id is used again
    for name, member in members:
        if member is not None and not (once and id(member) in seen):
            seen[id(member)] = member
            yield name, member


class _Forwarding(Protocol[_Forward]):
    @property
    def forward(self) -> _Forward: ...


class Module:
    """A layer or a model. A subclass calls `super().__init__()`, and defines `forward`.

    An attribute that is given a `Parameter`, a `Buffer` or a `Module` is registered as one.
    """

    training: bool
    _names: dict[str, dict[str, None]]  # of the members of each kind, in order
    _non_persistent_buffers_set: set[str]
    _hooks: Hooks | None = None

    def __init__(self) -> None:
        vars(self).update(
            training=True, _names={kind: {} for kind in _KINDS}, _non_persistent_buffers_set=set()
        )

    # Calling

    def _unimplemented(self, *inputs: Any, **options: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no forward method")

    forward: Callable[..., Any] = _unimplemented

    if TYPE_CHECKING:

        @property
        def __call__(self: _Forwarding[_T]) -> _T:
            """A call has the type of `forward`, with its overloads and type variables."""
            return self.forward

    else:

        def __call__(self, /, *args, **kwargs):
            if self._hooks is None:
                return self.forward(*args, **kwargs)
            return self._hooks.call(self, args, kwargs)

    def register_forward_pre_hook(
        self, hook: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Runs `hook(module, args)` before each call. What it returns replaces `args`."""
        self._hooks = self._hooks or Hooks()
        return self._hooks.add_before(Hook(hook, with_kwargs), prepend)

    def register_forward_hook(
        self,
        hook: Callable[..., Any],
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> RemovableHandle:
        """Runs `hook(module, args, output)` after each call. What it returns replaces `output`."""
        self._hooks = self._hooks or Hooks()
        return self._hooks.add_after(Hook(hook, with_kwargs, always_call), prepend)

    # Registering members

    @property
    def _parameters(self) -> Registry[Parameter | None]:
        return Registry(vars(self), self._names[_PARAMETER])

    @property
    def _buffers(self) -> Registry[Tensor | None]:
        return Registry(vars(self), self._names[_BUFFER])

    @property
    def _modules(self) -> Registry["Module | None"]:
        return Registry(vars(self), self._names[_MODULE])

    def _kind_of(self, name: str) -> str | None:
        kinds = vars(self).get("_names", {})
        return next((kind for kind, names in kinds.items() if name in names), None)

    def _check_member(self, kind: str, name: str, member: object) -> None:
        if "_names" not in vars(self):
            raise AttributeError(f"cannot assign the {kind} {name!r} before Module.__init__()")
        if not isinstance(name, str):
            raise ArgumentError(f"a {kind}'s name must be a string, got {type(name).__name__}")
        if not name or "." in name:
            raise KeyError(f"a {kind}'s name cannot be empty or hold a '.', got {name!r}")
        wanted = {_PARAMETER: Parameter, _BUFFER: Tensor, _MODULE: Module}[kind]
        if member is not None and not isinstance(member, wanted):
            raise ArgumentError(
                f"the {kind} {name!r} must be a {wanted.__name__} or None, "
                f"got {type(member).__name__}"
            )

    def _register(self, kind: str, name: str, member: object) -> None:
        self._check_member(kind, name, member)
        if name not in self._names[kind] and (name in vars(self) or hasattr(type(self), name)):
            raise KeyError(f"attribute {name!r} already exists")
        self._names[kind][name] = None
        vars(self)[name] = member

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        self._register(_PARAMETER, name, param)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Adds state that is not learnt. It is part of the state dict if it is `persistent`."""
        self._register(_BUFFER, name, tensor)
        self._non_persistent_buffers_set.discard(name)
        if not persistent:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: "Module | None") -> None:
        self._register(_MODULE, name, module)

    register_module = add_module

    def __setattr__(self, name: str, value: Any) -> None:
        kind = old_kind = self._kind_of(name)
        if isinstance(value, Parameter):
            kind = _PARAMETER
        elif kind != _PARAMETER and isinstance(value, Module):
            kind = _MODULE
        elif kind is None and isinstance(value, Buffer):
            kind = _BUFFER
        if kind is None:
            object.__setattr__(self, name, value)
            return
        self._check_member(kind, name, value)
        if kind != old_kind and name in vars(self):
            delattr(self, name)
        if kind == _BUFFER and isinstance(value, Buffer):
            self.register_buffer(name, value, value.persistent)
        else:
            self._register(kind, name, value)

    def __delattr__(self, name: str) -> None:
        object.__delattr__(self, name)
        if kind := self._kind_of(name):
            del self._names[kind][name]
            self._non_persistent_buffers_set.discard(name)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    # Finding members

    def named_children(self) -> Iterator[tuple[str, "Module"]]:
        return _present(self._modules.items(), once=True)

    def named_modules(
        self, memo: set["Module"] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, "Module"]]:
        """This module and all below it, parents first, but for those in `memo`."""
        memo = set() if memo is None else memo
        if self in memo:
            return
        if remove_duplicate:
            memo.add(self)
        yield prefix, self
        for name, child in _present(self._modules.items(), once=False):
            yield from child.named_modules(memo, _joined(prefix, name), remove_duplicate)

    def _named_tensors(
        self, kind: str, prefix: str, recurse: bool, once: bool
    ) -> Iterator[tuple[str, Any]]:
        owners = self.named_modules(None, prefix, once) if recurse else [(prefix, self)]
        tensors = (
            (_joined(path, name), vars(owner)[name])
            for path, owner in owners
            for name in owner._names[kind]
        )
        return _present(tensors, once)

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """A parameter that is tied comes once, under its first name."""
        return self._named_tensors(_PARAMETER, prefix, recurse, remove_duplicate)

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._named_tensors(_BUFFER, prefix, recurse, remove_duplicate)

    def children(self) -> Iterator["Module"]:
        return (child for _, child in self.named_children())

    def modules(self) -> Iterator["Module"]:
        return (module for _, module in self.named_modules())

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def _find(self, kind: str, target: str) -> Any:
        path, _, name = target.rpartition(".")
        owner = self.get_submodule(path)
        if name not in owner._names[kind] or vars(owner)[name] is None:
            raise AttributeError(f"{type(owner).__name__} has no {kind} {name!r}")
        return vars(owner)[name]

    def get_submodule(self, target: str) -> "Module":
        """The module at a path such as "layer1.0.conv1"."""
        return self._find(_MODULE, target) if target else self

    def get_parameter(self, target: str) -> Parameter:
        parameter: Parameter = self._find(_PARAMETER, target)
        return parameter

    def get_buffer(self, target: str) -> Tensor:
        buffer: Tensor = self._find(_BUFFER, target)
        return buffer

    def set_submodule(self, target: str, module: "Module", strict: bool = False) -> None:
        """Puts `module` at a path. If `strict`, there must be a module there already."""
        path, _, name = target.rpartition(".")
        if strict:
            self.get_submodule(target)
        self.get_submodule(path).add_module(name, module)

    # State dicts

    def _persistent_tensors(self) -> Iterator[tuple[str, Tensor]]:
        members = [*self._parameters.items(), *self._buffers.items()]
        kept = (item for item in members if item[0] not in self._non_persistent_buffers_set)
        return _present(kept, once=False)

    def _save_to_state_dict(
        self, destination: dict[str, Any], prefix: str, keep_vars: bool
    ) -> None:
        for name, tensor in self._persistent_tensors():
            destination[prefix + name] = tensor if keep_vars else tensor.detach()
        if hasattr(type(self), "get_extra_state"):
            destination[prefix + _state.EXTRA_STATE] = self.get_extra_state()

    def state_dict(
        self,
        *,
        destination: dict[str, Any] | None = None,
        prefix: str = "",
        keep_vars: bool = False,
    ) -> dict[str, Any]:
        """The parameters and persistent buffers by their paths. They share the module's memory."""
        destination = OrderedDict() if destination is None else destination
        self._save_to_state_dict(destination, prefix, keep_vars)
        for name, child in _present(self._modules.items(), once=False):
            child.state_dict(
                destination=destination, prefix=f"{prefix}{name}.", keep_vars=keep_vars
            )
        return destination

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        """Loads this module's own tensors. A subclass may first change `state_dict`, a copy."""
        own = {prefix + name: tensor for name, tensor in self._persistent_tensors()}
        extra = [prefix + _state.EXTRA_STATE] if hasattr(type(self), "set_extra_state") else []
        only_check = local_metadata["only_check"]
        replaces_buffers = local_metadata["assign_to_params_buffers"] and not only_check
        for key, tensor in own.items():
            if key not in state_dict:
                continue
            name = key.removeprefix(prefix)
            if replaces_buffers and name in self._buffers:
                tensor = self._buffers[name] = tensor.detach()  # it may be the caller's own
            if problem := _state.load_tensor(tensor, state_dict[key], local_metadata):
                error_msgs.append(f"{key}: {problem}")
        if extra and extra[0] in state_dict and not only_check:
            self.set_extra_state(state_dict[extra[0]])
        if not strict:
            return
        missing_keys += [key for key in (*own, *extra) if key not in state_dict]
        children = self._modules
        for key in state_dict:
            name, dot, _ = key.removeprefix(prefix).partition(".")
            is_known = children.get(name) is not None if dot else key in own or key in extra
            if key.startswith(prefix) and not is_known:
                unexpected_keys.append(key)

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> _state.IncompatibleKeys:
        """Copies the values into this module's tensors or, with `assign`, has them share memory.

        Raises an error that lists every problem, and then has changed nothing. Unless `strict`,
        missing and unexpected keys are only returned.
        """
        return _state.load(self, state_dict, strict, assign)

    # Changing the whole tree

    def apply(self, fn: Callable[["Module"], object]) -> Self:
        """Calls `fn` on every module, children first."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        if not isinstance(mode, bool):
            raise InvalidValueError(f"train: mode must be a bool, got {type(mode).__name__}")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        for parameter in self.parameters():
            if set_to_none:
                parameter.grad = None
            elif (grad := parameter.grad) is not None:
                parameter.grad = grad.detach().zero_()

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Converts every tensor. Parameters stay the objects that they are, and so stay tied."""
        for child in self.children() if recurse else ():
            child._apply(fn)
        for parameter in self.parameters(recurse=False):
            with no_grad():
                grad = parameter.grad
                parameter.data = fn(parameter)
                if grad is not None:
                    parameter.grad = fn(grad)
        for name, buffer in _present(self._buffers.items(), once=False):
            self._buffers[name] = fn(buffer)
        return self

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Takes what `Tensor.to` does. A dtype applies only to floating and complex tensors, and a
        memory format only to those with its number of axes."""
        memory_format = kwargs.pop("memory_format", None)
        rank = {_named.channels_last: 4, _named.channels_last_3d: 5}.get(memory_format)
        sample = _core.call("empty", 0).to(*args, **kwargs)
        if not (sample.dtype.is_floating_point or sample.dtype.is_complex):
            raise DTypeError(f"to: a module takes a floating or complex dtype, got {sample.dtype}")
        given = (*args, *kwargs.values())
        moves = any(isinstance(value, _named.device | str | Tensor) for value in given)
        casts = any(isinstance(value, _core.dtype | Tensor) for value in given)

        def convert(tensor: Tensor) -> Tensor:
            is_inexact = tensor.dtype.is_floating_point or tensor.dtype.is_complex
            lays_out = memory_format is not None and rank in (None, tensor.ndim)
            return tensor.to(
                device=sample.device if moves else None,
                dtype=sample.dtype if casts and is_inexact else None,
                memory_format=memory_format if lays_out else _named.preserve_format,
            )

        return self._apply(convert)

    def to_empty(self, *, device: Device, recurse: bool = True) -> Self:
        """Gives every tensor uninitialised memory on `device`."""
        return self._apply(lambda tensor: _core.call("empty_like", tensor, device=device), recurse)

    def _cast_floating(self, dtype: _core.dtype) -> Self:
        return self._apply(lambda x: x.to(dtype) if x.dtype.is_floating_point else x)

    def cpu(self) -> Self:
        return self.to("cpu")

    def cuda(self, device: Device | int = None) -> Self:
        return self.to(_named.cuda_device(device))

    def float(self) -> Self:
        return self._cast_floating(_core.float32)

    def double(self) -> Self:
        return self._cast_floating(_core.float64)

    def half(self) -> Self:
        return self._cast_floating(_core.float16)

    def bfloat16(self) -> Self:
        return self._cast_floating(_core.bfloat16)

    # Copying and printing

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(
            vars(self),
            _names=copy.deepcopy(self._names),
            _non_persistent_buffers_set=set(self._non_persistent_buffers_set),
            _hooks=copy.copy(self._hooks),
        )
        return twin

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def extra_repr(self) -> str:
        """What `repr` shows of this module's own settings."""
        return ""

    def _get_name(self) -> str:
        return type(self).__name__

    def _describe_children(self) -> list[str]:
        return [f"({name}): {child!r}" for name, child in self._modules.items()]

    def __repr__(self) -> str:
        settings, children = self.extra_repr(), self._describe_children()
        if not children and "\n" not in settings:
            return f"{self._get_name()}({settings})"
        body = "\n".join(filter(None, [settings, *children])).replace("\n", "\n  ")
        return f"{self._get_name()}(\n  {body}\n)"
