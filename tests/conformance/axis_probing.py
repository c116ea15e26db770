"""Finds out which axes of a call are one axis, from sizes alone and without any names: it lengthens
an axis, with the fewest others that keep the call valid, and sees which result sizes move."""

import itertools
from dataclasses import dataclass, field

import torch

from .crossing import leaves_of

MOST_TRIES = 200  # calls for one sample; the axes that are left count as fixed
MOST_ELEMENTS = 2**18  # in a lengthened tensor


def tensors_in(value):
    """Each PyTorch tensor among nested arguments, once."""
    return list({id(x): x for x in leaves_of(value) if isinstance(x, torch.Tensor)}.values())


def replacing(value, replacements):
    if isinstance(value, dict):
        return {name: replacing(item, replacements) for name, item in value.items()}
    if isinstance(value, list | tuple):
        items = [replacing(item, replacements) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return replacements.get(id(value), value)


def lengthened(tensor, dims, times):
    """`tensor` repeated along `dims`, so that indices and probabilities stay valid. A square matrix
    is repeated along its diagonal, so that it stays invertible or definite."""
    if tensor.numel() * times ** len(dims) > MOST_ELEMENTS:
        raise MemoryError
    result = tensor.detach().repeat([times if d in dims else 1 for d in range(tensor.ndim)])
    inexact = tensor.is_floating_point() or tensor.is_complex()
    if inexact and {tensor.ndim - 2, tensor.ndim - 1} <= dims:
        blocks = torch.arange(result.shape[-1]) // tensor.shape[-1]
        result *= blocks[:, None] == blocks
    return result


@dataclass
class Strand:
    """Axes of the arguments that are one axis. An axis is (tensor, dim), and one of a result is
    (result, dim)."""

    axes: set
    size: int
    tied: bool  # none of them can be lengthened without all the others
    same: set = field(default_factory=set)  # result axes whose size is theirs
    moved: set | None = None  # result axes whose size depends on theirs; None if ranks do too


class Probe:
    """`shapes_of(arguments)` gives the shapes of the results, or raises."""

    def __init__(self, shapes_of, arguments):
        self.shapes_of = shapes_of
        self.arguments = arguments
        self.tensors = tensors_in(arguments)
        self.sizes = {
            (index, dim): size
            for index, tensor in enumerate(self.tensors)
            for dim, size in enumerate(tensor.shape)
        }
        self.shapes = shapes_of(arguments)
        self.tried = {}

    def times(self, size):
        """A multiple keeps divisors. It passes every other size, so that the lesser of two sizes is
        not taken for one of them."""
        return max(self.sizes.values()) // size + 1

    def shapes_after(self, axes):
        if axes not in self.tried and len(self.tried) < MOST_TRIES:
            times = self.times(self.sizes[min(axes)])
            try:
                longer = {
                    id(tensor): lengthened(tensor, dims, times)
                    for index, tensor in enumerate(self.tensors)
                    if (dims := {dim for owner, dim in axes if owner == index})
                }
                self.tried[axes] = self.shapes_of(replacing(self.arguments, longer))
            except Exception:
                self.tried[axes] = None
        return self.tried.get(axes)

    def least_sets(self):
        """For each axis, the one smallest set around it that can be lengthened; none if two tie."""
        found = {}
        waiting = [axis for axis, size in self.sizes.items() if size]
        for count in range(len(waiting)):
            for axis in list(waiting):
                peers = [a for a, n in self.sizes.items() if n == self.sizes[axis] and a != axis]
                sets = (frozenset((axis, *more)) for more in itertools.combinations(peers, count))
                valid = [axes for axes in sets if self.shapes_after(axes) is not None]
                if len(self.tried) >= MOST_TRIES:
                    return found
                if valid:
                    waiting.remove(axis)
                if len(valid) == 1:
                    found[axis] = valid[0]
        return found

    def strands(self):
        least = self.least_sets()
        strands = []
        for axes in sorted(set(least.values()), key=len, reverse=True):
            if not any(axes & strand.axes for strand in strands):
                tied = all(least.get(axis) == axes for axis in axes)
                strands.append(self.follow(axes, tied))
        for strand in strands:
            # A size such as that of flattened axes is none of them, even if the others are 1.
            for other in strands:
                if other is not strand:
                    strand.same -= other.moved or set()
        return strands

    def follow(self, axes, tied):
        size = self.sizes[min(axes)]
        strand = Strand(set(axes), size, tied)
        after = self.shapes_after(axes)
        if [len(shape) for shape in after] == [len(shape) for shape in self.shapes]:
            changes = {
                (result, dim): pair
                for result, shapes in enumerate(zip(self.shapes, after, strict=True))
                for dim, pair in enumerate(zip(*shapes, strict=True))
            }
            strand.moved = {axis for axis, (old, new) in changes.items() if old != new}
            exactly = size, size * self.times(size)
            strand.same = {axis for axis, pair in changes.items() if pair == exactly}
        return strand
