"""The table's operators in `nn.functional`."""

import typing as _typing

from .. import _core, _namespaces

if _typing.TYPE_CHECKING:
    from .._stubs.nn_functional import *  # noqa: F403
    from .._stubs.nn_functional import multi_head_attention_forward as _attention_entry
else:
    __all__ = ["multi_head_attention_forward"]
    _attention_entry = _core.table_functions().get("nn.functional.multi_head_attention_forward")


_P = _typing.ParamSpec("_P")
_R = _typing.TypeVar("_R")


def _wrapping(
    entry: _typing.Callable[_P, object],
) -> _typing.Callable[[_typing.Callable[..., _R]], _typing.Callable[_P, _R]]:
    """Gives a function the parameters of `entry`, for `inspect` and for type checkers."""

    def decorate(function: _typing.Callable[..., _R]) -> _typing.Callable[_P, _R]:
        vars(function)["__wrapped__"] = entry
        return function

    return decorate


@_wrapping(_attention_entry)
def multi_head_attention_forward(
    *args: _typing.Any, **kwargs: _typing.Any
) -> tuple[_core.Tensor, _core.Tensor | None]:
    """The table's entry of this name. Weights that were not asked for are None, not left out."""
    made = _core.call("nn.functional.multi_head_attention_forward", *args, **kwargs)
    return (made, None) if isinstance(made, _core.Tensor) else (made[0], made[1])


_namespaces.install_functions("nn")
