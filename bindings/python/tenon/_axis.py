"""Axes as classes, which a type checker can tell apart."""

from .errors import ArgumentError


class Axis:
    """The base of axis classes: after `class Batch(Axis): ...`, `Batch` is the axis "Batch".

    Such a class goes in a type, `Tensor[Float32, Batch]`, and wherever a name or a dim is taken.
    """

    __module__ = "tenon"

    def __init__(self, *args: object) -> None:
        raise ArgumentError(f"{type(self).__name__} is an axis: use the class, without calling it")

    def __init_subclass__(cls) -> None:
        # A checker would take a subclass for its base, though their names differ.
        for base in cls.__bases__:
            if base is not Axis and issubclass(base, Axis):
                raise ArgumentError(f"{cls.__name__}: subclass Axis, not the axis {base.__name__}")
