"""Each operator as a primitive: `Softmax(axis=-1)(x)`. The constructor takes the parameters that
the table marks `init`, and a call takes the others."""

import inspect
import sys
from typing import TYPE_CHECKING, Any, ClassVar

from .._schema import decode, docstring, schema
from ..errors import ArgumentError


class Primitive:
    """Its settings are attributes. They are checked, with the inputs, at each call."""

    __signature__: ClassVar[inspect.Signature]
    _inputs: ClassVar[int]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        try:
            bound = self.__signature__.bind(*args, **kwargs)
        except TypeError as error:
            raise self._refusal(f"{error}; its settings are {self.__signature__}") from None
        bound.apply_defaults()
        vars(self).update(bound.arguments)

    @property
    def name(self) -> str:
        return type(self).__name__

    def _refusal(self, problem: str) -> ArgumentError:
        return ArgumentError(f"mindspore::{self.name}: {problem}")

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__signature__.parameters}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        settings = self._settings()
        if len(args) > self._inputs or not settings.keys().isdisjoint(kwargs):
            problem = f"a call takes at most {self._inputs} inputs"
            raise self._refusal(f"{problem}, and the constructor {self.__signature__}")
        return getattr(sys.modules[__package__], self.name)(*args, **kwargs, **settings)

    def __repr__(self) -> str:
        settings = (f"{name}={getattr(self, name)!r}" for name in self.__signature__.parameters)
        return f"{self.name}({', '.join(settings)})"


class _Seeded(Primitive):
    """Seeds start a sequence, which each call continues."""

    _calls = 0

    def _settings(self) -> dict[str, Any]:
        settings = super()._settings()
        if isinstance(settings["Seed1"], int) and (settings["Seed0"] or settings["Seed1"]):
            settings["Seed1"] ^= self._calls << 32
            self._calls += 1
        return settings


def _parameter(param: dict[str, Any]) -> inspect.Parameter:
    default = decode(param.get("default", inspect.Parameter.empty))
    return inspect.Parameter(
        param["name"], inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default
    )


def _names() -> list[str]:
    return [name for name in sys.modules[__package__].__all__ if name != "ops"]


def _primitive(name: str) -> Any:
    if name == "__all__":
        return ["Primitive", *_names()]
    if name not in _names():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    params = schema(f"mindspore::{name}")["overloads"][0]["params"]
    settings = inspect.Signature([_parameter(param) for param in params if param.get("init")])
    members = {
        "__module__": __name__,
        "__doc__": docstring(f"mindspore::{name}"),
        "__signature__": settings,
        "_inputs": len(params) - len(settings.parameters),
    }
    base = _Seeded if "Seed1" in settings.parameters else Primitive
    return globals().setdefault(name, type(name, (base,), members))


if TYPE_CHECKING:
    from .._stubs.primitives import *  # noqa: F403
else:
    __getattr__ = _primitive


def __dir__() -> list[str]:
    return sorted({*globals(), *_names()})
