"""Calls near an entry's examples: with other dtypes, ranks, axes, names and options."""

import random
from itertools import takewhile

import tenon as tn

DTYPES = [getattr(tn, name) for name in tn.schema()["dtypes"]]
TAGS = {type(None): "none", bool: "bool", int: "int", float: "float", complex: "complex"}


def decode(value):
    match value:
        case list():
            return [decode(item) for item in value]
        case {"tensor": elements, "dtype": dtype}:
            return tn.tensor(decode(elements), dtype=getattr(tn, dtype))
        case {"dtype": dtype}:
            return getattr(tn, dtype)
        case {"float": text}:
            return float(text)
        case {"complex": parts}:
            return complex(*decode(parts))
    return value


def other_values(param):
    tags, text = param["tags"], param["type"]
    values = [*param.get("choices", ()), *([None] if "none" in tags else [])]
    values += DTYPES if "dtype" in tags else []
    values += [False, True] if "bool" in tags else []
    if text.startswith("Size") and "ints" in tags:
        values += [[], [-1], [2, -1], [1, 3], [2, 1, 2]]
    elif "int" in tags or "ints" in tags:
        values += [-2, -1, 0, 1, 2] if "int" in tags else [[], [0], [-1], [1, 0], [2, 0, 1]]
    values += [0.5, 2.0] if "float" in tags else []
    values += [1j] if "complex" in tags else []
    return values + ([tn.ones(1), tn.ones(2), tn.ones(2, 2)] if "tensor" in tags else [])


def convert(tensor, dtype):
    return (tensor.real if tensor.dtype.is_complex and not dtype.is_complex else tensor).to(dtype)


RESHAPINGS = (
    lambda tensor: tn.stack([tensor] * 3),
    lambda tensor: tn.stack([tensor] * 2, -1),
    lambda tensor: tensor[None],
    lambda tensor: tensor[0] if tensor.ndim and len(tensor) else tensor,
    lambda tensor: tensor[..., :1] if tensor.ndim else tensor,
    lambda tensor: tensor.flatten()[0] if tensor.numel() else tensor,
)


def vary(arguments, params, chance):
    """Changes one thing: an argument, or all the tensors that are like one."""
    tensors = [name for name, value in arguments.items() if isinstance(value, tn.Tensor)]
    kind = chance.choice(("value", "dtype", "shape")) if tensors else "value"
    if kind == "value":
        name = chance.choice(list(params))
        arguments[name] = chance.choice(other_values(params[name]) or [arguments[name]])
        return
    chosen = chance.choice(tensors)
    alike = [name for name in tensors if arguments[name].dtype is arguments[chosen].dtype]
    dtype, reshape = chance.choice(DTYPES), chance.choice(RESHAPINGS)
    for name in chance.choice(([chosen], alike, tensors)):
        tensor = arguments[name]
        arguments[name] = convert(tensor, dtype) if kind == "dtype" else reshape(tensor)


def named(value):
    if not isinstance(value, tn.Tensor):
        return value
    return value.named([f"back{value.ndim - at}" for at in range(value.ndim)])


def fits(value, param):
    tags = {*param["tags"], *param.get("accepts", ())}
    if isinstance(value, tn.Tensor):
        return "tensor" in tags or (value.ndim == 0 and bool(tags & {"int", "float", "bool"}))
    if isinstance(value, list):
        return bool(tags & {"ints", "floats", "tensors"})
    tag = "string" if isinstance(value, str) else TAGS.get(type(value), "dtype")
    return tag in tags or (tag == "int" and bool(tags & {"float", "ints"}))


def reaches(overload, leading, keywords):
    params = {param["name"]: param for param in overload["params"]}
    places = (name for name, param in params.items() if not param["keyword_only"])
    arguments = dict(zip(places, leading, strict=False)) | keywords
    if len(arguments) < len(leading) + len(keywords):
        return False
    return arguments.keys() <= params.keys() and all(
        fits(arguments[name], param) if name in arguments else "default" in param
        for name, param in params.items()
    )


def is_positional(param):
    return "default" not in param and not param["keyword_only"]


def varied_calls(op, overload, count):
    """Yields the arguments and the results of those of `count` tries that succeed."""
    params = {param["name"]: param for param in overload["params"]}
    earlier = op["overloads"][: op["overloads"].index(overload)]
    defaults = {
        name: decode(param["default"]) for name, param in params.items() if "default" in param
    }
    positional = list(takewhile(lambda name: is_positional(params[name]), params))
    chance = random.Random(op["name"])
    for _ in range(count):
        example = chance.choice(overload["examples"])
        arguments = defaults | {name: decode(value) for name, value in example["args"].items()}
        for _ in range(chance.randrange(5)):
            vary(arguments, params, chance)
        if chance.random() < 0.3:
            arguments = {name: named(value) for name, value in arguments.items()}
        leading = [arguments[name] for name in positional]
        keywords = {name: value for name, value in arguments.items() if name not in positional}
        if keywords.get("inplace") or any(reaches(other, leading, keywords) for other in earlier):
            continue
        try:
            results = tn.call(op["name"], *leading, **keywords)
        except tn.TenonError:
            continue
        yield arguments, results_by_name(overload, results)


def results_by_name(overload, results):
    names = [result["name"] for result in overload["results"]]
    if len(names) == 1 or isinstance(results, tn.Tensor):
        return {names[0]: results}
    return dict(zip(getattr(results, "_fields", names), results, strict=False))
