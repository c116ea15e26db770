"""Makes the inputs of an expression in one library, with the same values in every library."""

import ast
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np


@lru_cache(maxsize=24)
def draw(law: str, seed: int, shape: tuple[int, ...]) -> Any:
    return getattr(np.random.default_rng(seed), law)(shape, dtype=np.float32)


def tensors_in(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if hasattr(value, "__dlpack__") else []


class Makers:
    """The capitalised names. Each draw has the next seed."""

    usual_shape = 1024, 1024  # of an input that names none

    def __init__(self, library: Any) -> None:
        self.library = library
        self.seed = 0

    def _draw(self, law: str, shape: tuple[int, ...]) -> Any:
        self.seed += 1
        return draw(law, self.seed, shape or self.usual_shape)

    def _own(self, values: Any) -> Any:
        """A copy in the library's own memory."""
        if self.library is np:
            return values.copy()
        return self.library.from_dlpack(values).clone()

    def Normal(self, *shape: int) -> Any:
        return self._own(self._draw("standard_normal", shape))

    def Uniform(self, *shape: int) -> Any:
        """From 0.05 to 0.95, which is in the domain of most functions."""
        return self._own(0.05 + 0.9 * self._draw("random", shape))

    def Integers(self, end: int, *shape: int) -> Any:
        return self._own((self._draw("random", shape).astype(np.float64) * end).astype(np.int64))

    def Permutation(self, *shape: int) -> Any:
        """Along the last axis."""
        return self._own(self._draw("random", shape).argsort(kind="stable"))

    def Mask(self, *shape: int) -> Any:
        return self._own(self._draw("random", shape) < 0.5)

    def Complex(self, *shape: int) -> Any:
        real, imaginary = (self._draw("standard_normal", shape) for _ in range(2))
        return self._own(real + 1j * imaginary)

    def Weight(self, *shape: int) -> Any:
        """Scaled so that a layer keeps the variance of its input."""
        fan_in = float(np.prod(shape[1:] or shape))
        return self._own(self._draw("standard_normal", shape) / fan_in**0.5)

    def Definite(self, side: int) -> Any:
        """A symmetric matrix, whose eigenvalues are evenly spread from 0.5 to 1.5."""
        basis = np.linalg.qr(self._draw("standard_normal", (side, side)).astype(np.float64))[0]
        return self._own((basis * np.linspace(0.5, 1.5, side) @ basis.T).astype(np.float32))

    def Once(self, value: Any) -> Any:
        """An input that is computed from others."""
        return value

    def Fixed(self, value: Any) -> Any:
        """Like Once, but it gets no gradient."""
        return value

    def Packed(self, format: str, rows: int, columns: int) -> Any:
        """A weight that every format holds exactly. Only Tenon packs it."""
        levels = (3 * self._draw("standard_normal", (1024, columns))).round().clip(-7, 7)
        weight = self._own(np.tile(levels, (rows // 1024, 1)))
        if self.library.__name__ != "tenon":
            return weight / 64
        if not format.startswith("int"):
            return self.library.pack_weight(weight / 64, format)
        group = 128 if format == "int8" else 32  # as in pack_weight
        scales = self.library.full((rows, columns // group), 1 / 64)
        zeros = 0 * scales if format == "int4" else None
        return self.library.pack_quantized_weight(weight.char(), scales, format, group, zeros)

    def Named(self, *names: str) -> Any:
        """The first of these functions that the library has."""
        return next(getattr(self.library, name) for name in names if hasattr(self.library, name))

    def Formula(self, parameters: str, body: str) -> Any:
        """One operator defined at run time in Tenon, and single operators elsewhere."""
        if self.library.__name__ != "tenon":
            return eval(f"lambda {parameters}: {body}", dict(vars(self.library)))
        typed = re.sub(r"\w+", r"\g<0>: Tensor", parameters)
        name = f"formula{abs(hash((parameters, body, id(self))))}"
        return self.library.define(f"op {name}({typed}) -> Tensor = {body}")


class Hoisted(ast.NodeTransformer):
    """An expression in which variables have replaced the inputs."""

    def __init__(self, expression: str, makers: Makers, tracks: bool) -> None:
        tree = ast.parse(expression, mode="eval")
        library = makers.library
        self.tracks = tracks
        self.leaves: list[Any] = []
        self.names: dict[str, Any] = {}
        for name in {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}:
            owner = makers if name[0].isupper() else library
            self.names[name] = library.nn.functional if name == "F" else getattr(owner, name)
        self.text = ast.unparse(self.visit(tree))

    def _leaves_of(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [self._leaves_of(item) for item in value]
        if not tensors_in(value) or not (value.is_floating_point() or value.is_complex()):
            return value
        self.leaves.append(value.detach().requires_grad_())
        return self.leaves[-1]

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not isinstance(node.func, ast.Name) or not node.func.id[0].isupper():
            return self.generic_visit(node)
        value = eval(ast.unparse(node), self.names)
        name = f"input{len(self.names)}"
        tracked = self.tracks and node.func.id != "Fixed"
        self.names[name] = self._leaves_of(value) if tracked else value
        return ast.Name(name)


def upstream_for(outputs: list[Any], library: Any) -> list[Any]:
    makers = Makers(library)

    def like(output: Any) -> Any:
        maker: Callable[..., Any] = makers.Complex if output.is_complex() else makers.Uniform
        return maker(output.numel()).reshape(output.shape).to(output.dtype)

    return [like(output) for output in outputs]
