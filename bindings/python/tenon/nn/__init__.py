"""Layers, and the containers that hold their parameters, as in `torch.nn`.

The layers without weights come from the `module` clauses of the table. All but `functional` and the
parameters are loaded when first used, so that a program of plain functions starts quickly.
"""

import importlib as _importlib
import typing as _typing

from . import functional as functional
from . import parameter as parameter
from .parameter import Buffer as Buffer
from .parameter import Parameter as Parameter

if _typing.TYPE_CHECKING:
    from .._stubs.layers import *  # noqa: F403
    from . import init as init
    from . import utils as utils
    from ._layers import *  # noqa: F403

_SUBMODULES = "init", "utils"

Buffer.__module__ = Parameter.__module__ = __name__  # which pickles hold


def _load_layers() -> None:
    layers = _importlib.import_module("._layers", __name__)
    members = {name: getattr(layers, name) for name in layers.__all__}
    names = ["Buffer", "Parameter", "functional", "parameter", *_SUBMODULES, *members]
    globals().update(members | globals(), __all__=names)


def _find(name: str) -> _typing.Any:
    if name in _SUBMODULES:
        return _importlib.import_module(f".{name}", __name__)
    # Importing a private submodule asks for it here first.
    if name == "__all__" or not name.startswith("_"):
        _load_layers()
    if name not in globals():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals()[name]


if not _typing.TYPE_CHECKING:
    __getattr__ = _find


def __dir__() -> list[str]:
    _load_layers()
    return sorted({*globals(), *_SUBMODULES})
