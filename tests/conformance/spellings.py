"""The ways to call an OpInfo's operator, each expressed so that it works in either library."""

import types
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import torch
from torch.testing._internal.opinfo.core import AliasInfo

import tenon as tn

from .crossing import lookup

# Also functions of `torch` itself, which the OpInfos do not list as aliases.
TOP_LEVEL_TOO = {"celu", "hardshrink", "prelu", "relu", "rrelu", "selu", "threshold"}

# OpInfos that go by a private name of a public function.
PUBLIC_NAMES = {"_segment_reduce": "segment_reduce"}


@dataclass
class Spelling:
    label: str
    kind: str  # "function", "method" or "in-place"
    bind: Callable  # takes a library and gives what to call
    is_alias: bool


def is_lambda(function):
    return getattr(function, "__name__", "") == "<lambda>"


def rebound(function):
    """OpInfos adapt some operators with a lambda over the global `torch`. This gives the same
    lambda over another library, without the reseeding that would freeze a random operator."""

    def bind(library):
        names = {"torch": library, "wrapper_set_seed": lambda op, *args, **kw: op(*args, **kw)}
        names["__builtins__"] = __builtins__  # A warning raised in the lambda's frame needs them.
        return types.FunctionType(
            function.__code__, names, None, function.__defaults__, function.__closure__
        )

    return bind


def with_keywords(bind, keywords, library):
    return partial(bind(library), **keywords)


def in_aten_or_tenon(aten_operator, name, library):
    """For an operator that PyTorch offers only under torch.ops.aten."""
    return aten_operator if library is torch else lookup(library, name)


def attribute_called(name, function):
    """Where in a library the operator `name` lives: "add", or "Tensor.view" for a method."""
    if not is_lambda(function):
        return name if callable(lookup(torch, name)) else f"Tensor.{name}"
    used = function.__code__.co_names
    if "torch" in used and "Tensor" not in used:
        return name
    return f"Tensor.{name}_" if f"{name}_" in used else f"Tensor.{name}"


def entries_of(info):
    """The OpInfo and its aliases."""
    short_name = info.name.removeprefix("nn.functional.")
    return [info, *info.aliases, *([AliasInfo(short_name)] if short_name in TOP_LEVEL_TOO else [])]


def names_of(info):
    return [PUBLIC_NAMES.get(entry.name, entry.name) for entry in entries_of(info)]


def spellings_of(info):
    """Every form of `info`, and of its aliases, whose name Tenon offers."""
    found = []
    for entry in entries_of(info):
        name, is_alias = PUBLIC_NAMES.get(entry.name, entry.name), entry is not info
        attribute = attribute_called(name, entry.op)
        if lookup(tn, attribute) is None:
            continue
        if lookup(torch, attribute) is None and not is_lambda(entry.op):
            bind = partial(in_aten_or_tenon, entry.op, name)
            found.append(Spelling(name, "function", bind, is_alias))
            continue
        is_function = attribute == name
        bind = rebound(entry.op) if is_lambda(entry.op) else attrgetter(attribute)
        found.append(Spelling(attribute, "function", bind, is_alias))
        for kind, variant, method in (
            ("method", entry.method_variant if is_function else None, name),
            ("in-place", entry.inplace_variant, f"{name}_"),
        ):
            if is_lambda(variant):
                found.append(Spelling(f"{name} {kind}", kind, rebound(variant), is_alias))
            elif isinstance(variant, partial):
                bind_with = partial(with_keywords, bind, variant.keywords)
                found.append(Spelling(f"{name} {kind}", kind, bind_with, is_alias))
            elif variant is not None:
                method_name = method if hasattr(torch.Tensor, method) else variant.__name__
                label = f"Tensor.{method_name}"
                found.append(Spelling(label, kind, attrgetter(label), is_alias))
    return found
