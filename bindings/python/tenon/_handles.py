"""What registering a hook returns."""

from collections.abc import Callable
from typing import Self


class RemovableHandle:
    """Removes a hook when asked, or at the end of a `with` block."""

    def __init__(self, remove: Callable[[], object]) -> None:
        self._remove = remove

    def remove(self) -> None:
        """Stops the hook from running again. Later calls do nothing."""
        self._remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()
