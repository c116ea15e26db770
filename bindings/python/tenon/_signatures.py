"""What `inspect.signature` and `help` show of an operator, made from its schema when asked for."""

import keyword
from inspect import Parameter, Signature
from typing import Any

from ._schema import decode, schema

_Schema = dict[str, Any]


def _default(param: _Schema, in_dialect: bool) -> object:
    if "default" not in param:
        return Parameter.empty
    value = decode(param["default"])
    is_lone_int = param["tags"] == ["ints"] and len(value) == 1 and not in_dialect
    return value[0] if is_lone_int else value


def _takes_out(op: _Schema, overload: _Schema) -> bool:
    results = overload["results"]
    return not (
        op["in_place"]
        or "is" in results[0]
        or {"tensor", "tensors"}.isdisjoint(results[0]["tags"])
        or any("none" in result["tags"] for result in results)
    )


def _parameters(op: _Schema, overload: _Schema, as_method: bool) -> list[Parameter]:
    params = list(overload["params"])
    made: list[Parameter] = []
    if as_method:
        receiver = overload.get("receiver", params[0]["name"])
        params = [param for param in params if param["name"] != receiver]
        made.append(Parameter("self", Parameter.POSITIONAL_ONLY))
    by_keyword = has_gap = False
    for param in params:
        name, default = param["name"], _default(param, "::" in op["name"])
        # Python has no required parameter after an optional one, except by keyword.
        by_keyword |= param["keyword_only"] or (has_gap and "default" not in param)
        has_gap |= "default" in param
        if param["variadic"]:
            made.append(Parameter(name, Parameter.VAR_POSITIONAL))
        elif keyword.iskeyword(name):
            made.append(Parameter(f"{name}_", Parameter.POSITIONAL_ONLY, default=default))
            made = [each.replace(kind=Parameter.POSITIONAL_ONLY) for each in made]
        else:
            kind = Parameter.KEYWORD_ONLY if by_keyword else Parameter.POSITIONAL_OR_KEYWORD
            made.append(Parameter(name, kind, default=default))
    extras = ["out"] if not as_method and _takes_out(op, overload) else []
    extras += ["name"] if op["name"].startswith("mxnet::") else []
    taken = {each.name for each in made}
    extras = [name for name in extras if name not in taken]
    return made + [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in extras]


def _covers(wider: list[Parameter], narrower: list[Parameter]) -> bool:
    """Whether every call of `narrower` is one of `wider`, with the same meaning."""
    shared = [each for each in narrower if each.name != "out"]
    rest = wider[len(shared) :]
    return wider[: len(shared)] == shared and all(each.default is not each.empty for each in rest)


def signature(name: str, as_method: bool) -> Signature:
    """Of overloads that no one signature covers, it has the parameters with which all start."""
    op = schema(name)
    forms = [_parameters(op, overload, as_method) for overload in op["overloads"]]
    for form in forms:
        if all(other is form or _covers(form, other) for other in forms):
            return Signature(form)
    common = []
    for first, *others in zip(*forms, strict=False):
        if first.kind > Parameter.POSITIONAL_OR_KEYWORD or any(first != each for each in others):
            break
        common.append(first)
    rest = Parameter("args", Parameter.VAR_POSITIONAL), Parameter("kwargs", Parameter.VAR_KEYWORD)
    return Signature([*common, *rest])
