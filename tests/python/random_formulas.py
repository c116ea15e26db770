"""Seeded random formulas, each as table text and as a Python program of single operators.

The program takes its operators from a module `T`, so that it runs on Tenon and on PyTorch.
"""

import random
from dataclasses import dataclass

TENSORS = "x", "y", "z"
SIGNATURE = "(x: Tensor, y: Tensor, z: Tensor, *, s: Scalar = 2) -> Tensor"

# Each keeps its argument where the function is smooth, and its result moderate.
UNARY = [
    "sin({})", "cos({})", "tanh({})", "sigmoid({})", "erf({})", "atan({})", "abs({})",
    "exp(tanh({}))", "expm1(sin({}))", "log(2 + cos({}))", "log1p(square({}))",
    "sqrt(1 + square({}))", "rsqrt(2 + sin({}))", "pow({}, 2)", "pow(2 + sin({}), s)",
    "clamp({}, -1, 1)", "relu({})", "(-{})", "F.gelu({})", "F.silu({})", "F.softplus({})",
    'F.gelu({}, approximate="tanh")', "F.leaky_relu({}, 0.25)", "F.elu({})", "F.mish({})",
]  # fmt: skip
BINARY = [
    "({} + {})", "({} - {})", "({} * {})", "({} + {})", "({} * {})", "({} / (2 + cos({})))",
    "maximum({}, 0.75 * {} + 0.125)", "add({}, {}, alpha=s)", "atan2({}, 2 + sin({}))",
    "hypot({}, 2 + sin({}))", "logaddexp(sin({}), 3 * tanh({}))", "rsub({}, {})",
]  # fmt: skip
EXACT_UNARY = ["(-{})", "abs({})", "clamp({}, -2, 3)", "({} % 3)", "({} // 2)", "({} / 4)"]
EXACT_BINARY = ["({} + {})", "({} - {})", "({} * {})", "minimum({}, {})"]
WITH_NUMBER = ["({} + {})", "({} * {})", "({1} - {0})"]
NUMBERS = ["2", "3", "0.5", "-1.25", "s", "(1 - s)"]
# What ends a chain.
BARRIERS = ["cumsum({}, -1)", "flip({}, [-1])", "sum({}, -1, keepdim=True)", "mean({})"]


@dataclass
class Formula:
    lets: list[tuple[str, str, str]]  # name, table text, Python
    text: str
    python: str

    def definition(self, name, clauses=""):
        lets = "".join(f"  let {let} = {text}\n" for let, text, _ in self.lets)
        return f"op {name}{SIGNATURE} {{\n  {clauses}\n{lets}  forward {self.text}\n}}"

    def run(self, module, x, y, z, s=2):
        names = {"x": x, "y": y, "z": z, "s": s, "F": module.nn.functional}
        scope = _Operators(module, names)
        for let, _, python in self.lets:
            scope[let] = eval(python, {}, scope)
        return eval(self.python, {}, scope)


class _Operators(dict):
    def __init__(self, module, names):
        super().__init__(names)
        self.module = module

    def __missing__(self, name):
        return getattr(self.module, name)


class _Writer:
    def __init__(self, seed, exact, barriers):
        self.rng = random.Random(seed)
        self.unary = EXACT_UNARY if exact else UNARY
        self.binary = EXACT_BINARY if exact else BINARY
        self.barriers = barriers
        self.lets = []

    def fill(self, pattern, *operands):
        as_text = pattern.replace("F.", "").replace("True", "true")
        texts, pythons = zip(*operands, strict=True)
        return as_text.format(*texts), pattern.format(*pythons)

    def choice(self, depth):
        # The offset keeps the two sides apart, where they would otherwise be equal.
        compare = f"({{}} {self.rng.choice(['<', '>', '<=', '>='])} {{}} + 0.375)"
        test = self.fill(compare, self.expression(depth), self.expression(depth))
        if self.rng.random() < 0.3:
            return self.fill("({} * {})", self.expression(depth), test)
        parts = list(zip(test, self.expression(depth), self.expression(depth), strict=True))
        return "({} ? {} : {})".format(*parts[0]), "where({}, {}, {})".format(*parts[1])

    def expression(self, depth):
        rng = self.rng
        if depth == 0:
            return (rng.choice([*TENSORS, *(let[0] for let in self.lets)]),) * 2
        depth = rng.randrange(max(depth - 2, 0), depth)
        kind = rng.random()
        if self.barriers and kind < 0.15:
            inner = self.fill("({} + x)", self.expression(depth))  # which has an axis
            return self.fill(rng.choice(BARRIERS), inner)
        if kind < 0.4:
            return self.fill(rng.choice(self.unary), self.expression(depth))
        if kind < 0.75:
            return self.fill(
                rng.choice(self.binary), self.expression(depth), self.expression(depth)
            )
        if kind < 0.9:
            number = (rng.choice(NUMBERS),) * 2
            return self.fill(rng.choice(WITH_NUMBER), self.expression(depth), number)
        return self.choice(depth)


def random_formula(seed, *, exact=False, barriers=False):
    """With `exact`, small whole numbers give the same results however they are rounded."""
    writer = _Writer(seed, exact, barriers)
    for index in range(writer.rng.randrange(3)):
        writer.lets.append((f"t{index}", *writer.expression(2)))
    last = ("".join(f"{let[0]} + " for let in writer.lets) + "x * y + s * z",) * 2
    text, python = writer.fill("{} - ({})", writer.expression(2 if exact else 4), last)
    return Formula(writer.lets, text, python)
