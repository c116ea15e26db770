"""What the schema's shape and dtype rules say of a call, worked out apart from the library."""

import numpy as np

import tenon as tn

CATEGORIES = {"bool": 0, "uint8": 1, "int": 1, "float": 2, "bfloat": 2, "complex": 3}
NUMBERS = {bool: "bool", int: "int64", float: "float32", complex: "complex64"}
PARTS = {"complex64": "float32", "complex128": "float64"}


def name_of(dtype):
    return str(dtype).removeprefix("tenon.")


def category(dtype):
    return next(rank for start, rank in CATEGORIES.items() if dtype.startswith(start))


def promote_pair(a, b):
    if a is None or b is None or a == b:
        return a or b
    low, high = sorted((a, b), key=category)
    if category(low) < min(category(high), 2):
        return high
    wide = ("float32" if "float16" in each else each for each in (a, b))
    return np.promote_types(*wide).name


def outrank(higher, lower):
    if higher is None or lower is None or category(lower) <= category(higher):
        return higher or lower
    return promote_pair(higher, "complex64") if category(higher) == 2 else lower


def promote(operands):
    tiers = [None, None, None]
    for operand in operands:
        if isinstance(operand, tn.Tensor):
            tier, dtype = int(operand.ndim == 0), name_of(operand.dtype)
        else:
            tier, dtype = 2, NUMBERS.get(type(operand))
        tiers[tier] = promote_pair(tiers[tier], dtype)
    return outrank(tiers[0], outrank(tiers[1], tiers[2]))


def dtype_by(rule, arguments):
    """None if the rule does not say."""
    if (chosen := arguments.get(rule.get("override"))) is not None:
        return name_of(chosen)
    if "params" not in rule:
        return rule.get("fixed")
    dtype = promote(arguments[name] for name in rule["params"])
    if dtype is not None and category(dtype) < 2:
        dtype = {"float": "float32", "widen": "int64"}.get(rule["rule"].split()[0], dtype)
    return PARTS.get(dtype, dtype) if "real" in rule["rule"] else dtype


def axes_of(operand):
    """Each is its size and its name."""
    is_tensor = isinstance(operand, tn.Tensor)
    return list(zip(operand.shape, operand.names, strict=True)) if is_tensor else []


def as_list(ints):
    return ints if isinstance(ints, list) else [ints]


def unnamed(sizes):
    return [(size, ...) for size in sizes]


def broadcast(*operands):
    axes = []
    for back in range(max(map(len, operands)), 0, -1):
        column = [each[-back] for each in operands if len(each) >= back]
        (size,) = np.broadcast_shapes(*((size,) for size, _ in column))
        axes.append((size, next((name for _, name in column if name), None)))
    return axes


def matmul(left, right):
    assert left[-1][0] == right[-min(len(right), 2)][0], "the rule refuses these sizes"
    return broadcast(left[:-2], right[:-2]) + left[-2:-1] + (right[-1:] if len(right) > 1 else [])


def reduction(input, dim=None, keepdim=False):
    every = dim is None or dim == []
    gone = range(len(input)) if every else [at % max(len(input), 1) for at in as_list(dim)]
    if keepdim:
        return [(1, axis[1]) if at in gone else axis for at, axis in enumerate(input)]
    return [axis for at, axis in enumerate(input) if at not in gone]


def strict_reduction(input, dim, keepdim):
    return input if dim == [] else reduction(input, dim, keepdim)


def transpose(input, first, second):
    axes = list(input)
    if axes:
        axes[first], axes[second] = input[second], input[first]
    return axes


def unsqueeze(input, dim):
    at = dim % (len(input) + 1)
    return [*input[:at], (1, None), *input[at:]]


SHAPES = {
    "scalar": list,
    "identity": lambda input: input,
    "broadcast": broadcast,
    "matmul": matmul,
    "linear": lambda input, weight: matmul(input, weight[::-1]),
    "reduction": reduction,
    "strict_reduction": strict_reduction,
    "creation": lambda size: unnamed(as_list(size)),
    "reshape": lambda input, shape: unnamed(
        np.empty([size for size, _ in input]).reshape(shape).shape
    ),
    "transpose": transpose,
    "permute": lambda input, dims: [input[at] for at in as_list(dims)],
    "reverse": lambda input: input[::-1],
    "adjoint": lambda input: input[:-2] + input[-2:][::-1],
    "unsqueeze": unsqueeze,
    "loss": lambda reduction, reduce=None: None if reduction == "none" or reduce is False else [],
}


def axes_by(rule, arguments, params):
    """None if the rule does not say. A name is `...` where it does not say that."""
    values = (
        axes_of(arguments[name]) if "tensor" in params[name]["tags"] else arguments[name]
        for name in rule["params"]
    )
    return SHAPES[rule["rule"]](*values)


def shape_holds(rule, arguments, params, result):
    expected = axes_by(rule, arguments, params)
    if expected is None:
        return True
    return len(expected) == result.ndim and all(
        size == actual[0] and name in (..., actual[1])
        for (size, name), actual in zip(expected, axes_of(result), strict=True)
    )


def dtype_holds(rule, arguments, result):
    return dtype_by(rule, arguments) in (None, name_of(result.dtype))
