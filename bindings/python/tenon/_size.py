"""The shape of a tensor."""

import math
from typing import Any, SupportsIndex, overload


class Size(tuple[int, ...]):
    """The sizes of a tensor's axes: a tuple that stays a Size when sliced, joined or repeated."""

    __module__ = "tenon"
    __slots__ = ()

    def numel(self) -> int:
        """The number of elements in a tensor of this shape."""
        return math.prod(self)

    @overload
    def __getitem__(self, key: SupportsIndex) -> int: ...
    @overload
    def __getitem__(self, key: slice) -> "Size": ...
    def __getitem__(self, key: SupportsIndex | slice) -> "int | Size":
        if isinstance(key, slice):
            return Size(tuple.__getitem__(self, key))
        return tuple.__getitem__(self, key)

    def __add__(self, other: tuple[Any, ...]) -> "Size":
        return Size(tuple.__add__(self, other))

    def __mul__(self, count: SupportsIndex) -> "Size":
        return Size(tuple.__mul__(self, count))

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"tenon.Size({list(self)})"
