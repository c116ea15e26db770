"""What stands for an object that only running a checkpoint's code could have made."""

from typing import Any


class Opaque:
    """The inert record of a pickled object, such as an `argparse.Namespace`.

    `qualname` is that of the class or function that the file names. `args` are what it would have
    been called with, or None if it is only named. The object would then have been given `state`,
    had `items` appended, and had the pairs in `entries` set. A record equals only itself, since its
    class would have decided that.
    """

    __module__ = "tenon"
    __slots__ = ("args", "entries", "items", "qualname", "state")

    def __init__(
        self,
        qualname: str,
        args: tuple[Any, ...] | None = None,
        state: Any = None,
        items: list[Any] | None = None,
        entries: list[tuple[Any, Any]] | None = None,
    ) -> None:
        self.qualname = qualname
        self.args = args
        self.state = state
        self.items = items or []
        self.entries = entries or []

    def __repr__(self) -> str:
        parts = {
            "args": self.args,
            "state": self.state,
            "items": self.items or None,
            "entries": self.entries or None,
        }
        given = (f", {name}={part!r}" for name, part in parts.items() if part is not None)
        return f"tenon.Opaque({self.qualname!r}{''.join(given)})"
