"""The table's operators in `tf::`, which take what those of `tf.math` take."""

import typing as _typing

from .. import _namespaces
from ._converting import converting as _converting

__all__: list[str] = []

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...


_namespaces.install_functions("tf", _converting)
