"""Recomputation: a part of a model keeps only its inputs, and runs again in the backward pass."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, TypeVar

from .. import _core
from .._core import Tensor
from ..errors import ArgumentError, InvalidValueError

__all__ = ["checkpoint", "checkpoint_sequential"]

_R = TypeVar("_R")

# PyTorch takes these itself, so they must not reach the function.
_REFUSED = ("context_fn", "determinism_check", "debug", "early_stop")


def checkpoint(
    function: Callable[..., _R],
    /,
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    **kwargs: Any,
) -> _R:
    """Gives `function(*args, **kwargs)`, but saves nothing that it can compute again.

    The function must make the same calls each time. There is one method, which works wherever
    either of PyTorch's does and always repeats the random numbers, so `use_reentrant` and
    `preserve_rng_state` are only hints.
    """
    for name in _REFUSED:
        if name in kwargs:
            raise ArgumentError(f"checkpoint: {name} is not supported")
    # The library holds the tensors, so that an outer checkpoint can let go of them.
    given: dict[int | str, Any] = dict([*enumerate(args), *kwargs.items()])
    places = [place for place, value in given.items() if isinstance(value, Tensor)]
    inputs = tuple(given[place] for place in places)
    given.update(dict.fromkeys(places))
    count, names = len(args), list(kwargs)
    results: list[_R] | None = []

    def segment(*tensors: Tensor) -> None:
        first = results is not None
        values = given | dict(zip(places, inputs if first else tensors, strict=True))
        result = function(*(values[i] for i in range(count)), **{n: values[n] for n in names})
        if results is not None:
            results.append(result)

    try:
        _core.run_recomputable(segment, inputs)
        assert results is not None
        return results[0]
    finally:
        results, inputs = None, ()


def checkpoint_sequential(
    functions: Iterable[Callable[[Any], Any]],
    segments: int,
    input: Any,
    use_reentrant: bool | None = None,
    *,
    preserve_rng_state: bool = True,
) -> Any:
    """Applies `functions` in turn, as `segments` parts of which all but the last are recomputed."""
    steps = list(functions)
    if not 1 <= segments <= len(steps):
        raise InvalidValueError(
            f"checkpoint_sequential: segments must be from 1 to {len(steps)}, got {segments}"
        )

    def run(part: list[Callable[[Any], Any]], start: Any) -> Any:
        return reduce(lambda value, step: step(value), part, start)

    length = len(steps) // segments
    for index in range(segments - 1):
        input = checkpoint(run, steps[index * length : (index + 1) * length], input)
    return run(steps[(segments - 1) * length :], input)
