"""What stands for an object that only running a checkpoint's code could have made."""

from typing import Any


class Opaque:
    """The inert record of a pickled object, such as an `argparse.Namespace`.

    `name` is that of the class or function that the file names. `args` are what it would have been
    called with, or None if it is only named. The object would then have been given `state`, had
    `items` appended, and had the pairs in `entries` set.
    """

    __module__ = "tenon"
    __slots__ = ("args", "entries", "items", "name", "state")

    def __init__(
        self,
        name: str,
        args: tuple[Any, ...] | None = None,
        state: Any = None,
        items: list[Any] | None = None,
        entries: list[tuple[Any, Any]] | None = None,
    ) -> None:
        self.name = name
        self.args = args
        self.state = state
        self.items = items or []
        self.entries = entries or []

    def _parts(self) -> dict[str, Any]:
        return {part: getattr(self, part) for part in ("args", "state", "items", "entries")}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Opaque):
            return NotImplemented
        return self.name == other.name and self._parts() == other._parts()

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        parts = [
            f", {part}={value!r}"
            for part, value in self._parts().items()
            if value is not None and (value or part == "state" or part == "args")
        ]
        return f"tenon.Opaque({self.name!r}{''.join(parts)})"
