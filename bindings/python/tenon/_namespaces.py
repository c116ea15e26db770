"""Places the table's operators in modules and on Tensor."""

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType

from . import _core

# A dialect lies where its own framework keeps those operators; by default, under its own name.
_DIALECT_MODULES = {"mxnet": "mxnet.nd", "tf": "tf.math"}

# For each deferred subpackage, the functions that await its import.
_waiting: dict[str, dict[str, object]] = {}


def _locate(name: str) -> tuple[str, str]:
    """The module and attribute for a name in the table."""
    dialect, _, path = name.rpartition("::")
    if dialect:
        path = f"{_DIALECT_MODULES.get(dialect, dialect)}.{path}"
    module, _, attribute = f"tenon.{path}".rpartition(".")
    return module, attribute


def _package(name: str) -> str:
    return name.partition("::")[0].partition(".")[0]


def _publish(module: ModuleType, attribute: str, value: object) -> None:
    members = vars(module)
    if attribute not in members:
        members[attribute] = value
        if not attribute.startswith("_"):
            members["__all__"].append(attribute)


def _namespace(name: str) -> ModuleType:
    """The module `name`, which is made if the package has no file for it."""
    if name in sys.modules:
        return sys.modules[name]
    parent_name, _, attribute = name.rpartition(".")
    parent = _namespace(parent_name)
    try:
        importlib.import_module(name)
        parent.__all__.append(attribute)
        return sys.modules[name]
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
    module = sys.modules[name] = ModuleType(name, f"The table's operators in {name}.")
    spec = ModuleSpec(name, None, is_package=True)
    vars(module).update(__spec__=spec, __package__=name, __path__=[], __all__=[])
    _publish(parent, attribute, module)
    return module


def _method_name(name: str) -> str:
    return name.rpartition(".")[2]


def install_functions(package: str, wrap: Callable[[str, object], object] | None = None) -> None:
    """Adds the functions of a deferred subpackage, which calls this as it is imported."""
    for name, function in _waiting.pop(package, {}).items():
        module, attribute = _locate(name)
        _publish(_namespace(module), attribute, wrap(name, function) if wrap else function)


def install_operators(deferred: tuple[str, ...]) -> None:
    """Adds each operator wherever its name is still free, but for those in `deferred`."""
    for name, function in _core.table_functions().items():
        package = _package(name)
        _waiting.setdefault(package if package in deferred else "", {})[name] = function
    install_functions("")
    members = vars(_core.Tensor)
    for name, method in _core.table_methods().items():
        attribute = _method_name(name)
        if attribute not in members:
            setattr(_core.Tensor, attribute, method)


def find(name: str, as_method: bool) -> object:
    """The operator of that name, built in or defined. Pickles refer to this function."""
    if as_method:
        return getattr(_core.Tensor, _method_name(name))
    module, attribute = _locate(name)
    if (package := _package(name)) in _waiting:
        importlib.import_module(f"tenon.{package}")
    installed = getattr(sys.modules.get(module), attribute, None)
    is_it = getattr(installed, "__qualname__", None) == name
    return installed if is_it else _core.find_function(name)
