"""Makes the class that an entry's `module` clause describes."""

import json
import keyword
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from .. import _core, _namespaces
from .._schema import decode
from ..errors import ArgumentError, InvalidValueError
from ._module import Module

_Schema = dict[str, Any]

# The settings that `repr` shows, where PyTorch departs from the rule in `_Layer.extra_repr`.
_SHOWN = {
    r".*Loss|.*(Distance|Similarity)|Fractional.*|Hard(sigmoid|swish)": "",
    r".*Dropout.*": "p={p}, inplace={inplace}",
    r"(Hard|Soft)shrink": "{lambd}",
    r"(Log)?Softm(ax|in)": "dim={dim}",
    r"Adaptive.*": "output_size={output_size}",
    r"AvgPool.d": "kernel_size={kernel_size}, stride={stride}, padding={padding}",
    r"MaxPool.d": "kernel_size={kernel_size}, stride={stride}, padding={padding}, "
    "dilation={dilation}, ceil_mode={ceil_mode}",
    r"LPPool.d": "norm_type={norm_type}, kernel_size={kernel_size}, stride={stride}, "
    "ceil_mode={ceil_mode}",
    r"LocalResponseNorm": "{size}, alpha={alpha}, beta={beta}, k={k}",
}


class _Layer(Module):
    """Keeps some arguments of an operator as attributes, and is called with the others."""

    _settings: tuple[str, ...]
    _table_name: str | None  # of a built-in class

    def extra_repr(self) -> str:
        """Shows each setting, unless it is None, False or a tensor."""
        for pattern, shown in _SHOWN.items():
            if re.fullmatch(pattern, self._table_name or ""):
                return shown.format_map(vars(self))
        values = ((name, vars(self)[name]) for name in self._settings if name not in self._buffers)
        return ", ".join(f"{n}={v!r}" for n, v in values if v is not None and v is not False)


def _defaults(items: list[_Schema], params: dict[str, _Schema]) -> tuple[Any, ...]:
    def default(item: _Schema) -> Any:
        value = decode(item["default"])
        is_lone_int = params[item["param"]]["tags"] == ["ints"] and len(value) == 1
        return value[0] if is_lone_int else value

    return tuple(default(item) for item in items if "default" in item)


def _keeping(setting: _Schema, param: _Schema) -> str:
    """The statement of the constructor that keeps one setting."""
    name = value = setting["name"]
    if "otherwise" in setting:
        value = f"{setting['otherwise']} if {name} is None else {name}"
    if set(param["tags"]) - {"none"} == {"tensor"}:
        return f"self.register_buffer({name!r}, {value})"
    return f"self.{name} = {value}"


def _call(layer: _Schema, params: dict[str, _Schema]) -> str:
    """The call of the operator, with as few keywords as may be, since they take longer."""
    values = {item["param"]: item["name"] for item in layer["inputs"]}
    values |= {item["param"]: f"self.{item['name']}" for item in layer["settings"]}
    values |= {"training": "self.training"} if layer["training"] else {}
    arguments, by_name = [], False
    for name, param in params.items():
        by_name |= param["keyword_only"] or name not in values
        if name in values:
            arguments.append(f"{name}={values[name]}" if by_name else values[name])
    return f"_operator({', '.join(arguments)})"


def _check_names(layer: _Schema) -> None:
    for item in layer["settings"] + layer["inputs"]:
        name = item["name"]
        hides_member = item in layer["settings"] and (hasattr(Module, name) or name == "training")
        reserved = keyword.iskeyword(name) or name in ("self", "_operator", "_Module")
        if hides_member or reserved or not name.isidentifier():
            raise InvalidValueError(
                f"{layer['name']}: a module cannot use the name {name!r}; rename it with 'as'"
            )


def _make(function: Callable[..., Any], overload: _Schema, home: str) -> type[Module]:
    """The methods are compiled, as a dataclass's are, so that they have true signatures and take
    no longer than hand-written ones. Only names that are checked above go into their source."""
    layer = overload["module"]
    _check_names(layer)
    settings, inputs = layer["settings"], layer["inputs"]
    params = {param["name"]: param for param in overload["params"]}
    source = f"""
def __init__(self, {", ".join(item["name"] for item in settings)}):
    _Module.__init__(self)
    {"; ".join(_keeping(item, params[item["param"]]) for item in settings)}
def forward(self, {", ".join(item["name"] for item in inputs)}):
    return {_call(layer, params)}
"""
    members: dict[str, Any] = {}
    scope = {"__name__": home, "_operator": function, "_Module": Module}
    exec(compile(source, f"<module {layer['name']}>", "exec"), scope, members)
    for name, items in (("__init__", settings), ("forward", inputs)):
        members[name].__defaults__ = _defaults(items, params)
        members[name].__qualname__ = f"{layer['name']}.{name}"
    members.update(
        __module__=home,
        __doc__=f"Calls `{overload['name']}`.\n\n{overload['doc']}",
        _settings=tuple(item["name"] for item in settings),
        _table_name=layer["name"] if "c_name" in overload else None,
    )
    return type(layer["name"], (_Layer,), members)


def _with_modules(name: str) -> list[_Schema]:
    text = _core.schema_json(name)
    overloads = json.loads(text)["overloads"] if '"module":' in text else []
    return [overload for overload in overloads if "module" in overload]


def built_in_classes() -> Iterator[type[Module]]:
    for name in _core.table_functions():
        for overload in _with_modules(name):
            if overload["name"] == name and "c_name" in overload:
                function: Any = _namespaces.find(name, as_method=False)
                yield _make(function, overload, "tenon.nn")


def module_class(operator: Callable[..., Any]) -> type[Module]:
    """The class that the `module` clause of an operator from `tenon.define` describes.

    Its instances can be pickled if the calling module holds it under its own name.
    """
    if not isinstance(operator, type(_core.find_function("add"))):
        raise ArgumentError(f"module_class: expected an operator, got {type(operator).__name__}")
    overloads = _with_modules(operator.__qualname__)
    if not overloads:
        raise InvalidValueError(f"module_class: {operator.__qualname__} has no module clause")
    return _make(operator, overloads[-1], sys._getframe(1).f_globals.get("__name__", "__main__"))
