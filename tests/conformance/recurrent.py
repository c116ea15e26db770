"""Recurrent networks and their cells, which have no OpInfo, over the grid of their options."""

import itertools
import random
from dataclasses import dataclass, replace
from functools import partial

import torch

from .gradients import differentiated
from .judging import Rules, judge, judge_error
from .runner import Job

GATES = {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}
ORDERS = {torch.float32: (1,), torch.float64: (1, 2), torch.complex128: (1, 2)}
OTHER_DTYPES = torch.float16, torch.bfloat16, torch.complex64, torch.complex128


@dataclass(frozen=True)
class Network:
    name: str
    dtype: torch.dtype = torch.float64
    layout: str = "steps first"  # or "batch first", or "packed"
    layers: int = 1
    bidirectional: bool = False
    biases: bool = True
    projection: int = 0
    steps: int = 4
    batch: int = 3
    features: int = 5
    width: int = 6
    dropout: float = 0.0
    train: bool = False

    def tensor(self, *shape, scale=1.0):
        wide = torch.complex128 if self.dtype.is_complex else torch.float64
        return (torch.randn(shape, dtype=wide) * scale).to(self.dtype).requires_grad_()

    def parameters(self, features):
        gates, scale = GATES[self.name] * self.width, 0.5 / max(self.width, features, 1) ** 0.5
        shapes = [(gates, features), (gates, self.projection or self.width)]
        shapes += [(gates,)] * 2 * self.biases + [(self.projection, self.width)] * bool(
            self.projection
        )
        return [self.tensor(*shape, scale=scale) for shape in shapes]

    def states(self, *leading):
        hidden = self.tensor(*leading, self.projection or self.width)
        return [hidden, self.tensor(*leading, self.width)] if self.name == "lstm" else hidden

    def arguments(self):
        directions = 1 + self.bidirectional
        inputs = [self.features] + [directions * (self.projection or self.width)] * (
            self.layers - 1
        )
        params = [x for size in inputs for _ in range(directions) for x in self.parameters(size)]
        rest = [self.states(self.layers * directions, self.batch), params, self.biases, self.layers]
        rest += [self.dropout, self.train, self.bidirectional]
        if self.layout == "packed":
            later = sorted(random.randint(1, self.batch) for _ in range(self.steps - 1))
            sizes = [self.batch, *reversed(later)]
            return [self.tensor(sum(sizes), self.features), torch.tensor(sizes), *rest]
        first = self.layout == "batch first"
        sizes = (self.batch, self.steps) if first else (self.steps, self.batch)
        return [self.tensor(*sizes, self.features), *rest, first]

    def cell_arguments(self):
        input = self.tensor(self.batch, self.features)
        return [input, self.states(self.batch), *self.parameters(self.features)]


def jobs(selection):
    for name in GATES:
        if selection.wants(name):
            yield Job(name, partial(check_networks, name, selection.dtypes))
        if selection.wants(f"{name}_cell"):
            yield Job(f"{name}_cell", partial(check_cells, name, selection.dtypes))


def call(name, args, side):
    return getattr(side.library, name)(*side.receive(args))


def check(tally, name, network, args, orders):
    program, case = partial(call, name, args), str(network)
    tally.check(name, network.dtype, case, judge, program)
    for order in orders:
        form = f"gradient of order {order}"
        tally.check(form, network.dtype, case, judge, differentiated(program, order))


def grid(name, dtype):
    flags = False, True
    layouts = "steps first", "batch first", "packed"
    projections = (0, 4) if name == "lstm" else (0,)
    for options in itertools.product(layouts, (1, 3), flags, flags, projections):
        yield Network(name, dtype, *options, steps=random.randint(1, 5), batch=random.randint(1, 4))


def sized(name, dtype):
    """Sizes round the vectors, tiles and panels of the kernels, and the shortest and longest."""
    for batch, width in (1, 64), (2, 70), (5, 17), (7, 33), (12, 128), (23, 290):
        projection = width // 2 if name == "lstm" and batch % 2 else 0
        for layout in "steps first", "packed":
            yield Network(name, dtype, layout, 1, True, True, projection, 5, batch, 19, width)
    yield Network(name, dtype, steps=300, batch=2)
    yield Network(name, dtype, batch=0)
    yield Network(name, dtype, features=0)


def check_networks(name, dtypes, tally):
    for dtype in dtypes:
        networks = list(grid(name, dtype))
        if dtype in OTHER_DTYPES and not (dtype.is_complex and name == "rnn_relu"):
            networks = random.sample(networks, 6)
        elif dtype not in (torch.float32, torch.float64):
            continue
        for network in networks:
            check(tally, name, network, network.arguments(), ORDERS.get(dtype, ()))
        if dtype in (torch.float32, torch.float64):
            # Sums this long of float32 gradients differ by more than the tolerance in any order.
            for network in sized(name, dtype):
                check(tally, name, network, network.arguments(), (1,) * (dtype == torch.float64))
    check_dropout(name, tally)
    check_refusals(name, tally)


def check_dropout(name, tally):
    network = Network(name, layers=2, bidirectional=True, steps=2, batch=2)
    for dropout, train, layers in (0.5, False, 2), (1.0, True, 2), (0.5, True, 1):
        settled = replace(network, dropout=dropout, train=train, layers=layers)
        check(tally, name, settled, settled.arguments(), (1,))
    network = replace(network, dropout=0.4, train=True)
    program = partial(call, name, network.arguments())
    tally.check("dropout", network.dtype, str(network), judge, program, Rules(random=True))


def check_refusals(name, tally):
    network = Network(name, layers=2)
    input, hx, params, *options = network.arguments()
    flawed = {
        "no steps": [input[:0], hx, params],
        "other features": [input[..., :2], hx, params],
        "another batch": [input[:, :2], hx, params],
        "too few layers of hx": [input, network.states(1, network.batch), params],
        "too few params": [input, hx, params[:-1]],
        "a short w_hh": [input, hx, [params[0], params[1][1:], *params[2:]]],
        "a short bias": [input, hx, [*params[:-1], params[-1][1:]]],
        "another dtype": [input.float(), hx, params],
    }
    for case, args in flawed.items():
        tally.check("error", None, case, judge_error, partial(call, name, args + options))


def check_cells(name, dtypes, tally):
    sizes = (1, 40), (3, 6), (9, 17), (0, 6)
    for dtype, biases, (batch, width) in itertools.product(dtypes, (0, 1, 2), sizes):
        if dtype.is_floating_point or (dtype.is_complex and name != "rnn_relu"):
            cell = Network(name, dtype, batch=batch, width=width)
            args = cell.cell_arguments()[: 4 + biases]
            check(tally, f"{name}_cell", cell, args, ORDERS.get(dtype, ()))
