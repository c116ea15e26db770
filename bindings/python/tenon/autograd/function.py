"""Steps of the gradient graph whose forward and backward are written in Python."""

import functools
from _thread import get_ident
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, cast

from .. import _core
from .._core import Tensor
from ..errors import ArgumentError, AutogradError

__all__ = ["Function", "FunctionCtx", "once_differentiable"]

_Backward = TypeVar("_Backward", bound=Callable[..., Any])

# The TN_RESULT_ flags of <tenon/callback.h>.
_WRITTEN, _CONSTANT = 1, 2

_UNSUPPORTED = {
    "jvp": "there is no forward-mode differentiation",
    "vmap": "there is no vmap",
    "generate_vmap_rule": "there is no vmap",
    "clear_saved_tensors_on_access": "saved tensors are freed when the backward returns",
}


def _position(item: object, items: tuple[object, ...]) -> int | None:
    """By identity, since == compares elements."""
    for index, other in enumerate(items):
        if other is item:
            return index
    return None


def _only_tensors(context: str, items: tuple[Any, ...], allow_none: bool) -> tuple[Any, ...]:
    for index, item in enumerate(items):
        if not isinstance(item, Tensor) and not (allow_none and item is None):
            raise ArgumentError(
                f"{context}: argument {index} must be a tensor, got {type(item).__name__}"
            )
    return items


class _Run:
    """A backward in progress. A saved tensor that is lost stands as the reason."""

    __slots__ = ("once", "saved")

    def __init__(self, saved: tuple[Tensor | str | None, ...]) -> None:
        self.saved = saved
        self.once = False


class FunctionCtx:
    """What one call of a Function passes from its forward to its backward. It takes any attribute.

    `needs_input_grad` says, for each argument, whether it is a tensor that requires a gradient.
    """

    # The user's attributes have the dictionary to themselves.
    __slots__ = (
        "__constant", "__dict__", "__dirty", "__function", "__kept_results", "__others", "__runs",
        "__saved_count", "__sparing", "__to_save", "__weakref__", "needs_input_grad",
    )  # fmt: skip

    def __init__(self, function: "type[Function]", args: tuple[Any, ...]) -> None:
        self.needs_input_grad = tuple([isinstance(x, Tensor) and x.requires_grad for x in args])
        self.__function = function
        self.__others = [index for index, x in enumerate(args) if not isinstance(x, Tensor)]
        self.__to_save: tuple[Tensor | None, ...] = ()
        self.__dirty: tuple[Tensor, ...] = ()
        self.__constant: tuple[Tensor, ...] = ()
        self.__sparing = False
        self.__saved_count = 0
        self.__kept_results: list[str] = []
        self.__runs: dict[int, _Run] = {}  # by thread

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keeps `tensors` as `saved_tensors`, which are checked for later writes, and freed by a
        backward pass that does not retain the graph."""
        self.__to_save = _only_tensors("save_for_backward", tensors, allow_none=True)

    def save_for_forward(self, *tensors: Tensor | None) -> None:
        """Not supported."""
        raise NotImplementedError(f"save_for_forward is not supported: {_UNSUPPORTED['jvp']}")

    def mark_dirty(self, *tensors: Tensor) -> None:
        """Declares the arguments that the forward changed in place. It must also return them."""
        self.__dirty = _only_tensors("mark_dirty", tensors, allow_none=False)

    def mark_non_differentiable(self, *tensors: Tensor) -> None:
        """Declares results that have no gradient."""
        self.__constant = _only_tensors("mark_non_differentiable", tensors, allow_none=False)

    def set_materialize_grads(self, value: bool) -> None:
        """Whether a result that no gradient reached gets zeros, as it does at first, or None."""
        if not isinstance(value, bool):
            raise ArgumentError(f"set_materialize_grads: expected a bool, got {value!r}")
        self.__sparing = not value

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        """In the backward, what `save_for_backward` was given."""
        runs = self.__runs.copy()
        run = runs.get(get_ident()) or next(iter(runs.values()), None)
        if run is None:
            raise self.__error("saved_tensors can be read only while the backward runs")
        return self.__check_saved(run.saved[: self.__saved_count])

    def __error(self, cause: str) -> AutogradError:
        return AutogradError(f"{self.__function.__name__}: {cause}")

    def __check_saved(self, saved: tuple[Any, ...]) -> tuple[Any, ...]:
        for item in saved:
            if isinstance(item, str):
                raise self.__error(item)
        return saved

    def __flags(self, args: tuple[Any, ...], results: tuple[Any, ...]) -> bytes | None:
        if not self.__dirty and not self.__constant:
            return None
        for tensor in self.__dirty:
            if _position(tensor, args) is None or _position(tensor, results) is None:
                raise self.__error("a tensor that is marked dirty must be an argument and a result")
        return bytes(
            _WRITTEN * (_position(result, self.__dirty) is not None)
            + _CONSTANT * (_position(result, self.__constant) is not None)
            for result in results
        )

    def __detach_results(
        self, args: tuple[Any, ...], results: tuple[Any, ...]
    ) -> tuple[Tensor, ...]:
        """The graph holds this context, so a result among its attributes would never be freed. Such
        a one is detached and also saved, to get its history back when that is needed."""
        attributes = vars(self)
        kept = {
            name: value
            for name, value in attributes.items()
            if _position(value, results) is not None
            and isinstance(value, Tensor)
            and (_position(value, args) is None or _position(value, self.__dirty) is not None)
        }
        attributes.update({name: value.detach() for name, value in kept.items()})
        self.__kept_results = list(kept)
        return tuple(kept.values())

    def _record(self, args: tuple[Any, ...], results: tuple[Any, ...]) -> tuple[Any, ...]:
        flags = self.__flags(args, results)
        saved = self.__to_save
        self.__saved_count = len(saved)
        if vars(self):
            saved += self.__detach_results(args, results)
        self.__to_save = self.__dirty = self.__constant = ()
        name = f"{self.__function.__name__}Backward"
        return _core.record(name, self, args, results, saved, flags, self.__sparing)

    def _differentiate_once(self) -> None:
        if run := self.__runs.get(get_ident()):
            run.once = True

    def _step_back(
        self, grads: tuple[Tensor | None, ...], saved: tuple[Tensor | str | None, ...]
    ) -> tuple[tuple[Tensor | None, ...], bool]:
        """What the extension calls: gives the gradients, and whether they are the last order."""
        thread, attributes, detached = get_ident(), vars(self), {}
        if self.__kept_results and _core.is_grad_enabled():
            tracked = self.__check_saved(saved[self.__saved_count :])
            for name, result in zip(self.__kept_results, tracked, strict=True):
                if name in attributes:
                    detached[name] = result.detach()
                    attributes[name] = result
        outer = self.__runs.get(thread)
        run = self.__runs[thread] = _Run(saved)
        try:
            function = self.__function
            backward = function.backward if function.vjp is Function.vjp else function.vjp
            boxed = function.boxed_grads_call
            gradients = backward(self, list(grads)) if boxed else backward(self, *grads)
        finally:
            attributes.update({name: x for name, x in detached.items() if name in attributes})
            if outer:
                self.__runs[thread] = outer
            else:
                del self.__runs[thread]
        return self.__check_gradients(gradients), run.once

    def __check_gradients(self, returned: Any) -> tuple[Tensor | None, ...]:
        gradients = returned if isinstance(returned, tuple) else (returned,)
        count = len(self.needs_input_grad)
        if len(gradients) < count or any(extra is not None for extra in gradients[count:]):
            raise self.__error(f"backward gave {len(gradients)} gradients for {count} arguments")
        for index in self.__others:
            if gradients[index] is not None:
                raise self.__error(f"backward gave a gradient for argument {index}, not a tensor")
        for index, gradient in enumerate(gradients):
            if gradient is not None and not isinstance(gradient, Tensor):
                raise ArgumentError(
                    f"{self.__function.__name__}: gradient {index} must be a tensor or None, "
                    f"got {type(gradient).__name__}"
                )
        return gradients


@functools.lru_cache(maxsize=256)
def _signature(forward: Callable[..., Any]) -> Any:
    import inspect  # here, since it takes longer to import than all of Tenon

    return inspect.signature(forward)


def _by_position(
    forward: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Makes keywords positional, with the defaults before them, so that they get gradients."""
    bound = _signature(forward).bind(None, *args, **kwargs)
    bound.apply_defaults()
    named = [
        at for at, name in enumerate(list(bound.arguments)[: len(bound.args)]) if name in kwargs
    ]
    return bound.args[1 : max([len(args), *named]) + 1], bound.kwargs


class Function:
    """The base of classes that give a computation a backward of their own.

    A subclass has the static methods `forward(ctx, *args)` and `backward(ctx, *grads)`, and is
    called through `apply`. With `setup_context(ctx, inputs, output)`, `forward` takes no `ctx`.
    """

    boxed_grads_call: ClassVar[bool] = False  # the backward takes one list of the gradients

    def __init__(self) -> None:
        name = type(self).__name__
        raise AutogradError(f"{name} is not to be instantiated: call {name}.apply(...)")

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name, reason in _UNSUPPORTED.items():
            if getattr(cls, name, False):
                raise NotImplementedError(f"{cls.__name__}.{name} is not supported: {reason}")
        if cls.backward is not Function.backward and cls.vjp is not Function.vjp:
            raise AutogradError(f"{cls.__name__} has both backward and vjp, which are one thing")

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        """Computes a result, or a tuple of them, with gradients off."""
        raise NotImplementedError("a Function needs a forward")

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        """Fills `ctx` from the arguments and the result of a `forward` that does not take it."""
        raise NotImplementedError("this Function has no setup_context")

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        """Takes a gradient for each result, and gives one, or None, for each argument."""
        raise NotImplementedError("a Function needs a backward to be differentiated")

    vjp = backward

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        """Runs the forward, and records it if an argument requires a gradient."""
        separate = cls.setup_context is not Function.setup_context
        if separate:
            bound = _signature(cls.forward).bind(*args, **kwargs)
            bound.apply_defaults()
            args, kwargs = bound.args, bound.kwargs
        elif kwargs:
            args, kwargs = _by_position(cls.forward, args, kwargs)
        for name, value in kwargs.items():
            if isinstance(value, Tensor) and value.requires_grad and _core.is_grad_enabled():
                raise ArgumentError(f"{cls.__name__}: keyword-only {name} cannot have a gradient")
        ctx = FunctionCtx(cls, args)
        grad_mode = _core.swap_grad_mode(False)
        try:
            if separate:
                output = cls.forward(*args, **kwargs)
                cls.setup_context(ctx, args, output)
            else:
                output = cls.forward(ctx, *args, **kwargs)
        finally:
            _core.swap_grad_mode(grad_mode)
        if isinstance(output, tuple):
            return ctx._record(args, output)
        return ctx._record(args, (output,))[0]


def once_differentiable(backward: _Backward) -> _Backward:
    """Marks a backward that is not made of operators alone, such as one that goes through NumPy. It
    runs with gradients off, and to differentiate what it gives is an error."""

    @functools.wraps(backward)
    def run_once(ctx: FunctionCtx, *grads: Any, **kwargs: Any) -> Any:
        ctx._differentiate_once()
        grad_mode = _core.swap_grad_mode(False)
        try:
            return backward(ctx, *grads, **kwargs)
        finally:
            _core.swap_grad_mode(grad_mode)

    return cast(_Backward, run_once)
