"""The examples of the table's entries, as functions of their tensors."""

from dataclasses import dataclass

import tenon as tn


def _decode(value, tensors):
    """A tensor becomes its position in `tensors`."""
    match value:
        case list():
            return [_decode(item, tensors) for item in value]
        case {"tensor": elements, "dtype": dtype}:
            tensors.append(tn.tensor(_decode(elements, []), dtype=getattr(tn, dtype)))
            return _Slot(len(tensors) - 1)
        case {"dtype": dtype}:
            return getattr(tn, dtype)
        case {"float": text}:
            return float(text)
        case {"complex": parts}:
            return complex(*_decode(parts, []))
    return value


@dataclass
class _Slot:
    position: int


def _filled(value, tensors):
    if isinstance(value, list):
        return [_filled(item, tensors) for item in value]
    return tensors[value.position] if isinstance(value, _Slot) else value


class Example:
    def __init__(self, name, overload, example):
        self.name, self.text, self.tensors = name, example["text"], []
        self.kinds = {case["kind"] for case in overload["cases"]}
        self.keeps_integers = any(
            "int64" in case["dtypes"] and "float" not in case.get("dtype_rule", "")
            for case in overload["cases"]
        )
        self.params = {param["name"]: param for param in overload["params"]}
        self.arguments = {key: _decode(arg, self.tensors) for key, arg in example["args"].items()}
        takes_device = any(param["type"].startswith("Device") for param in overload["params"])
        self.can_be_placed = takes_device or bool(self.tensors)

    def asks_for(self, dtype):
        return dtype in self.text or any(dtype in str(tensor.dtype) for tensor in self.tensors)

    def __call__(self, device, *tensors):
        """The results as a list, in which a number is a tensor. What is written is copied first."""
        arguments = {key: _filled(arg, tensors) for key, arg in self.arguments.items()}
        for key, param in self.params.items():
            if param["written"] and isinstance(arguments.get(key), tn.Tensor):
                arguments[key] = arguments[key].detach().clone()
            if param["type"].startswith("Device") and (key in arguments or not tensors):
                arguments[key] = device
        result = tn.call(self.name, **arguments)
        results = result if isinstance(result, list | tuple) else [result]
        return [
            item if item is None or isinstance(item, tn.Tensor) else tn.tensor(item, device=device)
            for item in results
        ]


def all_examples():
    """By the name of their entry. Aliases and in-place forms are left out."""
    found = {}
    for op in tn.schema()["ops"]:
        for overload in op["overloads"]:
            if overload["name"] == op["name"]:
                examples = (Example(op["name"], overload, each) for each in overload["examples"])
                found.setdefault(op["name"], []).extend(examples)
    return found
