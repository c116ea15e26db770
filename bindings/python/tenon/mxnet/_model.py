"""A model from MXNet's two files. The library reads, runs and saves it."""

import os
from collections.abc import Iterable, Iterator
from types import MappingProxyType
from typing import Any, Self

from .. import _core
from .._core import Tensor
from .._creation import tensor
from .._files import Path, _encoded
from ..errors import ArgumentError, FileError, InvalidValueError, MissingFileError
from .autograd import is_recording, is_training


def _as_input(value: Any) -> Tensor:
    """What is not a tensor yet becomes float32, as in `mx.nd.array`."""
    return value if isinstance(value, Tensor) else tensor(value, dtype=_core.float32)


def _as_spec(value: Any) -> Tensor:
    if isinstance(value, str):
        return _core.tensor_of_spec(value)
    if isinstance(value, Tensor):
        return value
    described: Tensor = _core.call("empty", getattr(value, "shape", value), device="meta")
    return described


def _as_names(names: str | Iterable[str]) -> tuple[str, ...]:
    listed = (names,) if isinstance(names, str) else tuple(names)
    if not all(isinstance(name, str) for name in listed):
        raise ArgumentError(f"mxnet: outputs must be names of layers, got {listed!r}")
    return listed


class Model:
    """What `load` gives. Call it with its inputs, by name or in order, for a list of outputs.

    `inputs`, `labels`, `outputs` and `layers` are lists of names. `arg_params` and `aux_params` are
    mappings of the weights and the auxiliary states, whose tensors may be changed in place.
    `lr_mult` and `wd_mult` have each weight's factors from the graph, for `param_groups`.

    A call records gradients after `train()`, within `autograd.record()`, or if an input requires
    them. Otherwise it takes the quickest way.
    """

    __module__ = "tenon.mxnet"

    def __init__(self, handle: object) -> None:
        self._handle = handle
        self.training = False
        self.inputs, self.labels, self.outputs, self.layers = _core.mxnet_names(handle)
        weights = _core.mxnet_weights(handle)
        self.arg_params = MappingProxyType({name: x for name, x, aux, *_ in weights if not aux})
        self.aux_params = MappingProxyType({name: x for name, x, aux, *_ in weights if aux})
        self.lr_mult = {name: factor for name, _, aux, factor, _ in weights if not aux}
        self.wd_mult = {name: factor for name, _, aux, _, factor in weights if not aux}

    def _named(self, ordered: tuple[Any, ...], named: dict[str, Any]) -> list[tuple[str, Any]]:
        names = self.inputs + self.labels
        if len(ordered) > len(names):
            raise ArgumentError(f"mxnet: the model takes {names}, got {len(ordered)} inputs")
        if twice := named.keys() & names[: len(ordered)]:
            raise ArgumentError(f"mxnet: the input {min(twice)!r} is given twice")
        pairs = [*zip(names, ordered, strict=False), *named.items()]
        return [(name, value) for name, value in pairs if value is not None]

    def __call__(self, /, *ordered: Any, **named: Any) -> list[Tensor]:
        inputs = tuple((name, _as_input(value)) for name, value in self._named(ordered, named))
        training, record = self.training or is_training(), self.training or is_recording()
        return list(_core.mxnet_run(self._handle, inputs, training, record))

    def infer(self, /, *ordered: Any, **named: Any) -> dict[str, Tensor]:
        """Every variable and every layer's outputs, on the meta device.

        An input is a shape, a spec such as "f32[batch,3,224,224]", or a tensor.
        """
        inputs = tuple((name, _as_spec(value)) for name, value in self._named(ordered, named))
        return _core.mxnet_infer(self._handle, inputs)

    def select(self, *outputs: str) -> "Model":
        """A model that gives these layers, and shares its weights with this one."""
        return Model(_core.mxnet_select(self._handle, _as_names(outputs))).train(self.training)

    def train(self, mode: bool = True) -> Self:
        """Has calls record gradients, drop out and use the batch's statistics."""
        self.training = mode
        return self

    def eval(self) -> Self:
        return self.train(False)

    def named_parameters(self) -> Iterator[tuple[str, Tensor]]:
        return iter(self.arg_params.items())

    def parameters(self) -> Iterator[Tensor]:
        """The weights, for an optimiser. To freeze one, call its `requires_grad_(False)`."""
        return iter(self.arg_params.values())

    def param_groups(self, lr: float, weight_decay: float = 0) -> list[dict[str, Any]]:
        """The weights, for an optimiser, in groups whose settings are these times `lr_mult` and
        `wd_mult`."""
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, weight in self.arg_params.items():
            settings = lr * self.lr_mult[name], weight_decay * self.wd_mult[name]
            groups.setdefault(settings, []).append(weight)
        return [
            {"params": weights, "lr": rate, "weight_decay": decay}
            for (rate, decay), weights in groups.items()
        ]

    def save(self, symbol_path: Path | None, params_path: Path | None) -> None:
        """Writes the two files that MXNet loads, or one of them."""
        paths = [None if p is None else _encoded("save", p) for p in (symbol_path, params_path)]
        _core.mxnet_save(self._handle, paths[0], paths[1])

    def __repr__(self) -> str:
        return f"<tenon.mxnet.Model of {len(self.layers)} layers: {self.inputs} -> {self.outputs}>"


def load(
    symbol_path: Path,
    params_path: Path | None = None,
    *,
    outputs: str | Iterable[str] | None = None,
    fold: bool = True,
) -> Model:
    """The model of a symbol.json file, with the weights of a .params file or any that `load` reads.

    `outputs` names layers to give in place of the graph's own. With `fold=False`, batch
    normalisation is not folded into cached weights, which miss a write through a NumPy view.
    """
    if not hasattr(_core, "mxnet_load"):
        raise InvalidValueError("mxnet.load: this Tenon was built without TENON_DIALECT_MXNET")
    symbol = _encoded("mxnet.load", symbol_path)
    params = None if params_path is None else _encoded("mxnet.load", params_path)
    names = None if outputs is None else _as_names(outputs)
    try:
        return Model(_core.mxnet_load(symbol, params, names, not fold))
    except FileError as error:
        if all(path is None or os.path.exists(path) for path in (symbol, params)):
            raise
        raise MissingFileError(*error.args) from None
