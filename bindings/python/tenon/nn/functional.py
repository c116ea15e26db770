"""The table's operators in `nn.functional`."""

import typing as _typing

from .. import _core, _namespaces

__all__ = ["multi_head_attention_forward"]

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...


def multi_head_attention_forward(
    *args: _typing.Any, **kwargs: _typing.Any
) -> tuple[_core.Tensor, _core.Tensor | None]:
    """The table's entry of this name. Weights that were not asked for are None, not left out."""
    made = _core.call("nn.functional.multi_head_attention_forward", *args, **kwargs)
    return (made, None) if isinstance(made, _core.Tensor) else (made[0], made[1])


_namespaces.install_functions("nn")
