"""Gradients against finite differences. A complex number counts as two real ones."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .. import _core, autograd
from .._core import Tensor, call
from .._creation import from_dlpack
from ..errors import AutogradError, DeviceError, InvalidValueError

_Tensors = Sequence[Tensor]


class GradcheckError(AutogradError):
    """A gradient that differs from finite differences."""


def _as_tuple(value: object) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, tuple | list) else (value,)


def _is_inexact(value: object) -> bool:
    return isinstance(value, Tensor) and (value.dtype.is_floating_point or value.dtype.is_complex)


def _is_tracked(value: object) -> bool:
    return isinstance(value, Tensor) and value.requires_grad


def _reals(tensor: Tensor) -> Tensor:
    """A flat float64 copy."""
    parts = call("view_as_real", tensor.detach()) if tensor.dtype.is_complex else tensor.detach()
    return parts.to(_core.float64).reshape(-1).clone()


def _random_like(tensor: Tensor, generator: _core.Generator) -> Tensor:
    values: Tensor = call("randn", tensor.shape, dtype=tensor.dtype, generator=generator)
    return values


def _directions(tensor: Tensor, generator: _core.Generator | None) -> Iterator[Tensor]:
    """One unit step along each real number of `tensor`; or with a generator, one random one."""
    if generator:
        direction = _random_like(tensor, generator)
        yield from [direction / _reals(direction).norm()] if tensor.numel() else []
        return
    for index in range(tensor.numel()):
        for unit in (1, 1j) if tensor.dtype.is_complex else (1,):
            direction = call("zeros", [tensor.numel()], dtype=tensor.dtype)
            direction[index] = unit
            yield direction.reshape(tensor.shape)


def _matrix(rows: _Tensors, width: int) -> Any:
    return call("stack", rows) if rows else call("zeros", [0, width], dtype=_core.float64)


class _Comparison:
    def __init__(self, func: Callable[..., Any], inputs: tuple[Any, ...], fast: bool) -> None:
        self.func = func
        self.inputs = inputs
        self.tracked = {i: x for i, x in enumerate(inputs) if _is_tracked(x)}
        self.generator = _core.Generator().manual_seed(0) if fast else None
        if not self.tracked:
            raise InvalidValueError("gradcheck: no input requires a gradient")
        for index, tensor in self.tracked.items():
            if tensor.device.type != "cpu":
                raise DeviceError(f"gradcheck: input {index} must be on cpu, got {tensor.device}")
            if tensor.dtype not in (_core.float64, _core.complex128):
                message = f"gradcheck: input {index} is {tensor.dtype}, too coarse for differences"
                warnings.warn(message, stacklevel=3)
        results = _as_tuple(func(*inputs))
        # An untracked result is meant to be constant, unless that goes for all of them.
        is_compared = _is_tracked if any(map(_is_tracked, results)) else _is_inexact
        self.outputs = {i: y for i, y in enumerate(results) if is_compared(y)}

    def differences(self, tensor: Tensor, direction: Tensor, eps: float) -> dict[int, Tensor]:
        """The input itself is moved, since `func` may reach it by another way."""
        memory = from_dlpack(tensor.detach())  # autograd does not count writes to this
        original = memory.clone()
        sides = []
        try:
            for step in (eps, -eps):
                memory.copy_(original + step * direction)
                results = _as_tuple(self.func(*self.inputs))
                sides.append({i: _reals(results[i]) for i in self.outputs})
        finally:
            memory.copy_(original)
        return {i: (sides[0][i] - sides[1][i]) / (2 * eps) for i in self.outputs}

    def gradients(self, index: int, weight: Tensor, fill: bool) -> dict[int, Tensor]:
        """Those of output `index`. With `fill`, the other outputs get zeros instead of nothing."""
        outputs = {i: y for i, y in self.outputs.items() if fill or i == index}
        if not outputs[index].requires_grad:
            return {i: _reals(call("zeros_like", x)) for i, x in self.tracked.items()}
        grads: Any = autograd.grad(
            outputs.values(),
            self.tracked.values(),
            [weight if i == index else call("zeros_like", y) for i, y in outputs.items()],
            retain_graph=True,
            materialize_grads=True,
        )
        return {i: _reals(grad) for i, grad in zip(self.tracked, grads, strict=True)}

    def project(self, rows: _Tensors, like: Tensor, directions: _Tensors) -> Any:
        """The slope of each row along each direction."""
        width = _reals(like).numel()
        if not self.generator:
            return _matrix(rows, width)
        return _matrix(rows, width) @ _matrix([_reals(d) for d in directions], width).T

    def run(self, eps: float, atol: float, rtol: float, nondet_tol: float, fill: bool) -> None:
        steps = {i: list(_directions(x, self.generator)) for i, x in self.tracked.items()}
        slopes = {
            i: [self.differences(x, direction, eps) for direction in steps[i]]
            for i, x in self.tracked.items()
        }
        for out, output in self.outputs.items():
            weights = list(_directions(output, self.generator))
            first, again = ([self.gradients(out, w, fill) for w in weights] for _ in range(2))
            for at, tensor in self.tracked.items():
                subject = f"the gradient of output {out} with respect to input {at}"
                expected = self.project([slope[out] for slope in slopes[at]], output, weights).T
                actual, repeated = (
                    self.project([grads[at] for grads in rows], tensor, steps[at])
                    for rows in (first, again)
                )
                if not call("allclose", actual, expected, rtol, atol):
                    raise GradcheckError(
                        f"{subject} is\n{actual}\nbut finite differences give\n{expected}"
                    )
                if not call("allclose", actual, repeated, 0, nondet_tol):
                    raise GradcheckError(f"{subject} changes by over nondet_tol from run to run")


def _refuse(function: str, **asked: object) -> None:
    for name, value in asked.items():
        if value:
            raise NotImplementedError(f"{function}: {name} is not supported")


def gradcheck(
    func: Callable[..., Any],
    inputs: Tensor | Sequence[Any],
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    nondet_tol: float = 0.0,
    check_undefined_grad: bool = True,
    check_batched_grad: bool = False,
    check_forward_ad: bool = False,
    fast_mode: bool = False,
) -> bool:
    """Whether the gradients of `func(*inputs)` agree with central differences of step `eps`, for
    each input that requires one. These should be float64 or complex128.

    The whole Jacobian is compared, or with `fast_mode` one random projection of it. Each gradient
    is taken twice, and may vary by `nondet_tol`. With `check_undefined_grad`, a backward that does
    not materialize its gradients gets None for the outputs that are not being checked.
    """
    _refuse("gradcheck", check_batched_grad=check_batched_grad, check_forward_ad=check_forward_ad)
    comparison = _Comparison(func, _as_tuple(inputs), fast_mode)
    try:
        comparison.run(eps, atol, rtol, nondet_tol, fill=not check_undefined_grad)
    except GradcheckError:
        if raise_exception:
            raise
        return False
    return True


def gradgradcheck(
    func: Callable[..., Any],
    inputs: Tensor | Sequence[Any],
    grad_outputs: Tensor | Sequence[Tensor] | None = None,
    **options: Any,
) -> bool:
    """`gradcheck`, with its options, of the gradients of `func` as a function of `inputs` and
    `grad_outputs`. The latter are one for each tracked output, and by default random."""
    arguments = _as_tuple(inputs)

    def tracked_outputs(*args: Any) -> list[Tensor]:
        return [y for y in _as_tuple(func(*args)) if _is_tracked(y)]

    def gradients(*both: Any) -> Any:
        args, weights = both[: len(arguments)], both[len(arguments) :]
        tracked = [x for x in args if _is_tracked(x)]
        outputs = tracked_outputs(*args)
        return autograd.grad(outputs, tracked, weights, create_graph=True, allow_unused=True)

    if grad_outputs is None:
        generator = _core.Generator().manual_seed(1)
        outputs = tracked_outputs(*arguments)
        grad_outputs = [_random_like(y, generator).requires_grad_() for y in outputs]
    return gradcheck(gradients, arguments + _as_tuple(grad_outputs), **options)
