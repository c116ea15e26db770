"""Linear algebra: the table's operators in `linalg`, and the error that they raise."""

from .errors import LinAlgError

__all__ = ["LinAlgError"]
