"""The table's operators in `tf::`, which take what those of `tf.math` take."""

import typing as _typing

from .. import _namespaces
from ._converting import converting as _converting

if _typing.TYPE_CHECKING:
    from .._stubs.tf import *  # noqa: F403
else:
    __all__: list[str] = []


_namespaces.install_functions("tf", _converting)
