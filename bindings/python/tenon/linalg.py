"""Linear algebra: the table's operators in `linalg`, and the error that they raise."""

import typing as _typing

from .errors import LinAlgError as LinAlgError

if _typing.TYPE_CHECKING:
    from ._stubs.linalg import *  # noqa: F403
else:
    __all__ = ["LinAlgError"]
