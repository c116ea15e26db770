"""Prints, as JSON, what the examples of the named operators give, with three orders of gradients.

It calls no other operator, so it runs on any build that has those.
"""

import json
import math
import sys

import numpy as np

import tenon as tn

ORDERS = 3


def value_of(literal):
    if isinstance(literal, dict) and "tensor" in literal:
        return tn.tensor(value_of(literal["tensor"]), dtype=getattr(tn, literal["dtype"]))
    if isinstance(literal, dict) and "dtype" in literal:
        return getattr(tn, literal["dtype"])
    if isinstance(literal, dict):
        return (
            float(literal["float"])
            if "float" in literal
            else complex(*map(value_of, literal["complex"]))
        )
    if isinstance(literal, list):
        return [value_of(item) for item in literal]
    return literal


def tensors_in(value):
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if isinstance(value, tn.Tensor) else []


def plain(value):
    if isinstance(value, tn.Tensor):
        dense = value if value.layout == tn.strided else tn.call("to_dense", value)
        return [str(value.dtype), list(value.shape), plain(dense.tolist())]
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return [value.real, value.imag] if isinstance(value, complex) else value


def seed_for(output):
    """A tracked gradient, so that the next order differentiates even a linear backward."""
    values = np.cos(np.arange(math.prod(output.shape))).reshape(tuple(output.shape))
    return tn.tensor(values.tolist(), dtype=output.dtype).requires_grad_()


def gradients_of(outputs, inputs):
    for _ in range(ORDERS):
        outputs = [each for each in tensors_in(outputs) if each.requires_grad and each.numel()]
        if not outputs:
            return
        seeds = [seed_for(output) for output in outputs]
        outputs = tn.autograd.grad(outputs, inputs, seeds, create_graph=True, allow_unused=True)
        inputs = inputs + seeds
        yield plain(outputs)


def trace(name, overload, example):
    """The result and then each order of gradients, as far as they go."""
    args = {key: value_of(literal) for key, literal in example["args"].items()}
    written = {param["name"] for param in overload["params"] if param["written"]}
    tn.manual_seed(0)
    if "expected" in example or overload["random"]:
        yield plain(tn.call(name, **args))
    if written or "expected" not in example:
        return
    wanted = {param for case in overload["cases"] for param in case["differentiable"]}
    inputs = tensors_in([args[key] for key in args if key in wanted])
    inputs = [x.requires_grad_() for x in inputs if tn.is_floating_point(x) or tn.is_complex(x)]
    yield from gradients_of(tn.call(name, **args), inputs)


def record(name):
    for overload in tn.schema(name)["overloads"]:
        for example in overload["examples"] if overload["name"] == name else []:
            steps = []
            try:
                steps.extend(trace(name, overload, example))
            except tn.TenonError as error:
                steps.append({"error": str(error)})
            yield example["text"], steps


if __name__ == "__main__":
    json.dump({text: steps for name in sys.argv[1:] for text, steps in record(name)}, sys.stdout)
