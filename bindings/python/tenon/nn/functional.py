"""The table's operators in `nn.functional`."""

import typing as _typing

from .. import _namespaces

__all__: list[str] = []

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...


_namespaces.install_functions("nn")
