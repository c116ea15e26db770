"""What the functions of `mxnet.nd` take beyond their entries' parameters."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from .. import _core
from .._core import Tensor
from .._schema import schema
from .autograd import is_training


def dtype_name(dtype: Any) -> Any:
    """What NumPy takes for a dtype goes by its name, which the table reads. All else stays."""
    if not isinstance(dtype, type):
        return dtype.name if isinstance(getattr(dtype, "kind", None), str) else dtype
    if dtype.__module__ == "numpy":
        return dtype(0).dtype.name
    return {float: "float64", int: "int64"}.get(dtype, dtype.__name__)


def _custom_keywords(keywords: dict[str, Any]) -> dict[str, Any]:
    """`Custom` takes any keyword, and hands on the text of its value."""
    import json  # here, since it is slow to import

    own = {key: keywords.pop(key) for key in ("op_type", "training", "out") if key in keywords}
    texts = {key: str(value).removeprefix("tenon.") for key, value in keywords.items()}
    return (
        {"attributes": json.dumps(texts)} | own if set(texts) != {"attributes"} else keywords | own
    )


@cache
def _taken_from_out(name: str) -> dict[str, int]:
    """The places of the parameters that `out` stands in for, in an operator that has no input."""
    params = schema(name)["overloads"][0]["params"]
    if any({"tensor", "tensors"} & {*each["tags"]} for each in params):
        return {}
    return {
        each["name"]: place
        for place, each in enumerate(params)
        if each["name"] == "shape" or "dtype" in each["tags"]
    }


def _unshared(results: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """An entry gives a view where it can, but MXNet's users count on a result of their own."""
    if isinstance(results, (list, tuple)):
        return type(results)([_unshared(result, args, kwargs) for result in results])
    return results.clone() if _core.mxnet_is_view(results, args, kwargs) else results


def like_mxnet(name: str, operator: Any) -> Callable[..., Any]:
    """`operator`, taking `name=`, which names nothing in MXNet either, and following the mode. A
    new array has the shape and dtype of `out`, unless they are given."""

    @cache
    def has_mode() -> bool:
        return any(each["name"] == "training" for each in schema(name)["overloads"][0]["params"])

    @cache
    def has_dtype() -> bool:
        params = schema(name)["overloads"][0]["params"]
        return any("dtype" in each["tags"] for each in params)

    def follow_out(positional_count: int, keywords: dict[str, Any]) -> None:
        for key, place in _taken_from_out(name).items():
            if place >= positional_count and keywords.get(key) is None:
                keywords[key] = getattr(keywords["out"], key)

    is_custom = name.endswith(("::Custom", "::_npi_Custom"))

    @wraps(operator, assigned=())
    def function(*args: Any, name: str | None = None, **kwargs: Any) -> Any:
        if "out" in kwargs and isinstance(kwargs["out"], Tensor):
            follow_out(len(args), kwargs)
        if has_dtype():
            args = tuple(map(dtype_name, args))
            kwargs = {key: dtype_name(value) for key, value in kwargs.items()}
        elif "dtype" in kwargs:
            kwargs["dtype"] = dtype_name(kwargs["dtype"])
        if has_mode() and is_training():
            kwargs.setdefault("training", True)
        results = operator(*args, **(_custom_keywords(kwargs) if is_custom else kwargs))
        if kwargs.get("out") is not None:
            return results
        return _unshared(results, args, kwargs)

    function.__name__ = function.__qualname__ = name.rpartition("::")[2]
    function.__module__, function.__doc__ = "tenon.mxnet.nd", operator.__doc__
    return function
