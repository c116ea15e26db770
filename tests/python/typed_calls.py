"""Calls on typed tensors, as text, for a checker to type and for Python to run."""

import itertools
import keyword

import numpy as np

import tenon as tn
from tenon import _namespaces
from tenon._schema import decode

# Without those that other tests define.
OPS = [op for op in tn.schema()["ops"] if all("c_name" in each for each in op["overloads"])]
AXES = "ABCDE"
CLASSES = {
    getattr(tn, name.lower()): name
    for name in tn.__all__
    if isinstance(getattr(tn, name), type) and tn.DType in getattr(tn, name).__bases__
}


class Program:
    """Variables, each with its type and its value, and the calls that run without an error."""

    def __init__(self):
        self.declarations = []
        self.scope = {"tn": tn, "inf": tn.inf, "nan": tn.nan, "infj": complex(0, tn.inf), "np": np}
        self.results = {}

    def axis(self, name):
        if name not in self.scope:
            self.scope[name] = type(name, (tn.Axis,), {})
            self.declarations.append(f"class {name}(tn.Axis): ...")
        return name

    def variable(self, tensor, names):
        """Tensors of one type share a variable, which holds the latest."""
        element = CLASSES[tensor.dtype]
        name = "_".join([element.lower(), *(name or "x" for name in names)])
        if name not in self.scope:
            axes = "".join(f", {self.axis(name) if name else 'Any'}" for name in names)
            self.declarations.append(f"{name}: tn.Tensor[tn.{element}{axes}]")
        self.scope[name] = tensor.named(names)
        return name

    def add(self, call):
        try:
            self.results[call] = eval(call, self.scope)
        except tn.TenonError:
            return False
        return True

    def text(self):
        head = ["from math import inf, nan", "from typing import Any"]
        head += ["import numpy as np", "import tenon as tn"]
        calls = [f"reveal_type({call})" for call in self.results]
        return "\n".join([*head, *self.declarations, *calls]) + "\n"


def path_of(name):
    return ".".join(_namespaces._locate(name)).replace("tenon", "tn", 1)


def _argument(program, value, param):
    """An axis is named for its size, so that those which broadcast or contract agree."""
    takes_list = "tensors" in param["tags"] and isinstance(value, list)
    if takes_list:
        return f"[{', '.join(_argument(program, item, {'tags': ['tensor']}) for item in value)}]"
    if isinstance(value, dict) and "tensor" in value:
        tensor = tn.tensor(decode(value["tensor"]), dtype=getattr(tn, value["dtype"]))
        return program.variable(tensor, [None if n == 1 else f"N{n}" for n in tensor.shape])
    return repr(decode(value)).replace("tenon.", "tn.")


def _example_call(program, op, overload, example, as_method):
    params = {param["name"]: param for param in overload["params"]}
    given = {name: _argument(program, v, params[name]) for name, v in example["args"].items()}
    callee = path_of(op["name"])
    if as_method:
        receiver = overload.get("receiver", next(iter(params)))
        callee = f"{given.pop(receiver, None)}.{op['name']}"
        del params[receiver]
        if not callable(getattr(tn.Tensor, op["name"])):
            return callee
    arguments = []
    for name, param in params.items():
        if name not in given or param["keyword_only"]:
            break
        arguments.append(given.pop(name))
    arguments += [f"{name}={text}" for name, text in given.items() if not keyword.iskeyword(name)]
    return f"{callee}({', '.join(arguments)})"


def add_examples(program, ops):
    """The first example of each entry, as a function and as a method."""
    for op in ops:
        for overload in op["overloads"]:
            if overload["name"] != op["name"] or not overload["examples"]:
                continue
            for as_method in [False] * op["function"] + [True] * op["method"]:
                call = _example_call(program, op, overload, overload["examples"][0], as_method)
                if not as_method or call.split(".")[0] in program.scope:
                    program.add(call)


def axis_patterns(program):
    """Each literal or named dim, each order of axes, and each way to line two tensors up."""

    def of(names):
        sizes = [AXES.index(name) + 2 for name in names]
        return program.variable(tn.ones(sizes), list(names))

    for rank in range(1, len(AXES) + 1):
        x, names = of(AXES[:rank]), AXES[:rank]
        for dim in [*range(-rank, rank), *names]:
            yield f"{x}.sum({dim})"
            yield f"tn.max({x}, {dim}).indices"
        for dim in range(-min(rank + 1, len(AXES)), min(rank + 1, len(AXES))):
            yield f"{x}.unsqueeze({dim})"
        for first, second in itertools.product(range(rank), repeat=2):
            yield f"{x}.transpose({first}, {second - rank})"
            if first != second:
                yield f"tn.transpose({x}, {names[first]}, {names[second]})"
        for order in itertools.permutations(range(rank)):
            yield f"{x}.permute{order}" if rank > 1 else f"{x}.permute(0)"
        yield f"{x}.T"
        for start in range(rank + 1):
            yield f"{x} + {of(names[start:])}"
            yield f"tn.lt({of(names[start:])}, {x})"
    for left, right in [("ABC", "ABC"), ("ABC", "BC"), ("ABC", "C"), ("AB", "B"), ("A", "A")]:
        for one, other in (left, right), (right, left), (left, ""), ("", left):
            yield f"{of(one + 'DE')} @ {of(other + 'ED')}"


def dtype_patterns(program):
    """Each rule on each dtype, alone, with numbers and with other dtypes."""
    tensors = [program.variable(tn.ones(2, dtype=dtype), ["A"]) for dtype in CLASSES]
    for x in tensors:
        for rest in ".sin()", ".abs()", ".angle()", ".sum(0)", " + True", " * 2", " - 0.5", " / 2":
            yield x + rest
        for y in "bool_A", "int32_A", "float16_A", "float64_A", "complex64_A":
            yield from (f"{x} * {y}", f"tn.mul({x}, {y})", f"tn.true_divide({x}, {y})")


def vague_patterns(program):
    """An axis without a name is Any, which a search by name must not take for the one it wants."""
    for names in [None, "B", "C"], ["B", None, "C"], ["B", "C", None]:
        x = program.variable(tn.ones(2, 2, 2), names)
        yield from (f"{x}.sum(C)", f"tn.sum({x}, B)", f"{x}.transpose(C, B)", f"{x}.T", f"{x}.mT")


def misleading_patterns(program):
    """Arguments that change the axes, though they look like some that do not."""
    x = program.variable(tn.ones(2, 3), ["A", "B"])
    for options in "reduce=False", "None, False", "reduce=True", "size_average=False":
        yield f"tn.nn.functional.mse_loss({x}, {x}, {options})"
    array = "np.ones((4, 2, 3))"
    yield from (f"{x} + {array}", f"{x} / {array}")
    for reduce in "tn.any", "tn.tf.math.reduce_sum", "tn.tf.math.count_nonzero":
        yield from (f"{reduce}({x}{rest})" for rest in ("", ", ()", ", 0", ", B", ", 1, True"))
