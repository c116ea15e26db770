"""Recurrent networks over whole sequences, and their single steps."""

from collections.abc import Sequence
from typing import Any, ClassVar

from .. import _core
from .._core import Tensor
from ..errors import ArgumentError, InvalidValueError, ShapeError
from ._module import Device, DType, Module
from ._weights import add_blank, blank, draw_within, is_batched, show_changed

# By the name of the operator.
_GATES = {"rnn_tanh": 1, "rnn_relu": 1, "gru": 3, "lstm": 4}


def _elman(nonlinearity: str) -> str:
    if nonlinearity not in ("tanh", "relu"):
        raise InvalidValueError(f"nonlinearity must be 'tanh' or 'relu', got {nonlinearity!r}")
    return f"rnn_{nonlinearity}"


class _Recurrent(Module):
    def __init__(self, operator: str, input_size: int, hidden_size: int, bias: bool) -> None:
        super().__init__()
        self._operator = operator
        self.input_size, self.hidden_size, self.bias = input_size, hidden_size, bias

    def reset_parameters(self) -> None:
        draw_within(self.hidden_size, *self.parameters())

    def _states(self, hx: Any, rank: int) -> Sequence[Tensor]:
        """The hidden state and, of an LSTM, the cell state, each with `rank` axes."""
        is_pair = self._operator == "lstm"
        states = hx if is_pair and isinstance(hx, tuple | list) else [hx]
        if len(states) != 1 + is_pair or not all(isinstance(state, Tensor) for state in states):
            wanted = "two tensors" if is_pair else "a tensor"
            raise ArgumentError(f"{self._get_name()}: hx must be {wanted}")
        if any(state.ndim != rank for state in states):
            sizes = [list(state.shape) for state in states]
            raise ShapeError(f"{self._get_name()}: hx must have {rank} axes, got {sizes}")
        return states

    def _as_argument(self, states: Sequence[Tensor]) -> Any:
        """As both the operator and the caller have them."""
        return tuple(states) if self._operator == "lstm" else states[0]


class RNNBase(_Recurrent):
    """Layers of `mode`, which is "RNN_TANH", "RNN_RELU", "GRU" or "LSTM"."""

    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: Device = None,
        dtype: DType = None,
    ) -> None:
        super().__init__(mode.lower(), input_size, hidden_size, bias)
        self.mode, self.num_layers, self.batch_first = mode, num_layers, batch_first
        self.dropout, self.bidirectional, self.proj_size = float(dropout), bidirectional, proj_size
        if problem := self._problem():
            raise InvalidValueError(f"{self._get_name()}: {problem}")
        rows, width = _GATES[self._operator] * hidden_size, proj_size or hidden_size
        directions = ("", "_reverse")[: 1 + bidirectional]
        self._weight_names: list[str] = []
        for layer in range(num_layers):
            features = width * len(directions) if layer else input_size
            sizes: dict[str, tuple[int, ...]]
            sizes = {"weight_ih": (rows, features), "weight_hh": (rows, width)}
            sizes |= {"bias_ih": (rows,), "bias_hh": (rows,)} if bias else {}
            sizes |= {"weight_hr": (proj_size, hidden_size)} if proj_size else {}
            for direction in directions:
                for role in sizes:
                    self._weight_names.append(f"{role}_l{layer}{direction}")
                    setattr(self, self._weight_names[-1], blank(sizes[role], device, dtype))
        self.reset_parameters()

    def _problem(self) -> str | None:
        if self._operator not in _GATES:
            return f"there is no mode {self.mode!r}"
        for name in ("hidden_size", "num_layers"):
            if getattr(self, name) < 1:
                return f"{name} must be positive, got {getattr(self, name)}"
        if not 0 <= self.dropout <= 1:
            return f"dropout must be from 0 to 1, got {self.dropout}"
        if self.proj_size and self._operator != "lstm":
            return "only an LSTM takes proj_size"
        if not 0 <= self.proj_size < self.hidden_size:
            return f"proj_size must be from 0 to below hidden_size, got {self.proj_size}"
        return None

    def flatten_parameters(self) -> None:
        """Has nothing to do, since the weights need not lie together."""

    def forward(self, input: Tensor, hx: Any = None) -> tuple[Tensor, Any]:
        """The last layer's output at every step, and every layer's last state."""
        batched, batch_axis = is_batched(self, input, 2), 0 if self.batch_first else 1
        sequences = input if batched else input.unsqueeze(batch_axis)
        if hx is None:
            leading = self.num_layers * (1 + self.bidirectional), sequences.shape[batch_axis]
            widths = [self.proj_size or self.hidden_size, self.hidden_size]
            count = 1 + (self._operator == "lstm")
            states = [input.new_zeros((*leading, width)) for width in widths[:count]]
        else:
            states = [x if batched else x.unsqueeze(1) for x in self._states(hx, input.ndim)]
        weights = [getattr(self, name) for name in self._weight_names]
        options = self.num_layers, self.dropout, self.training, self.bidirectional, self.batch_first
        output, *states = _core.call(
            self._operator, sequences, self._as_argument(states), weights, self.bias, *options
        )
        if not batched:
            output, states = output.squeeze(batch_axis), [state.squeeze(1) for state in states]
        return output, self._as_argument(states)

    def extra_repr(self) -> str:
        changed = show_changed(
            self,
            proj_size=0,
            num_layers=1,
            bias=True,
            batch_first=False,
            dropout=0,
            bidirectional=False,
        )
        return ", ".join([f"{self.input_size}, {self.hidden_size}", *changed])


class RNN(RNNBase):
    """Layers of Elman units."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        device: Device = None,
        dtype: DType = None,
    ) -> None:
        mode = _elman(nonlinearity).upper()
        options = num_layers, bias, batch_first, dropout, bidirectional
        super().__init__(mode, input_size, hidden_size, *options, 0, device, dtype)
        self.nonlinearity = nonlinearity


class _Gated(RNNBase):
    _mode: ClassVar[str]

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: Device = None,
        dtype: DType = None,
    ) -> None:
        options = num_layers, bias, batch_first, dropout, bidirectional, proj_size
        super().__init__(self._mode, input_size, hidden_size, *options, device, dtype)


class GRU(_Gated):
    """Layers of gated recurrent units."""

    _mode = "GRU"


class LSTM(_Gated):
    """Layers of long short-term memory, whose state is a pair: the hidden and the cell state."""

    _mode = "LSTM"


class _Cell(_Recurrent):
    _operator: str

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Device = None,
        dtype: DType = None,
    ) -> None:
        super().__init__(self._operator, input_size, hidden_size, bias)
        rows = _GATES[self._operator] * hidden_size
        self.weight_ih = blank((rows, input_size), device, dtype)
        self.weight_hh = blank((rows, hidden_size), device, dtype)
        add_blank(self, "bias_ih", bias, (rows,), device, dtype)
        add_blank(self, "bias_hh", bias, (rows,), device, dtype)
        self.reset_parameters()

    def forward(self, input: Tensor, hx: Any = None) -> Any:
        """The state after one step."""
        batched = is_batched(self, input, 1)
        rows = input if batched else input.unsqueeze(0)
        if hx is None:
            states = [input.new_zeros((rows.shape[0], self.hidden_size))] * 2
        else:
            states = [x if batched else x.unsqueeze(0) for x in self._states(hx, input.ndim)]
        weights = self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh
        made = _core.call(f"{self._operator}_cell", rows, self._as_argument(states), *weights)
        states = [made] if isinstance(made, Tensor) else made
        return self._as_argument([x if batched else x.squeeze(0) for x in states])

    def extra_repr(self) -> str:
        return ", ".join([f"{self.input_size}, {self.hidden_size}", *show_changed(self, bias=True)])


class RNNCell(_Cell):
    """One step of an `RNN`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: Device = None,
        dtype: DType = None,
    ) -> None:
        self._operator, self.nonlinearity = _elman(nonlinearity), nonlinearity
        super().__init__(input_size, hidden_size, bias, device, dtype)

    def extra_repr(self) -> str:
        return ", ".join([super().extra_repr(), *show_changed(self, nonlinearity="tanh")])


class GRUCell(_Cell):
    """One step of a `GRU`."""

    _operator = "gru"


class LSTMCell(_Cell):
    """One step of an `LSTM`."""

    _operator = "lstm"
